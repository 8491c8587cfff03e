"""Each fault gives its cause and a next step, and loses neither the prompt nor any work."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.faults import Fault, next_step
from okami_desktop.domain.tasks import Column, Phase, Prompt
from okami_desktop.runtime.agents.driving import process
from okami_desktop.runtime.store import tasks as store
from okami_desktop.runtime.tasks import book
from tests.real_clis.rig import say
from tests.sandbox import eventually
from tests.tasks.owner import configure, owning, owning_rig, running_in


async def failed(owner, task_id, fault) -> str:
    """All that the user is told."""
    task = await owner.settled(task_id)
    assert (task.outcome, task.column, task.is_seen) == (Outcome.FAILED, Column.BLOCKED, False)
    assert task.failure.fault is fault
    assert owner.said(task_id, Role.NOTICE)[-1] == task.failure.cause
    return f"{task.failure.cause} {next_step(fault, task.agent)}"


async def retried(owner, task_id) -> str:
    owner.tasks.start(task_id)
    return (await owner.settled(task_id)).summary


async def test_a_missing_cli_folder_or_login_keeps_the_prompt(rig):
    rig.environ["OKAMI_CLAUDE_COMMAND"] = str(program := rig.box.home / "claude")
    del rig.environ["ANTHROPIC_API_KEY"]
    async with owning_rig(rig) as real:
        task_id = real.add(say("At last"), project=str(folder := rig.project / "later"))
        assert "is not a program. Correct" in await failed(real, task_id, Fault.SETUP)
        program.symlink_to(rig.program)
        await retried(real, task_id)
        assert "later does not exist. Create it" in await failed(real, task_id, Fault.SETUP)
        folder.mkdir()
        await retried(real, task_id)
        assert "Sign in" in await failed(real, task_id, Fault.LOGIN)
        settings = rig.box.home / ".claude/settings.json"
        settings.write_text('{"apiKeyHelper": "echo dummy"}')
        assert await retried(real, task_id) == "At last"
        assert real.said(task_id, Role.PROMPT) == [say("At last")]


async def test_a_rate_limit_holds_the_queue_and_is_retried(real, rig):
    task_id = real.add("FAKE_429")
    real.tasks.send(task_id, Prompt("next"))
    assert "Retry when the limit resets" in await failed(real, task_id, Fault.RATE_LIMIT)
    task = real.tasks.cards[task_id].task
    assert [task.unanswered.text, *(each.text for each in task.queue)] == ["FAKE_429", "next"]


async def test_an_agent_that_dies_keeps_its_words_and_its_session(scripted):
    task_id = scripted.add("say Half\ndie Out of memory, key sk-ant-0123456789abcdef")
    told = await failed(scripted, task_id, Fault.DIED)
    assert "Exit status 1. Out of memory, key sk-•••••• Retry" in told
    (session,) = scripted.tasks.cards[task_id].task.sessions
    assert (await scripted.turn(task_id, "say Rest")).sessions == (session,)
    assert scripted.said(task_id) == ["Half", "Rest"]

    task = await scripted.turn(task_id, "die before a word")
    assert [each.text for each in task.queue] == ["die before a word"]


async def test_an_agent_that_never_opens_keeps_the_prompt(scripted, sandbox, monkeypatch):
    task_id = scripted.add("say Hello", agent="crashing")
    assert "Segmentation fault" in await failed(scripted, task_id, Fault.DIED)

    monkeypatch.setattr(process, "FAREWELL_S", 0)
    scripted.tasks.edit(task_id, agent="mute")
    scripted.tasks.start(task_id)
    await eventually(lambda: running_in(sandbox.home))
    scripted.tasks.stop(task_id)
    assert (await scripted.settled(task_id)).outcome is Outcome.INTERRUPTED
    with monkeypatch.context() as impatient:
        impatient.setattr(process, "HANDSHAKE_S", 0.1)
        await retried(scripted, task_id)
    assert "did not answer" in await failed(scripted, task_id, Fault.DIED)
    await eventually(lambda: not running_in(sandbox.home))

    scripted.tasks.edit(task_id, agent="scripted")
    assert await retried(scripted, task_id) == "Hello"


async def test_an_agent_that_ignores_the_interrupt_is_ended(scripted, monkeypatch):
    monkeypatch.setattr(process, "INTERRUPT_S", 0.05)
    task_id = scripted.add("say Busy\nhang")
    pid = (await scripted.saying(task_id, "Busy")).live.pid
    scripted.tasks.stop(task_id)
    await scripted.turn(task_id, "say Anew")
    assert scripted.outcomes(task_id) == [Outcome.INTERRUPTED, Outcome.COMPLETED]
    assert scripted.said(task_id) == ["Busy", "Anew"]
    assert scripted.runtime.host.process(pid) is None


async def test_garbage_a_flood_and_a_huge_event_do_not_end_the_run(scripted):
    task_id = scripted.add("garbage\nflood 15000\nhuge\nsay End")
    assert (await scripted.settled(task_id)).outcome is Outcome.COMPLETED
    (notice,) = scripted.said(task_id, Role.NOTICE)
    assert "not its protocol" in notice
    flood = "".join(f"{number:019} " for number in range(15000))
    assert "".join(scripted.said(task_id)) == flood + "End"
    (output,) = scripted.said(task_id, Role.TOOL_RESULT)
    assert "characters left out" in output
    assert len(output) < 200_000


@pytest.mark.parametrize("trouble", ["full", "locked"])
async def test_a_store_that_cannot_be_written_says_so_and_catches_up(sandbox, monkeypatch, trouble):
    monkeypatch.setattr(book, "RETRY_AFTER_S", 0.05)
    monkeypatch.setattr(store, "WAIT_FOR_WRITER_MS", 10)
    configure(sandbox)
    long = "word " * 30_000
    async with owning(sandbox.environ) as owner:
        ours = owner.tasks.book.store._db
        with closing(sqlite3.connect(sandbox.folder.state, isolation_level=None)) as other:
            if trouble == "full":
                ours.pragma("max_page_count", 1)
            else:
                other.execute("BEGIN IMMEDIATE")
            task_id = owner.add(f"say {long}\nrun ls")
            await owner.answer(task_id)
            assert (await owner.settled(task_id)).outcome is Outcome.COMPLETED
            assert trouble in owner.runtime.tasks_failure.value
            assert not owner.said(task_id)
        with owner.tasks.book.store._lock:
            ours.pragma("max_page_count", 100_000)
        await eventually(lambda: not owner.runtime.tasks_failure.value)
    async with owning(sandbox.environ) as owner:
        assert "".join(owner.said(task_id)) == long + "allow_once\n"
        assert owner.outcomes(task_id) == [Outcome.COMPLETED]


async def test_what_could_not_be_stored_is_refused_at_once(scripted):
    task_id, tasks = scripted.add("Fine", start=False), scripted.tasks
    for refused in (
        lambda: scripted.add("half \ud83d an emoji"),
        lambda: scripted.add("x" * 1_000_001),
        lambda: scripted.add(" \n"),
        lambda: tasks.send(task_id, Prompt("\udcff")),
        lambda: tasks.edit(task_id, cap_usd=float("nan")),
        lambda: tasks.edit(task_id, agent="nobody"),
    ):
        with pytest.raises(InvalidInputError):
            refused()
    await tasks.book.saved()
    assert (list(tasks.cards), tasks.failure.value) == ([task_id], "")
    assert tasks.cards[task_id].live.phase is Phase.IDLE


async def test_a_damaged_store_is_named_and_left_alone(sandbox):
    Path(sandbox.folder.state).write_bytes(junk := b"not a database" * 100)
    async with owning(sandbox.environ) as owner:
        assert "state.db is damaged" in owner.runtime.tasks_failure.value
    assert Path(sandbox.folder.state).read_bytes() == junk
