"""Live status, from real processes and real locks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from okami_desktop.domain.periods import DAY_MS, HOUR_MS, now_ms
from okami_desktop.domain.status import Need, Status, seen_key
from okami_desktop.runtime.status import board as board_module
from okami_desktop.runtime.status.board import FIRST_START, read_board
from tests.transcripts import PROJECT, Claude, Codex, put

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
HOLD_LOCK = (
    "import fcntl, sys; fcntl.flock(f := open(sys.argv[1]), fcntl.LOCK_EX); print(); input()"
)


@pytest.fixture
def spawn():
    """Starts a program, and waits until it has answered with a line."""
    started = []

    def spawn(*argv, greets=False, cwd=None, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(
            process := subprocess.Popen(argv, cwd=cwd, env=env or {}, bufsize=0, **pipes)
        )
        if not greets:
            process.stdin.write(b"\n")
        process.stdout.readline()
        return process

    yield spawn
    for process in started:
        end(process)


def end(process):
    with process:
        process.kill()


@pytest.fixture
def live_claude(sandbox, spawn):
    def start(status="busy", cwd=PROJECT, **fields):
        process = spawn("/bin/cat")
        log = Claude(sandbox.home, now_ms(), cwd)
        ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[21]
        record = {"pid": process.pid, "sessionId": log.id, "cwd": cwd, "procStart": ticks}
        record |= {"status": status, **fields}
        put(sandbox.home / f".claude/sessions/{process.pid}.json", json.dumps(record))
        log.process = process
        return log

    return start


@pytest.fixture
def lock(sandbox, spawn):
    def lock(log):
        path = put(sandbox.home / f".codex/thread-writer-locks/{log.id}.lock", "")
        log.process = spawn(sys.executable, "-uSc", HOLD_LOCK, path, greets=True)
        return log

    return lock


@pytest.fixture
def live_codex(sandbox, lock):
    return lock(Codex(sandbox.home)).at(now_ms())


def board(sandbox, marks=None):
    return read_board(sandbox.current(), marks or {})


def statuses(sandbox):
    return {agent.session.id: agent.status for agent in board(sandbox).agents}


def needs(sandbox, marks=None):
    return [(each.need, each.detail) for each in board(sandbox, marks).needs]


def later(monkeypatch, delay_ms):
    monkeypatch.setattr(board_module, "now_ms", lambda: now_ms() + delay_ms)


@pytest.mark.parametrize(
    ("recorded_status", "status"), [("busy", "working"), ("waiting", "waiting"), ("idle", "idle")]
)
def test_claude_reports_its_status_until_it_is_killed(
    sandbox, live_claude, recorded_status, status
):
    log = live_claude(recorded_status).prompt("Go")
    assert [session["status"] for session in sandbox.json("sessions")["sessions"]] == [status]
    end(log.process)
    assert (statuses(sandbox), needs(sandbox)) == ({}, [])


@pytest.mark.parametrize("stale", [{"procStart": "1"}, {"procStart": None, "startedAt": 1000}])
def test_another_process_with_the_same_pid_is_not_the_agent(sandbox, live_claude, stale):
    live_claude(**stale).prompt("Go")
    assert statuses(sandbox) == {}


def test_a_broken_status_file_does_not_hide_the_others(sandbox, live_claude):
    log = live_claude("idle")
    for name, text in enumerate(["{", "[]", '{"pid": -1, "sessionId": "x"}']):
        put(sandbox.home / f".claude/sessions/{name}.json", text)
    assert statuses(sandbox) == {log.id: Status.IDLE}


def test_the_current_action_is_the_first_call_that_has_not_returned(sandbox, live_claude):
    log = live_claude().prompt("Go").call("Read", file_path="a.py").result()
    log.call("Bash", command="make test").call("Bash", command="make lint")
    assert board(sandbox).agents[0].step.entry.headline == "make test"


def test_a_codex_thread_is_live_while_its_lock_is_held(sandbox, live_codex):
    live_codex.prompt("Go")
    assert statuses(sandbox) == {live_codex.id: Status.WORKING}
    live_codex.reply()
    assert statuses(sandbox) == {live_codex.id: Status.IDLE}
    end(live_codex.prompt("Again").process)
    assert statuses(sandbox) == {}


def test_a_turn_left_open_by_a_killed_process_is_not_work(sandbox, lock):
    log = lock(Codex(sandbox.home, now_ms() - HOUR_MS).prompt("Go"))
    assert statuses(sandbox) == {log.id: Status.IDLE}


def test_a_late_event_does_not_reopen_a_finished_turn(sandbox, live_codex):
    began_ms = live_codex.at_ms
    live_codex.prompt("Go").reply()
    sandbox.current()
    live_codex.counters().event("item_completed", item={"type": "CommandExecution", "id": "c"})
    live_codex.at(began_ms).event("task_started")
    assert statuses(sandbox) == {live_codex.id: Status.IDLE}


def test_working_needs_fresh_evidence_once_the_turn_is_over(sandbox, live_claude, monkeypatch):
    log = live_claude("busy").prompt("Go").reply()
    later(monkeypatch, 8 * HOUR_MS)
    assert statuses(sandbox) == {log.id: Status.IDLE}


def test_a_parent_is_busy_while_any_of_its_children_is(sandbox, live_claude, live_codex, lock):
    claude = live_claude("idle").prompt("Go").reply()
    children = [
        claude.subagent("subagents/workflows/w").prompt("Dig"),
        lock(live_codex.prompt("Go").reply().subagent().subagent().prompt("Dig")),
    ]
    assert statuses(sandbox) == {claude.id: Status.WORKING, live_codex.id: Status.WORKING}
    assert needs(sandbox, {FIRST_START: 0}) == []
    for child in children:
        child.reply()
    assert statuses(sandbox) == {claude.id: Status.IDLE, live_codex.id: Status.IDLE}


def test_opencode_is_guessed_from_a_process_in_its_folder(sandbox, opencode, spawn, monkeypatch):
    program = shutil.copy("/bin/cat", sandbox.home / "opencode")
    opencode.at_ms = now_ms() - HOUR_MS
    opencode.reply(opencode.session(str(sandbox.home)), done=False)
    process = spawn(program, cwd=sandbox.home)
    opencode.at_ms = now_ms()
    session = opencode.session(str(sandbox.home))
    opencode.reply(session, done=False)
    opencode.reply(opencode.session("/elsewhere"), done=False)
    assert statuses(sandbox) == {session: Status.WORKING}
    assert board(sandbox).agents[0].presence.guessed
    later(monkeypatch, HOUR_MS)
    assert statuses(sandbox) == {session: Status.IDLE}
    end(process)
    assert statuses(sandbox) == {}


def test_a_server_is_given_only_the_sessions_of_its_own_home(sandbox, opencode, spawn):
    program = shutil.copy("/bin/sh", sandbox.home / "opencode")
    server = program, "-c", "read line; echo; read line", "acp"
    spawn(*server, cwd="/", env={"HOME": "/other"})
    opencode.at_ms = now_ms()
    opencode.reply(session := opencode.session("/elsewhere"), done=False)
    assert statuses(sandbox) == {}
    spawn(*server, cwd="/", env={"HOME": str(sandbox.home)})
    opencode.at_ms = now_ms()
    opencode.reply(session, done=False)
    assert statuses(sandbox) == {session: Status.WORKING}


def test_two_live_agents_that_edit_one_file_clash(sandbox, live_claude, live_codex):
    path = f"{PROJECT}/src/a.py"
    claude = live_claude().call("Write", file_path="src/../src/a.py", content="x").result()
    live_claude().call("Edit", file_path=path).result("Denied", failed=True)
    live_claude().call("Read", file_path=path).result()
    live_claude(cwd="/other").call("Write", file_path="src/a.py", content="x").result()
    assert board(sandbox).clashes == ()
    change = {"type": "FileChange", "id": "c", "status": "completed", "changes": {path: {}}}
    live_codex.event("item_completed", item=change)
    (clash,) = board(sandbox).clashes
    assert (clash.path, {each.id for each in clash.sessions}) == (path, {claude.id, live_codex.id})
    end(claude.process)
    assert board(sandbox).clashes == ()


def test_needs_come_most_urgent_first_with_secrets_masked(sandbox, live_claude):
    Claude(sandbox.home, now_ms()).prompt("Go").reply(1, "All done")
    Claude(sandbox.home, now_ms()).prompt("Go").failure("Overloaded")
    Claude(sandbox.home, now_ms() - 2 * DAY_MS).prompt("Go").failure("Long ago")
    waiting = {"status": "waiting", "waitingFor": "permission prompt"}
    live_claude(**waiting).call("AskUserQuestion", questions=[{"question": "Which?"}])
    live_claude(**waiting).call("Bash", command="TOKEN=abcd1234 deploy")
    assert needs(sandbox, {FIRST_START: 0}) == [
        (Need.PERMISSION, "Bash: TOKEN=•••••• deploy"),
        (Need.QUESTION, "Which?"),
        (Need.FAILED, "Overloaded"),
        (Need.FINISHED, "All done"),
    ]


def test_a_result_is_news_only_until_it_is_seen(sandbox):
    log = Claude(sandbox.home, now_ms() - HOUR_MS).prompt("Go").reply(1, "First")
    assert needs(sandbox, {FIRST_START: now_ms()}) == []
    marks = {FIRST_START: 0, seen_key(sandbox.history.sessions.find(log.id)): log.at_ms}
    assert needs(sandbox, marks) == []
    log.prompt("More").reply(1, "Second")
    assert needs(sandbox, marks) == [(Need.FINISHED, "Second")]
