"""History, status and files of the home that real Hermes wrote."""

import json
import shutil
import subprocess
import time

import pytest

from okami_desktop.domain.conversation import Action, Notice, Role
from okami_desktop.domain.sessions import SessionFilter, Turn
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime import system
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.hermes.status import read_status
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.status.board import read_board
from tests.hermes.conftest import EXPECTED, change
from tests.sandbox import tokens

SHOP, ACP = "20270102_084716_d87343", "8e315114-e979-4e36-b099-2b95b66ceb2e"
COMPACTED, CONTINUED = "20270102_084848_049dd5", "20270102_084856_3965ed"
TOTALS = EXPECTED["totals"]["hermes"]


def call_again(root, at_s, output):
    change(
        root / "state.db",
        f"""UPDATE sessions SET output_tokens = output_tokens + {output} WHERE id = '{SHOP}';
            UPDATE session_model_usage SET output_tokens = output_tokens + {output},
                api_call_count = api_call_count + 1, last_seen = {at_s}
            WHERE session_id = '{SHOP}';""",
    )


def steps(sandbox, session):
    return sandbox.current().sessions.transcript(session).steps


def test_usage_is_what_the_model_server_sent(sandbox, hermes):
    report = sandbox.current().usage(UsageFilter(), Grouping.MODEL)
    assert tokens(report.totals) == TOTALS
    assert {row.key: tokens(row.usage) for row in report.rows} == EXPECTED["by_model"]
    assert report.totals.requests == EXPECTED["model_calls"]
    assert report.totals.cost_usd == pytest.approx(EXPECTED["estimated_cost_usd"])
    assert (report.totals.unpriced_tokens, sandbox.skipped()) == (0, 0)


def test_subagents_and_continuations_belong_to_their_sessions(sandbox, hermes):
    sessions = sandbox.current().sessions
    tops = {hit.session.id: hit.session for hit in sessions.page(SessionFilter(), None).hits}
    assert len(tops) == EXPECTED["top_level_sessions"]
    children = [child for top in tops for child in sessions.transcript(top).subagents]
    assert len(children) == EXPECTED["sessions_by_source"]["subagent"]
    assert {each.project for each in (*children, tops[ACP])} == {"/home/dev/projects/shop"}
    assert (tops[ACP].title, tops[SHOP].title) == (
        "Clean the build folder",
        "Describe the shop project",
    )
    assert (tops[CONTINUED].usage.input, tops[CONTINUED].turn) == (7114 + 1291 + 2615, Turn.DONE)
    assert sandbox.found("gift cards") == {"20270102_084734_8484aa"}
    paths = sessions.transcript(CONTINUED).paths
    assert "hermes -p coder --resume " + CONTINUED in sessions.resume_line(
        tops[CONTINUED], paths, {}
    )


@pytest.mark.parametrize("session", [COMPACTED, CONTINUED])
def test_compression_repeats_nothing(sandbox, hermes, session):
    entries = [step.entry for step in steps(sandbox, session)]
    assert [each.role for each in entries].count(Role.PROMPT) == 1
    assert [each.name for each in entries if each.role is Role.NOTICE] == [Notice.COMPACTED]
    reads = [each.target.rpartition("/")[2] for each in entries if each.action is Action.READ]
    assert reads == [f"note{n}.txt" for n in range(7)]


def test_rows_that_are_written_again_are_not_said_twice(sandbox, hermes):
    before = sandbox.said(ACP)
    assert [step.failed for step in steps(sandbox, ACP) if step.result] == [False, True]
    change(
        hermes / "state.db",
        f"""UPDATE messages SET id = id + 1000, timestamp = timestamp + 9
            WHERE session_id = '{ACP}';
            INSERT INTO messages (id, session_id, role, content, timestamp)
            VALUES (2000, '{ACP}', 'user', 'Clean the build folder', 1798879999);""",
    )
    assert sandbox.said(ACP) == [*before, "Clean the build folder"]


