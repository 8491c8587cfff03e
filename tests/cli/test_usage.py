import csv
import io

import pytest

from tests.transcripts import SONNET, Claude, ms, put


def outputs(sandbox, *arguments, **environ):
    rows = sandbox.json("usage", *arguments, **environ)["rows"]
    return {row["key"]: row["output"] for row in rows}


def test_json_is_all_time_by_day(sandbox, claude):
    claude.reply(1000, input_tokens=2000, cache_read_input_tokens=10_000)
    usage = {
        "input": 2000,
        "output": 1000,
        "cache_read": 10_000,
        "cache_write": 0,
        "unpriced_tokens": 0,
    }
    usage["cost_usd"] = 0.024
    assert sandbox.json("usage") == {"totals": usage, "rows": [{"key": "2026-06-01", **usage}]}


@pytest.mark.parametrize(
    ("zone", "midnight"),
    [
        ("America/Sao_Paulo", "2026-06-02T03:00Z"),
        ("Asia/Kathmandu", "2026-06-01T18:15Z"),
        ("Pacific/Chatham", "2026-06-01T11:15Z"),
        ("America/New_York", "2026-06-02T04:00Z"),
    ],
)
def test_days_are_cut_at_the_users_midnight(sandbox, claude, zone, midnight):
    claude.at(ms(midnight) - 2).reply(1).reply(20)
    days = {"2026-06-01": 1, "2026-06-02": 20}
    assert outputs(sandbox, "--timezone", zone) == outputs(sandbox, TZ=zone) == days
    put(sandbox.data / "config.toml", f'timezone = "{zone}"')
    assert outputs(sandbox, "--since", "2026-06-02") == {"2026-06-02": 20}
    assert outputs(sandbox, "--until", "2026-06-01") == {"2026-06-01": 1}


def test_the_day_that_clocks_go_back_keeps_its_extra_hour(sandbox, claude):
    claude.at(ms("2026-11-01T04:00Z")).reply(1).at(ms("2026-11-02T04:59Z")).reply(20)
    claude.at(ms("2026-11-02T05:00Z")).reply(300)
    day = "--since", "2026-11-01", "--until", "2026-11-01"
    assert outputs(sandbox, *day, TZ="America/New_York") == {"2026-11-01": 21}


def test_an_unknown_model_is_listed_as_unpriced_and_the_total_as_partial(sandbox, claude):
    claude.reply(1_000_000).reply(500, model="mystery")
    assert sandbox.json("usage")["totals"]["unpriced_tokens"] == 500
    lines = sandbox.run("usage", "--by", "model").stdout.splitlines()
    costs = {line.split()[0]: line.split()[-1] for line in lines[1:4]}
    assert costs == {SONNET: "$15.00", "mystery": "unpriced", "Total": "$15.00+"}
    assert "API list price" in lines[5]


def test_an_override_reprices_history_whose_files_are_gone(sandbox, claude):
    def cost():
        totals = sandbox.json("usage")["totals"]
        return totals["cost_usd"], totals["unpriced_tokens"]

    claude.reply(1_000_000).reply(2_000_000, model="mystery")
    assert cost() == (15, 2_000_000)
    claude.path.unlink()
    rates = "{input = 0, output = 1}"
    config = put(sandbox.data / "config.toml", f"[prices]\nmystery = {rates}\n{SONNET} = {rates}")
    assert cost() == (3, 0)
    config.unlink()
    assert cost() == (15, 2_000_000)


def test_csv_cells_stay_text(sandbox):
    branches = ["=cmd()", "+1", "-1", "@x", "\t=1", "\x01=2", 'a,"b"\nc', "naïve"]
    for rank, branch in enumerate(branches):
        Claude(sandbox.home, branch=branch).reply(100 - rank)
    rows = list(csv.DictReader(io.StringIO(sandbox.run("usage", "--by", "branch", "--csv").stdout)))
    expected = ["'=cmd()", "'+1", "'-1", "'@x", "'\t=1", "'=2", 'a,"b"\nc', "naïve"]
    assert [row["key"] for row in rows] == expected
    assert (rows[0]["output"], rows[0]["cost_usd"]) == ("100", "0.00150000")


def test_usage_imports_nothing_heavy(recorded):
    for _run in ("first", "repeated"):
        lines = recorded.run("usage", PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
        imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
        assert "sqlite3" in imported
        assert not imported & {"PySide6", "qasync", "asyncio", "peewee", "genai_prices", "psutil"}
