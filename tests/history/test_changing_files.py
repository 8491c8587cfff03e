"""Files grow, break, move and vanish; each request and each message still counts once."""

import os
import tracemalloc

import pytest

from okami_desktop.domain.usage import UsageFilter
from okami_desktop.runtime.agents import lines
from okami_desktop.runtime.history.packing import unpack_entries
from tests.transcripts import Claude, Codex, put


@pytest.fixture(params=[Claude, Codex])
def log(sandbox, request):
    """A conversation that has been read."""
    log = request.param(sandbox.home).prompt("One").reply(1, "A")
    assert sandbox.outputs() == {log.id: 1}
    return log


def assert_holds(sandbox, log, output, said):
    assert (sandbox.outputs(), sandbox.said(log.id)) == ({log.id: output}, said)
    with sandbox.history.reading() as db:
        chunks = db.execute("SELECT data FROM chunk").fetchall()
    assert sum(len(unpack_entries(data)) for (data,) in chunks) == len(said)


def test_a_half_written_last_line_waits(sandbox, log):
    before = log.path.read_bytes()
    added = log.reply(20, "B").path.read_bytes()[len(before) :]
    os.truncate(log.path, len(before) + 60)
    assert (sandbox.outputs(), sandbox.skipped()) == ({log.id: 1}, 0)
    log.raw(added[60:])
    assert_holds(sandbox, log, 21, ["One", "A", "B"])
    assert sandbox.skipped() == 0


@pytest.mark.parametrize(
    "broken",
    [
        b'{"type":"assistant","mess',
        b'{"type":"file-history-snapshot","cut',
        b"\0\0\0\0",
        b"\xff\xfe garbage",
        b"[1, 2]",
        b"null",
        b"[" * 100_000,
    ],
    ids=lambda broken: repr(broken[:24]),
)
def test_a_broken_line_is_skipped_and_counted_until_it_is_removed(sandbox, log, broken):
    number = len(log.records()) + 1
    log.raw(broken + b"\n").reply(20, "B")
    assert_holds(sandbox, log, 21, ["One", "A", "B"])
    (damaged,) = sandbox.history.damaged(examples=True)
    assert (damaged.skipped_lines, damaged.examples[0].line) == (1, number)
    put(log.path, log.path.read_bytes().replace(broken + b"\n", b""))
    assert (sandbox.skipped(), sandbox.outputs()) == (0, {log.id: 21})


@pytest.mark.parametrize("figure", [-5, 10**30, "many", [1]])
def test_an_impossible_count_is_a_broken_line(sandbox, claude, figure):
    claude.reply(1).reply(figure).reply(20)
    assert (sandbox.outputs(), sandbox.skipped()) == ({claude.id: 21}, 1)


def test_a_file_with_bare_carriage_returns_is_reported_not_taken_for_empty(sandbox, claude):
    put(claude.path, claude.reply(1).reply(20).path.read_bytes().replace(b"\n", b"\r"))
    assert sandbox.skipped() == 1


def test_unknown_records_are_not_damage(sandbox, log):
    log.add({"type": "from-the-future", "message": 5, "payload": [], "timestamp": "soon"})
    assert sandbox.skipped() == 0


def test_a_long_line_is_read_and_an_oversized_one_is_skipped(sandbox, claude, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 2 * lines.LARGEST_SPARE_BYTES)
    claude.reply(1, "a " * 500_000).reply(20, "b" * 9_000_000).reply(300)
    assert (sandbox.outputs(), sandbox.skipped()) == ({claude.id: 301}, 1)


def test_a_replaced_file_is_read_again(sandbox, log):
    draft = put(log.home / "draft", log.reply(20, "B").path.read_bytes())
    draft.replace(log.path)
    assert_holds(sandbox, log, 21, ["One", "A", "B"])


