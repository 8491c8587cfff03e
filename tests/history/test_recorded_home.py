"""The home that the real CLIs wrote, against what the model server was asked for."""

import json
from collections import Counter, defaultdict

import pytest

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.usage import Grouping, UsageFilter
from tests.sandbox import FIXTURES, NO_AGENTS, TOKEN_KINDS, Sandbox, tokens

EXPECTED = json.loads((FIXTURES / "agents-home.expected.json").read_bytes())
SESSIONS = EXPECTED["sessions"]
AGENTS = list(EXPECTED["totals"])


def scenario(agent, name):
    return next(id for id, s in SESSIONS.items() if (s["agent"], s["scenario"]) == (agent, name))


def totals_by_agent(box):
    rows = box.current().usage(UsageFilter(), Grouping.AGENT).rows
    return {row.key: tokens(row.usage) for row in rows}


def transcripts(box):
    return {id: box.said(id) for id in box.found()}


def test_totals_match_to_the_token(recorded):
    assert totals_by_agent(recorded) == EXPECTED["totals"]
    assert recorded.skipped() == 0


def test_each_session_has_its_own_requests_and_those_of_its_subagents(recorded):
    models, requests = defaultdict(lambda: defaultdict(Counter)), Counter()
    for id, session in SESSIONS.items():
        top = session["parent"] or id
        requests[top] += session["requests"]
        for model, figures in session["models"].items():
            models[top][model].update({kind: figures[kind] for kind in TOKEN_KINDS})
    assert recorded.found() == set(requests)
    for id in requests:
        report = recorded.history.usage(UsageFilter(session=id), Grouping.MODEL)
        assert {row.key: tokens(row.usage) for row in report.rows} == models[id], SESSIONS[id]
        assert report.totals.requests == requests[id], SESSIONS[id]


@pytest.mark.parametrize("by", Grouping)
def test_every_grouping_adds_up_to_the_same_total(recorded, by):
    assert sum(recorded.outputs(by).values()) == 3876 + 6428 + 5497


def test_every_request_leads_to_the_record_that_holds_it(recorded):
    rows = recorded.current().requests(UsageFilter())
    assert len(rows) == sum(session["requests"] for session in SESSIONS.values())
    for row in rows:
        assert f":{row.usage.cache_read}" in recorded.history.record(row.origin).text


@pytest.mark.parametrize("agent", AGENTS)
def test_conversations_hold_edits_denials_and_subagents(recorded, agent):
    def transcript(name):
        return recorded.current().sessions.transcript(scenario(agent, name))

    steps = transcript("tool use").steps
    assert [step.entry.role for step in steps].count(Role.PROMPT) == 1
    assert [step.failed for step in steps if step.entry.action is Action.EDIT] == [False]
    assert any(step.failed for step in transcript("denied permission").steps)
    assert len(transcript("subagent").subagents) == 1


def test_a_name_given_to_a_thread_is_its_title(recorded):
    session = recorded.current().sessions.find(scenario("codex", "CJK prompt with image"))
    assert session.title == "多言語テスト"


def test_reading_leaves_the_agents_files_untouched(recorded):
    def files():
        found = (path for path in recorded.home.rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in found}

    before = files()
    assert recorded.json("doctor", **NO_AGENTS)["skipped_lines"] == 0
    assert recorded.json("sessions")["total"] == 46
    assert files() == before


def reverse_keys(line):
    return json.dumps(
        json.loads(line, object_pairs_hook=lambda pairs: dict(reversed(pairs))),
        separators=(",", ":"),
    )


@pytest.mark.parametrize(
    ("start", "respell", "end"),
    [
        ("", lambda line: json.dumps(json.loads(line)), "\n"),
        ("", lambda line: json.dumps(json.loads(line), sort_keys=True, separators=",:"), "\n"),
        ("", reverse_keys, "\n"),
        ("\ufeff", str, "\r\n"),
        ("\n", lambda line: f"  {line} ", "\n\n"),
    ],
    ids=["spaces", "sorted keys", "reversed keys", "BOM and CRLF", "blank lines"],
)
def test_other_spellings_of_the_same_json_read_the_same(recorded, tmp_path, start, respell, end):
    clean = recorded.outputs(), recorded.outputs("model"), recorded.found("hello")
    lengths = {id: len(said) for id, said in transcripts(recorded).items()}
    for path in [*recorded.home.rglob("*.jsonl"), *recorded.home.rglob("*.record")]:
        lines = [line.decode() for line in path.read_bytes().splitlines()]
        path.write_bytes((start + end.join(map(respell, lines))).encode())
    other = Sandbox(tmp_path / "other")
    other.environ["HOME"] = str(recorded.home)
    for box in (other, recorded):
        assert totals_by_agent(box) == EXPECTED["totals"]
        assert (box.outputs(), box.outputs("model"), box.found("hello")) == clean
        assert {id: len(said) for id, said in transcripts(box).items()} == lengths
        assert box.skipped() == 0
    other.close()


@pytest.mark.parametrize(
    ("variable", "folder"),
    [("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex"), ("XDG_DATA_HOME", ".local/share")],
)
def test_an_agents_home_variable_is_followed_without_counting_again(recorded, variable, folder):
    before = recorded.json("usage")
    moved = (recorded.home / folder).rename(recorded.home / "else where")
    environ = {variable: str(moved)}
    assert recorded.json("usage", **environ) == before
    assert recorded.json("usage", OKAMI_DATA_DIR=f"{recorded.data}2", **environ) == before
