"""Remote history, through a real sshd."""

import random
import shlex
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from okami_desktop.cli import remotes
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.history.remote import sync
from okami_desktop.runtime.history.remote.courier import Courier
from okami_desktop.runtime.hosts.ssh import session as link
from okami_desktop.runtime.hosts.ssh.channel import Channel
from tests.sandbox import FIXTURES, NO_AGENTS, Sandbox, wait_until
from tests.transcripts import START_MS, Claude, OpenCode, put

GEMINI_CHAT = """{"sessionId":"abc","startTime":"2026-06-01T12:00:00Z"}
{"id":"m","type":"gemini","model":"gemini-2.5-pro","content":"Hi","tokens":{"input":3,"output":2}}
"""


def noise(size, seed=1):
    """Half of its length is what no compression takes away."""
    return random.Random(seed).randbytes(size // 2).hex()


def contents(history):
    hits = history.sessions.page(SessionFilter(), None).hits
    return {
        s.id: (
            s.project,
            s.title,
            s.usage,
            "".join(history.sessions.markdown(s.id, full=True)).count("\n"),
        )
        for s in (hit.session for hit in hits)
    }


def troubles(history):
    with history.reading() as db:
        return db.execute("SELECT path FROM source WHERE gone OR error != ''").fetchall()


def reconnected(history):
    history.hosts.reconnect("box")

    def is_up():
        try:
            return history.reach("box")
        except HostDownError:
            return None

    wait_until(is_up)


@pytest.mark.parametrize("limit_bytes", [None, 0], ids=["here", "in another process"])
def test_recorded_homes_read_as_they_do_locally(server, history, tmp_path, limit_bytes):
    with closing(Sandbox(tmp_path / "twin")) as twin:
        for home in (server.home, twin.home):
            shutil.copytree(FIXTURES / "agents-home", home, dirs_exist_ok=True)
            chat = home / ".gemini/tmp/shop/chats/session-1-abc.jsonl"
            put(chat.parents[1] / ".project_root", "/srv/shop")
            put(chat, GEMINI_CHAT)
            shutil.copytree(FIXTURES / "hermes-home", home, dirs_exist_ok=True)
        history.sync("box", limit_bytes=limit_bytes)
        assert contents(history) == contents(twin.current())
    report = history.usage(UsageFilter(host="box"), Grouping.AGENT)
    assert {row.key for row in report.rows} == {"claude", "codex", "opencode", "gemini", "hermes"}
    assert server.logins == 1


def test_each_byte_crosses_once_and_then_only_new_ones(server, history, sandbox):
    log = Claude(server.home).prompt(noise(600_000)).reply(5)
    before = server.relay.received
    history.sync("box")
    assert 300_000 < server.relay.received - before < 420_000
    log.prompt("More").reply(7, "Appended")
    before = server.relay.received
    history.sync("box")
    assert server.relay.received - before < 8_000
    assert sandbox.said(log.id)[-1] == "Appended"

    # Rewritten in place and longer, which shows only once its bytes are looked at.
    log.path.write_bytes(b"")
    log.prompt(noise(700_000, seed=2)).reply(11, "Anew")
    history.sync("box")
    assert sandbox.outputs("host") == {"box": 23}
    assert sandbox.said(log.id)[-1] == "Anew"


def test_round_trips_do_not_grow_with_files_or_rows(server, history, sandbox, monkeypatch):
    store = OpenCode(server.home)
    for number in range(60):
        if number == 30:
            store.write_legacy_files()
        session = store.session()
        store.prompt(session, "Go")
        store.reply(session, 1)
    store.db.close()
    logs = [Claude(server.home).prompt("Go").reply(1) for _ in range(60)]
    for log in logs:
        log.subagent().prompt("Help").reply(1)
    asked, ask = [], Channel.ask
    monkeypatch.setattr(Channel, "ask", lambda *a, **k: asked.append(a[1]) or ask(*a, **k))
    history.sync("box")
    assert 0 < len(asked) < 50, asked
    assert sandbox.outputs("agent") == {"claude": 120, "opencode": 60}
    asked.clear()
    for log in logs:
        log.reply(1)
    history.sync("box")
    assert len(asked) < 30, asked
    assert sandbox.outputs("agent")["claude"] == 180


def test_a_cut_at_any_point_harms_nothing(server, history, sandbox, monkeypatch):
    """The cuts fall in listing, in streaming, in a query, and in a read that a reader guards."""
    first = Claude(server.home).prompt("Go").reply(1)
    store = OpenCode(server.home)
    store.reply(store.session(), 2)
    history.sync("box")
    first.subagent().prompt("Help").reply(4)
    put(next(first.path.parent.rglob("agent-*")).with_suffix(".meta.json"), '{"description":"Aid"}')
    store.reply(store.session(), 8)
    store.db.close()
    for method in ("ask", "query", "take", "read_at"):
        with monkeypatch.context() as patch:
            original = getattr(Courier, method)

            def cut_first(*arguments, original=original):
                server.relay.cut()
                return original(*arguments)

            patch.setattr(Courier, method, cut_first)
            if method == "read_at":
                patch.setattr(
                    type(sync.KINDS["claude"]), "ranges", lambda _k, _h, s, _c: [(s.path, 0)]
                )
            host = history.reach("box")
            with pytest.raises(HostDownError):
                history.sync("box")
        assert troubles(history) == []
        wait_until(lambda host=host: history.hosts._connections["box"].host is not host)
        reconnected(history)
    history.sync("box")
    assert sandbox.outputs("host") == {"box": 15}
    assert [each.title for each in history.sessions.subagents([first.id])] == ["Aid"]


def test_newest_come_first_and_a_frozen_host_holds_no_lock(server, history, sandbox, monkeypatch):
    monkeypatch.setattr(sync, "SHARE_SOURCES", 1)
    store = OpenCode(server.home)
    sessions = [store.session() for _ in range(3)]
    for session in sessions:
        store.reply(session, 1)
    store.db.close()
    steps = []

    def freeze_once(progress):
        if not steps:
            server.relay.freeze()
        steps.append(server.relay.sent)

    with ThreadPoolExecutor(1) as pool:
        syncing = pool.submit(history.sync, "box", None, freeze_once)
        try:
            wait_until(lambda: steps and server.relay.sent > steps[0])
            with closing(sqlite3.connect(history.path, timeout=0)) as db:
                db.execute("BEGIN IMMEDIATE")
            own = Claude(sandbox.home).prompt("Here").reply(2)
            assert sandbox.found() == {own.id, sessions[-1]}
        finally:
            server.relay.thaw()
        syncing.result()
    assert sandbox.outputs("host") == {"box": 3, "local": 2}


def test_a_synced_session_counts_once_and_goes_where_it_went_on(server, history, sandbox):
    log = Claude(server.home).prompt("Go").call("Bash", command="ls").result("x" * 900).reply(5)
    history.sync("box")
    shutil.copytree(server.home / ".claude", sandbox.home / ".claude")
    assert sandbox.outputs("host") == {"local": 5}
    log.at(START_MS + 9000).prompt("On").reply(2, "There")
    history.sync("box")
    assert sandbox.outputs("host") == {"box": 7}
    assert history.sessions.page(SessionFilter(), None).total == 1
    assert [text for text in sandbox.said(log.id) if text] == ["Go", "ls", "Done", "On", "There"]
    server.stop()
    assert "x" * 900 in "".join(history.sessions.markdown(log.id, full=True))


def test_files_are_read_again_on_their_host_or_say_that_it_is_down(server, history):
    log = Claude(server.home).prompt("Go").call("Bash", command="ls").result("x" * 900)
    log.raw("{broken\n").reply(5)
    history.sync("box")
    transcript = history.sessions.transcript(log.id)
    session, result = transcript.session, transcript.steps[1].result
    origin = history.requests(UsageFilter())[-1].origin
    assert history.sessions.whole_output(session, result).text == "x" * 900
    assert history.record(origin).line == 5
    assert f"box:{log.path} (line 4" in history.problems(history.damaged(examples=True))[0].message
    server.stop()
    with pytest.raises(HostDownError, match="box"):
        history.sessions.whole_output(session, result)
    with pytest.raises(HostDownError, match="box"):
        history.record(origin)
    assert "cut short" in "".join(history.sessions.markdown(log.id, full=True))


def test_the_resume_command_goes_through_ssh(server, history):
    project = server.home / "it's $(odd) here"
    project.mkdir()
    log = Claude(server.home, cwd=str(project)).prompt("Go").reply()
    put(server.home / "bin/claude", '#!/bin/sh\necho "ran $* in $PWD"\n').chmod(0o755)
    put(server.home / ".profile", 'PATH="$HOME/bin"\n')
    history.sync("box")
    line = history.sessions.resume_line(history.sessions.find(log.id), [], {"box": server.remote})
    program, *arguments = shlex.split(line)
    known = put(
        server.path / "known", f"{server.address} {server.host_key.with_suffix('.pub').read_text()}"
    )
    apart = ["-F/dev/null", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={known}"]
    done = subprocess.run(
        [program, *apart, *arguments],
        env={"PATH": "/usr/bin:/bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert f"ran --resume {log.id} in {project}" in done.stdout, done.stderr


def test_commands_catch_up_warn_of_a_down_host_and_keep_a_removed_one(server, sandbox):
    Claude(sandbox.home).prompt("Here").reply(1)
    there = Claude(server.home).prompt("There").reply(2)
    (found,) = sandbox.json("search", "there")["sessions"]
    assert found["host"] == "box" and "status_unknown" not in found
    there.reply(4)
    server.stop()
    done = sandbox.run("usage", "--by", "host", "--csv")
    assert done.returncode == 0
    assert "box is down, so its latest history is missing. Last seen" in done.stderr
    listed = sandbox.json("sessions")["sessions"]
    marks = {each["host"]: (each["status"], each.get("status_unknown")) for each in listed}
    assert marks == {"local": ("ended", None), "box": ("ended", True)}
    assert " unknown " in sandbox.run("search", "there").stdout
    report = sandbox.json("doctor", **NO_AGENTS)
    assert [(each["name"], each["link"]) for each in report["hosts"]] == [("box", "down")]
    assert any("box is down" in each["message"] for each in report["problems"])
    put(sandbox.data / "config.toml", "")
    rows = sandbox.json("usage", "--by", "host")["rows"]
    assert {row["key"]: row["output"] for row in rows} == {"local": 1, "box": 2}


def test_a_command_gives_up_on_a_host_that_freezes_midway(server, history, sandbox, monkeypatch):
    monkeypatch.setattr(link, "BEAT_S", 3600)
    monkeypatch.setattr(remotes, "PATIENCE_S", 1.5)
    monkeypatch.setattr(sync, "learn_host", lambda _host: server.relay.freeze())
    Claude(server.home).prompt("There").reply(2)
    history.hosts.close()
    with ThreadPoolExecutor(1) as pool:
        history.hosts.connect_all(20)
        (state,) = remotes.Remotes(history, history.hosts, pool).catch_up(print)
    assert state.cause == "box stopped answering."


def test_without_hosts_a_report_loads_nothing_of_theirs(sandbox):
    imported = sandbox.run("usage", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "history.service" in imported
    for module in ("remote", "hosts.registry", "domain.hosts", "asyncio", "concurrent"):
        assert module not in imported
