import shutil

import pytest

from tests.transcripts import START_MS, put


def test_rows_that_are_only_in_the_write_ahead_log_are_read(sandbox, opencode):
    session = opencode.session()
    opencode.reply(session, 1)
    assert sandbox.outputs() == {session: 1}
    log = opencode.path.with_name("opencode.db-wal")
    opencode.reply(session, 20)
    before = opencode.path.read_bytes(), log.read_bytes()
    sandbox.history.catch_up(changed=[str(log)])
    assert sandbox.history.sessions.find(session).usage.output == 21
    assert (opencode.path.read_bytes(), log.read_bytes()) == before


def test_the_log_of_a_linked_database_is_read_too(sandbox, opencode):
    link = sandbox.home / "link.db"
    link.symlink_to(opencode.path)
    sandbox.environ["OPENCODE_DB"] = str(link)
    session = opencode.session()
    opencode.reply(session, 1)
    assert sandbox.outputs() == {session: 1}


def test_a_row_that_changes_in_place_counts_as_it_is_now(sandbox, opencode):
    session = opencode.session()
    opencode.prompt(session, "Go")
    at_ms = opencode.at_ms
    for output, said in ((0, "Wal"), (5, "Walrus"), (90, "Walruses swim")):
        opencode.reply(session, output, said, id="m", at_ms=at_ms)
        assert (sandbox.totals().output, sandbox.said(session)) == (output, ["Go", said])
    assert (sandbox.found("walrus"), sandbox.found("walruses")) == (set(), {session})


def test_a_fork_gets_only_its_own_requests(sandbox, opencode):
    source = opencode.session()
    opencode.reply(source, 1, at_ms=START_MS + 1)
    fork = opencode.session()
    opencode.reply(fork, 1, at_ms=START_MS + 1)
    opencode.reply(fork, 20)
    opencode.reply(opencode.session(parent_id=fork), 300)
    assert sandbox.outputs() == {source: 1, fork: 320}


def test_deleted_rows_keep_their_usage_and_conversation(sandbox, opencode):
    session = opencode.session()
    opencode.reply(session, 1, "Reverted")
    sandbox.current()
    opencode.db.execute("DELETE FROM message")
    opencode.reply(session, 20, "Kept")
    sandbox.current()
    opencode.db.execute("DELETE FROM session")
    assert (sandbox.outputs(), sandbox.said(session)) == ({session: 21}, ["Reverted", "Kept"])


@pytest.mark.parametrize("migrated", ["never", "before the first read", "between reads"])
def test_json_storage_counts_once_with_or_without_the_database(sandbox, opencode, migrated):
    session = opencode.session(title="Old days")
    opencode.prompt(session, "Go")
    opencode.reply(session, 1, "Old")
    opencode.write_legacy_files()
    opencode.reply(session, 20, "New")
    opencode.db.close()
    if migrated != "before the first read":
        away = opencode.path.rename(sandbox.home / "away")
        assert (sandbox.outputs(), sandbox.said(session)) == ({session: 1}, ["Go", "Old"])
        if migrated == "never":
            return
        away.rename(opencode.path)
    assert (sandbox.outputs(), sandbox.said(session)) == ({session: 21}, ["Go", "Old", "New"])
    assert sandbox.history.sessions.find(session).title == "Old days"


def test_an_unreadable_database_is_reported_and_nothing_is_lost(sandbox, opencode, claude):
    session = opencode.session()
    opencode.reply(session, 1)
    opencode.db.close()
    sandbox.current()
    good = shutil.copy(opencode.path, sandbox.home)
    put(opencode.path, b"not a database" * 100)
    claude.reply(20)
    assert sandbox.outputs() == {session: 1, claude.id: 20}
    (problem,) = sandbox.history.problems()
    assert f"{opencode.path} cannot be read: file is not a database" in problem.message
    shutil.copy(good, opencode.path)
    assert (sandbox.totals().output, sandbox.history.problems()) == (21, [])


def test_a_database_of_another_shape_is_reported(sandbox, opencode):
    opencode.db.execute("DROP TABLE message")
    assert [source.error for source in sandbox.current().damaged()] == ["no such table: message"]


@pytest.mark.parametrize("table", ["message", "part"])
def test_a_broken_row_is_counted_until_it_is_repaired(sandbox, opencode, table):
    session = opencode.session()
    opencode.reply(session, 1, id="m")
    opencode.db.execute(f"UPDATE {table} SET data = '{{'")
    opencode.at_ms += 60_000
    opencode.reply(session, 20)
    assert sandbox.skipped() == 1
    opencode.reply(session, 300)
    assert sandbox.skipped() == 1
    opencode.reply(session, 1, id="m", at_ms=START_MS + 1)
    assert (sandbox.skipped(), sandbox.outputs()) == (0, {session: 321})