def test_a_file_rewritten_at_the_same_size_is_read_again(sandbox, log):
    put(log.path, log.path.read_text().replace('"output_tokens":1', '"output_tokens":7'))
    os.utime(log.path, (1, 1))
    assert_holds(sandbox, log, 7, ["One", "A"])


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_is_truncated_and_written_again_doubles_nothing(sandbox, log, kept):
    whole = log.reply(20, "B").path.read_bytes()
    sandbox.current()
    cut = int(len(whole) * kept)
    os.truncate(log.path, cut)
    assert_holds(sandbox, log, 21, ["One", "A", "B"])
    log.raw(whole[cut:]).reply(300, "C")
    assert_holds(sandbox, log, 321, ["One", "A", "B", "C"])


@pytest.mark.parametrize("keeps_original", [False, True], ids=["moved", "copied"])
def test_a_file_in_a_new_folder_doubles_nothing(sandbox, log, keeps_original):
    old = log.path
    log.path = put(old.parent.with_name("other") / old.name, old.read_bytes())
    if not keeps_original:
        old.unlink()
    log.reply(20, "B")
    assert_holds(sandbox, log, 21, ["One", "A", "B"])


def test_totals_and_search_outlive_a_deleted_file(sandbox, log):
    log.path.unlink()
    assert_holds(sandbox, log, 1, ["One", "A"])
    assert sandbox.found("one") == {log.id}
    assert [row.origin for row in sandbox.history.requests(UsageFilter())] == [None]
    assert sum(source.deleted_files for source in sandbox.history.health()) == 1


@pytest.mark.parametrize(
    "path",
    [".local/share/opencode", ".claude/sessions", ".codex/thread-writer-locks", ".claude.json"],
)
def test_a_path_that_cannot_be_opened_does_not_take_the_rest_down(sandbox, claude, path):
    claude.reply(1)
    loop = sandbox.home / path
    loop.parent.mkdir(parents=True, exist_ok=True)
    loop.symlink_to(loop)
    assert sandbox.json("sessions")["total"] == 1


def test_a_bad_link_or_file_name_does_not_hide_its_neighbours(sandbox, claude):
    folder = claude.path.parent
    for number in range(8):
        put(folder / "x", "")
        (folder / f"loop{number}").symlink_to(folder / f"loop{number}")
        Claude(sandbox.home).reply(1)
    (folder / "up").symlink_to(folder.parent)
    os.mkfifo(folder / "pipe.jsonl")
    put(folder / os.fsdecode(b"\xff.jsonl"), "{}")
    assert sandbox.totals().output == 8


def test_an_error_ends_once_the_unchanged_file_can_be_reached_again(sandbox, claude):
    real, hop = claude.reply(1).path.rename(sandbox.home / "real"), sandbox.home / "hop"
    claude.path.symlink_to(hop)
    for target, errors in ((real, 0), (hop, 1), (real, 0)):
        hop.unlink(missing_ok=True)
        hop.symlink_to(target)
        assert (len(sandbox.current().damaged()), sandbox.totals().output) == (errors, 1)


def test_at_rest_nothing_is_read_and_an_append_reads_only_itself(sandbox, log):
    progress, size = [], log.path.stat().st_size
    with sandbox.history.connection() as db:
        changes = db.total_changes
    sandbox.history.catch_up(on_progress=progress.append)
    assert (progress, db.total_changes) == ([], changes)
    log.reply(20)
    sandbox.history.catch_up(changed=[str(log.path)], on_progress=progress.append)
    assert [each.done_bytes for each in progress] == [log.path.stat().st_size - size] * 2


def test_memory_does_not_grow_with_the_file(sandbox):
    log = Codex(sandbox.home)
    for _ in range(120):
        log.line("response_item", type="function_call_output", output="x" * 500_000).request(1)
    tracemalloc.start()
    try:
        assert sandbox.totals().output == 120
        assert tracemalloc.get_traced_memory()[1] < log.path.stat().st_size / 2
    finally:
        tracemalloc.stop()
