"""Formats as the real CLIs write them, and as people save them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.domain import logs_parsing as parsing
from okami_desktop.domain.logs import Level
from okami_desktop.domain.periods import iso
from tests.sandbox import FIXTURES

NOON = int(datetime(2027, 1, 2, 12, tzinfo=UTC).timestamp() * 1000)
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    x()\nKeyError: 3'


def parse(data, zone=UTC):
    data = data.encode() if isinstance(data, str) else data
    return [parsing.read(lines, zone) for _offset, lines in parsing.split(data)]


def test_what_the_real_clis_wrote():
    claude, opencode = (
        parse((FIXTURES / "logs" / name).read_bytes()) for name in ("claude.txt", "opencode.txt")
    )
    assert (iso(claude[0].at_ms), claude[0].level) == ("2027-01-02T13:24:46.651Z", Level.DEBUG)
    assert claude[2].level is Level.ERROR and claude[2].text.startswith("API error (attempt 1/2)")
    assert [each.level for each in opencode] == [Level.INFO] * 2 + [Level.ERROR] * 2
    assert opencode[0].text.startswith("creating instance run=")
    log = FIXTURES / "hermes-home/.hermes/logs/agent.log"
    hermes = parse(log.read_bytes(), ZoneInfo("America/Sao_Paulo"))[1]
    assert (iso(hermes.at_ms), hermes.logger) == ("2027-01-02T11:47:18.819Z", "agent.turn_context")
    assert hermes.text.startswith("[20270102_084716_d87343] conversation turn:")


@pytest.mark.parametrize(
    "line",
    [
        "2027-01-02 12:00:00,000 WARNING disk low",
        "\ufeff2027-01-02T12:00:00Z [warn] disk low\r",
        "[2027-01-02 09:00:00 -0300] WARN: disk low",
        "2027/01/02 12:00:00 - WARNING - disk low",
        "WARN  2027-01-02T12:00:00 disk low",
        "\x1b[2m2027-01-02T13:00:00.000000+01:00\x1b[0m \x1b[33m WARN\x1b[0m disk low",
        'time=2027-01-02T12:00:00Z level=warn msg="disk low"',
        '{"timestamp": "2027-01-02T12:00:00Z", "level": "Warning", "message": "disk low"}',
        f'{{"time": {NOON}, "level": 40, "msg": "disk low"}}',
        f'{{"ts": {NOON / 1000}, "severity": "WARN", "event": "disk low"}}',
    ],
)
def test_spellings_of_one_line(line):
    assert parse(line) == [parsing.Record(NOON, Level.WARNING, "", "disk low")]


def test_a_traceback_stays_with_its_line():
    dated = parse(f"2027-01-02 12:00:00 ERROR a.b: failed\n{TRACEBACK}\n\n2027-01-02 12:00:01 next")
    assert [each.text for each in dated] == [f"failed\n{TRACEBACK}", "next"]
    plain = parse(f"start\n{TRACEBACK}\nnext\n")
    assert [each.text for each in plain] == ["start", TRACEBACK, "next"]
    assert (plain[1].level, plain[1].at_ms) == (Level.ERROR, None)


def test_secrets_are_masked_in_every_format():
    text = (
        '{"msg": "login", "password": "hunterhunter"}\n'
        "level=info api_key=abc123def456\n"
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----\n"
        f"{'x ' * (parsing.LONGEST // 2 - 4)}sk-ant-a1b2c3d4e5f6\n"
    )
    shown = " ".join(each.text for each in parse(text))
    assert not [part for part in ("hunter", "abc123", "MIIE", "sk-ant") if part in shown]


def test_json_as_python_writes_it():
    (record,) = parse('{"level": "error", "msg": "cut \\ud83d", "loss": NaN}')
    assert (record.level, record.text) == (Level.ERROR, "cut \ufffd loss=NaN")


def test_failures_are_alike_but_for_numbers_other_than_a_status():
    assert parsing.gist("429 on req_81 in 412ms") == parsing.gist("429 on req_7a in 9ms")
    assert parsing.gist("HTTP 429") != parsing.gist("HTTP 401")


WORDS = st.text("abcé <>{}=\"'$:", min_size=1, max_size=20).map(lambda text: f"Z{text}z")
RECORDS = st.tuples(
    st.integers(0, 10**11), st.sampled_from(Level), st.lists(WORDS, min_size=1, max_size=3)
)


@settings(max_examples=60)
@given(st.lists(RECORDS, max_size=8), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_what_is_written_is_read(records, end, has_bom):
    expected = [parsing.Record(NOON + ms, level, "a.b", "\n".join(t)) for ms, level, t in records]
    text = "".join(f"{iso(r.at_ms)} {r.level.name} a.b: {r.text}\n" for r in expected)
    assert parse("\ufeff" * has_bom + text.replace("\n", end)) == expected


PIECES = [b"\n", b"2027-13-45 12:00:00 ", b'{"ts":1e999}', b'{"level":[]}', b"level=", b"\x1b["]


@settings(max_examples=100)
@given(st.lists(st.binary(max_size=12) | st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_junk_becomes_harmless_text(data):
    for record in parse(data):
        assert not {0, 27, 13} & set(record.text.encode())
    assert all(not at or data[at - 1] in b"\r\n" for at, _lines in parsing.split(data))
