"""What is still there after a restart."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.tasks import MAIN_BOARD, Column, Phase, Prompt, UnknownTaskError
from okami_desktop.runtime.store.state import StateStore
from tests.tasks.owner import configure, owning

FORMAT_1 = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
CREATE TABLE mark (key TEXT PRIMARY KEY, at_ms INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO mark VALUES ('first-start', 1000), ('seen:local:claude:abc', 2000);
PRAGMA user_version = 1;
"""


async def test_cards_boards_and_drafts_outlast_a_restart(sandbox):
    configure(sandbox)
    async with owning(sandbox.environ) as owner:
        tasks = owner.tasks
        kept, dropped = tasks.boards.add("Kept"), tasks.boards.add("Dropped")
        tasks.boards.rename(kept, " Q3   work ")
        with pytest.raises(InvalidInputError):
            tasks.boards.add("q3 WORK")
        moved, archived = (owner.add(name, start=False, board=dropped) for name in "ab")
        deleted = owner.add("say private words")
        await owner.settled(deleted)
        waiting = owner.add("say never", waits_for=(deleted,))
        tasks.edit(moved, title=" New \n name ", owner="Ana", estimate_hours=1.5)
        tasks.move(moved, Column.TRIAGE, 7, kept)
        tasks.archive(archived)
        tasks.boards.remove(dropped)
        draft = Prompt("half a thought", (tasks.attachments.from_bytes("a.txt", b"text"),))
        for key in (moved, deleted):
            tasks.save_draft(key, draft)
        await tasks.delete(deleted)
        with pytest.raises(UnknownTaskError):
            tasks.send(deleted, Prompt("hello"))
        tasks.save_draft("office", Prompt("typed just before quitting"))
        before = {task_id: card.task for task_id, card in tasks.cards.items()}

    async with owning(sandbox.environ) as owner:
        tasks = owner.tasks
        after = {task_id: card.task for task_id, card in tasks.cards.items()}
        assert after == before
        assert after.keys() == {moved, archived, waiting}
        card = after[moved]
        assert (card.title, card.column, card.rank, card.board) == ("New name", "triage", 7, kept)
        assert (after[archived].is_archived, after[archived].board) == (True, MAIN_BOARD)
        assert (after[waiting].column, tasks.cards[waiting].live.phase) == ("todo", Phase.IDLE)
        assert tasks.boards.names == {MAIN_BOARD: "Main board", kept: "Q3 work"}
        assert (tasks.draft(moved), tasks.draft(deleted)) == (draft, Prompt())
        assert Path(draft.attachments[0].path).read_bytes() == b"text"
        assert tasks.draft("office").text == "typed just before quitting"
        assert not owner.said(deleted, Role.PROMPT) + owner.outcomes(deleted)


async def test_a_store_from_before_tasks_opens_whole(sandbox):
    with closing(sqlite3.connect(sandbox.folder.state)) as db:
        db.executescript(FORMAT_1)
    configure(sandbox)
    async with owning(sandbox.environ) as owner:
        assert (await owner.settled(owner.add("say Hello"))).summary == "Hello"
    marks = StateStore(sandbox.folder.state).marks()
    assert marks == {"first-start": 1000, "seen:local:claude:abc": 2000}


async def test_a_damaged_task_does_not_take_the_others_down(sandbox):
    configure(sandbox)
    async with owning(sandbox.environ) as owner:
        bad, good = (owner.add(name, start=False) for name in "ab")
    with closing(sqlite3.connect(sandbox.folder.state)) as db, db:
        db.execute("UPDATE task SET data = x'7b' WHERE id = ?", [bad])
    async with owning(sandbox.environ) as owner:
        assert list(owner.tasks.cards) == [good]
        assert owner.failures == ["1 task is damaged and was left out."]