def test_growth_counts_on_its_own_day_and_once_after_a_move(sandbox, hermes):
    sandbox.current()
    call_again(hermes, 1798879648 + 86_400, 7)
    assert sandbox.outputs("day") == {"2027-01-02": TOTALS["output"], "2027-01-03": 7}
    call_again(hermes, 1798879648 + 2 * 86_400, 20)
    (hermes / "profiles" / "moved").mkdir()
    shutil.move(hermes / "state.db", hermes / "profiles" / "moved")
    assert tokens(sandbox.totals()) == TOTALS | {"output": TOTALS["output"] + 27}
    assert sandbox.totals().cost_usd == pytest.approx(EXPECTED["estimated_cost_usd"])


def test_an_older_database_counts_its_sessions_and_has_no_price(sandbox, hermes):
    for path in hermes.rglob("state.db"):
        change(
            path,
            """DROP TABLE session_model_usage; ALTER TABLE sessions DROP COLUMN estimated_cost_usd;
               ALTER TABLE messages DROP COLUMN reasoning;""",
        )
    side = EXPECTED["side_calls"]
    assert tokens(sandbox.totals()) == {kind: TOTALS[kind] - side[kind] for kind in TOTALS}
    assert sandbox.totals().is_unpriced


def test_a_broken_row_or_profile_leaves_the_rest(sandbox, hermes):
    change(hermes / "state.db", "UPDATE messages SET tool_calls = '{' WHERE id = 2")
    (hermes / "profiles" / "coder" / "state.db").write_bytes(b"not a database" * 100)
    assert sandbox.totals().output == EXPECTED["by_profile"]["default"]["output"]
    assert sandbox.skipped() == 1
    assert sandbox.said(SHOP)[-1] == "Noted."


def test_only_a_living_process_makes_a_session_or_a_gateway_live(sandbox, hermes, monkeypatch):
    def live():
        return [agent.session.id for agent in read_board(sandbox.current(), {}).agents]

    def gateways():
        return {each.name: bool(each.gateway) for each in read_status(host).profiles}

    host = LocalHost(sandbox.environ)
    program = shutil.copy("/bin/sh", sandbox.home / "hermes")
    with subprocess.Popen(
        [program, "-s", "--", "-p", "default"], stdin=subprocess.PIPE, env={}
    ) as chat:
        own = [host.process(chat.pid)]  # Other tests may run a Hermes meanwhile.
        monkeypatch.setattr(LocalHost, "processes", lambda *_: [*filter(is_alive, own)])

        def is_alive(process):
            return host.process(process.pid)

        change(hermes / "state.db", "UPDATE messages SET timestamp = timestamp - 1e8")
        assert live() == []
        sql = f"UPDATE messages SET timestamp = {time.time()} WHERE session_id = '{SHOP}'"
        change(hermes / "state.db", sql)
        assert live() == [SHOP]
        with monkeypatch.context() as ours:  # The host's own clock counts, which may differ.
            ours.setattr(time, "time_ns", lambda: int((time.time() + 3600) * 1e9))
            assert [each.session_id for each in KINDS["hermes"].presences(host)] == [SHOP]
        for ticks, runs in ((1, False), (int(system.start_ticks(chat.pid)), True)):
            (hermes / "gateway.pid").write_text(json.dumps({"pid": chat.pid, "start_time": ticks}))
            assert gateways() == {"default": runs, "coder": False}
    assert live() == []
    assert gateways() == {"default": False, "coder": False}


def test_each_profile_has_a_layout(sandbox, hermes):
    host = LocalHost(sandbox.environ | {"HERMES_HOME": str(hermes / "profiles" / "coder")})
    layouts = KINDS["hermes"].layouts(host)
    assert [layout.profile for layout in layouts] == list(EXPECTED["by_profile"])
    assert all(
        host.stat(p) for each in layouts for p in each.configs + each.instructions + each.logs
    )
    assert read_status(LocalHost(sandbox.environ | {"HERMES_HOME": str(hermes / "none")})) is None


def test_a_renamed_profile_is_resumed_by_its_new_name(sandbox, hermes):
    sandbox.current()
    (hermes / "profiles" / "coder").rename(hermes / "profiles" / "writer")
    sessions = sandbox.current().sessions
    transcript = sessions.transcript(CONTINUED)
    assert "-p writer" in sessions.resume_line(transcript.session, transcript.paths, {})
    assert tokens(sandbox.totals()) == TOTALS
