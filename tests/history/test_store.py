import shutil
import sqlite3
from contextlib import closing

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.runtime.history.summaries import read_outlook
from tests.transcripts import Claude, Codex, put

WORD = "xylophonist"


def forget(sandbox, session_id):
    sessions = sandbox.current().sessions
    sessions.forget(sessions.find(session_id))


def data_bytes(sandbox):
    return b"".join(path.read_bytes() for path in sandbox.data.iterdir())


@pytest.mark.parametrize("killed", [False, True], ids=["closed", "left with its log"])
def test_a_store_from_a_newer_version_is_refused_untouched(sandbox, claude, tmp_path, killed):
    claude.reply(1)
    newer = tmp_path / "newer"
    newer.mkdir()
    with closing(sqlite3.connect(newer / "history.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); PRAGMA user_version = 999")
        if not killed:
            db.close()
        shutil.copytree(newer, sandbox.data)

    def files():
        return {p.name: p.read_bytes() for p in sandbox.data.iterdir() if p.suffix != ".db-shm"}

    before = files()
    done = sandbox.run("usage", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "newer Okami" in done.stderr
    assert files() == before


@pytest.mark.parametrize("kept", [0, 5000], ids=["garbage", "cut short"])
def test_a_damaged_store_is_named_and_left_for_the_user(sandbox, claude, kept):
    claude.reply(1)
    sandbox.json("usage")
    store = sandbox.data / "history.db"
    put(store, damaged := store.read_bytes()[:kept] + b"garbage " * 500)
    done = sandbox.run("usage")
    assert done.returncode == 1
    assert f"{store} is damaged" in done.stderr
    assert store.read_bytes() == damaged
    store.unlink()
    assert sandbox.totals().output == 1


def test_damage_inside_a_stored_conversation_is_explained(sandbox, claude):
    claude.prompt("Go")
    with sandbox.current().connection() as db:
        db.execute("UPDATE chunk SET data = x'00010203040506'")
    with pytest.raises(OkamiError, match="is damaged"):
        sandbox.said(claude.id)


def test_the_store_is_for_its_owner_only(sandbox, claude):
    sandbox.data.mkdir(mode=0o755)
    claude.reply(1)
    sandbox.current()
    paths = [sandbox.data, *sandbox.data.iterdir()]
    assert [path.stat().st_mode & 0o077 for path in paths] == [0] * 4


def test_forgetting_erases_a_session_from_the_files_bytes(sandbox, claude):
    kept = Claude(sandbox.home).prompt("Keep").reply(20)
    for _ in range(3):
        claude.prompt(f"Ask the {WORD}").reply(1, WORD).subagent().prompt(WORD).reply(1)
        sandbox.current()
    assert WORD.encode() in data_bytes(sandbox)
    transcript = claude.path.read_bytes()
    forget(sandbox, claude.id)
    assert WORD[1:].encode() not in data_bytes(sandbox)
    assert (sandbox.outputs(), sandbox.found()) == ({kept.id: 20}, {kept.id})
    assert (sandbox.found(WORD), sandbox.found("keep")) == (set(), {kept.id})
    assert claude.path.read_bytes() == transcript


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_a_forgotten_session_returns_only_with_later_activity(sandbox, kind):
    log = kind(sandbox.home).prompt(WORD).reply(1)
    forget(sandbox, log.id)
    put(log.home / "draft", log.path.read_bytes()).replace(log.path)
    assert (sandbox.outputs(), sandbox.found()) == ({}, set())
    log.at(now_ms() + 1000).prompt("Again").reply(20, "Yes")
    assert (sandbox.outputs(), sandbox.said(log.id)) == ({log.id: 20}, ["Again", "Yes"])
    assert WORD.encode() not in data_bytes(sandbox)


def test_forgotten_requests_do_not_return_with_a_fork(sandbox, claude):
    forget(sandbox, claude.reply(1).id)
    fork = claude.fork().reply(20)
    assert sandbox.outputs() == {fork.id: 20}


def test_a_subagent_found_only_after_forgetting_stays_forgotten(sandbox, claude):
    forget(sandbox, claude.reply(1).id)
    claude.subagent().prompt(WORD).reply(20)
    assert (sandbox.outputs(), sandbox.found(), sandbox.found(WORD)) == ({}, set(), set())


def test_forgetting_before_the_text_was_indexed_holds(sandbox, claude):
    claude.prompt(WORD).reply(1)
    sandbox.history.catch_up(["usage"])
    sandbox.history.sessions.forget(sandbox.history.sessions.find(claude.id))
    assert sandbox.found() == set()
    assert WORD.encode() not in data_bytes(sandbox)


def test_a_forgotten_opencode_session_does_not_return_with_its_rows(sandbox, opencode):
    session = opencode.session(title=WORD)
    opencode.reply(session, 1, WORD)
    forget(sandbox, session)
    opencode.db.execute("UPDATE session SET time_updated = time_updated + 1")
    assert sandbox.found() == set()
    assert WORD.encode() not in data_bytes(sandbox)
    opencode.reply(session, 20, "Later", at_ms=now_ms() + 1000)
    assert (sandbox.outputs(), sandbox.said(session)) == ({session: 20}, ["Later"])


def test_the_outlook_is_read_anew_only_once_the_store_or_the_time_has_changed(sandbox, claude):
    claude.reply(1)
    history, at_ms = sandbox.current(), now_ms()
    first = read_outlook(history, None, at_ms)
    assert read_outlook(sandbox.current(), None, at_ms) is first
    claude.reply(2)
    sandbox.json("usage")  # Another process stores it.
    assert (second := read_outlook(history, None, at_ms)) is not first
    assert read_outlook(history, None, at_ms + 60_000) is not second
