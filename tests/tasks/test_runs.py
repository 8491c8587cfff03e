"""Runs, their queue and their card, on the real CLIs."""

import base64
import json
import os
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.status import Attention, Board, LiveAgent, Need, Status
from okami_desktop.domain.tasks import Column, Phase, Priority, Prompt, TaskBusyError
from tests.real_clis.rig import only, say
from tests.real_clis.test_drivers import PIXEL
from tests.real_clis.test_history import billed
from tests.sandbox import eventually, tokens
from tests.tasks.owner import configure, owning_rig, running_in

COMPLETED, FAILED, INTERRUPTED = Outcome.COMPLETED, Outcome.FAILED, Outcome.INTERRUPTED


def last_body(rig):
    return json.dumps(rig.bodies()[-1], ensure_ascii=False)


async def test_messages_queue_behind_the_run_and_the_card_follows_it(real, rig):
    tasks, columns = real.tasks, []
    task_id = real.add("FAKE_WRITE", start=False)
    tasks.changed.subscribe(lambda _ids: columns.append(tasks.cards[task_id].task.column))
    await real.settled(task_id)
    tasks.move(task_id, Column.IN_PROGRESS)
    await real.asked(task_id)
    for word in ("two", "withdrawn", "three"):
        tasks.send(task_id, Prompt(say(word)))
    tasks.unqueue(task_id, tasks.book[task_id].task.queue[1].id)
    for refused in (tasks.archive, lambda each: tasks.edit(each, agent="codex")):
        with pytest.raises(TaskBusyError):
            refused(task_id)
    await real.answer(task_id)
    task = await real.settled(task_id)

    assert real.said(task_id)[-2:] == ["two", "three"]
    assert real.said(task_id, Role.PROMPT) == ["FAKE_WRITE", say("two"), say("three")]
    runs = tasks.book.store.runs(task_id)
    assert [run.outcome for run in runs] == [COMPLETED] * 3
    assert all(runs[at].ended_ms <= runs[at + 1].started_ms for at in (0, 1))
    moves = [new for old, new in zip([None, *columns], columns, strict=False) if old != new]
    assert moves == ["backlog", "in_progress", "blocked", "in_progress", "review"]
    assert (task.summary, task.is_seen, len(task.sessions)) == ("three", False, 1)
    with pytest.raises(OkamiError, match="has finished"):
        tasks.move(task_id, Column.IN_PROGRESS)

    tasks.send(task_id, Prompt("FAKE_SHELL"))
    await real.asked(task_id)
    tasks.send(task_id, Prompt("second thoughts"))
    tasks.unqueue(task_id, tasks.book[task_id].task.queue[0].id)
    await real.answer(task_id)
    assert (await real.settled(task_id)).column is Column.REVIEW

    tasks.move(task_id, Column.DONE)
    await eventually(lambda: not running_in(rig.project))


async def test_a_stop_keeps_the_text_and_holds_the_queue(real):
    tasks, task_id = real.tasks, real.add("FAKE_SLOW")
    await real.saying(task_id, "tick0")
    tasks.send(task_id, Prompt(say("queued")))
    tasks.stop(task_id)
    task = await real.settled(task_id)
    assert (task.column, task.outcome, task.failure) == (Column.TODO, INTERRUPTED, None)
    assert [each.text for each in task.queue] == [say("queued")]
    assert "tick0" in real.said(task_id)[0]

    tasks.start(task_id)
    assert (await real.settled(task_id)).summary == "queued"

    tasks.send(task_id, Prompt("FAKE_WRITE"))
    await real.asked(task_id)
    tasks.move(task_id, Column.BACKLOG)
    tasks.move(task_id, Column.IN_PROGRESS)  # Undone before the agent has stopped.
    assert (await real.settled(task_id)).column is Column.REVIEW
    assert real.outcomes(task_id) == [INTERRUPTED, COMPLETED, INTERRUPTED, COMPLETED]


async def test_a_stop_while_the_worktree_is_made_leaves_one_worktree(real, rig):
    git = "git -c user.name=A -c user.email=a@b.c commit -qm first --allow-empty"
    assert not real.runtime.host.run(git.split(), 30, cwd=str(rig.project)).code
    hook = rig.project / ".git/hooks/post-checkout"
    hook.write_text("#!/bin/sh\ntouch ~/begun\nuntil [ -e ~/go ]; do sleep 0.01; done\n")
    hook.chmod(0o700)
    task_id = real.add(say("done"), isolates=True)
    await eventually((rig.box.home / "begun").exists)
    real.tasks.stop(task_id)
    await real.until(task_id, lambda card: card.live.phase is Phase.STOPPING)
    (rig.box.home / "go").touch()
    worktree = (await real.settled(task_id)).worktree
    assert worktree
    real.tasks.start(task_id)
    task = await real.settled(task_id)
    assert (task.summary, task.worktree) == ("done", worktree)


async def test_cards_wait_for_each_other_and_for_a_slot_by_priority(rig):
    configure(rig.box, "tasks.parallel_runs = 1")
    async with owning_rig(rig) as real:
        first = real.add("FAKE_WRITE")
        after = real.add("after", waits_for=(first,), priority=Priority.URGENT)
        low, normal = real.add("low", priority=Priority.LOW), real.add("normal")
        high, withdrawn = real.add("high", priority=Priority.HIGH), real.add("withdrawn")
        with pytest.raises(OkamiError, match="for ever"):
            real.tasks.edit(first, waits_for=(after,))
        await real.asked(first)
        assert real.tasks.crew.running == [first]
        real.tasks.stop(withdrawn)
        await real.answer(first)
        await real.settled(low)
        assert real.tasks.cards[after].live.phase is Phase.HELD
        real.tasks.move(first, Column.DONE)
        await real.settled(after)

        runs = [real.tasks.book.store.runs(each)[0] for each in (first, high, normal, low, after)]
        assert all(runs[at].ended_ms <= runs[at + 1].started_ms for at in range(4))
        assert not real.outcomes(withdrawn)


async def test_the_spending_cap_stops_a_run_and_blocks_the_next(real, rig):
    task_id = real.add("FAKE_WRITE", cap_usd=0.0001)
    task = await real.settled(task_id)  # Nobody answers its request.
    assert (task.failure.fault, task.column) == (Fault.CAP, Column.BLOCKED)
    assert "Edit the task to raise it" in task.failure.cause
    assert not (rig.project / "hello.txt").exists()

    asked = len(rig.bodies())
    task = await real.turn(task_id, say("more"))
    assert (task.failure.fault, len(task.queue), len(rig.bodies())) == (Fault.CAP, 1, asked)

    real.tasks.edit(task_id, cap_usd=100)
    real.tasks.start(task_id)
    assert (await real.settled(task_id)).summary == "more"

    card = await real.until(task_id, lambda card: tokens(card.usage) == billed(rig.requests()))
    assert card.usage.cost_usd > 0.0001


@only("claude", "codex")
async def test_a_session_from_elsewhere_goes_on_with_its_own_model(real, rig):
    model = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.4"}[rig.kind]
    rig.turn(say("Begun outside"), *["--model", model] * (rig.kind == "codex"))
    (session,) = rig.sessions()
    task_id = real.tasks.continue_session(session)
    assert real.tasks.continue_session(session) == task_id
    task = await real.turn(task_id, say("Inside"))
    assert (task.summary, [each.id for each in task.sessions]) == ("Inside", [session.id])
    assert "Begun outside" in last_body(rig)
    assert rig.bodies()[-1]["model"] == model


@only("claude", "codex")
async def test_a_session_that_is_open_elsewhere_goes_on_in_a_copy(real, rig):
    outside = rig.start_turn("Remember me FAKE_SLOW")
    monitor = real.runtime.monitor
    await eventually(lambda: any(a.session.title for a in monitor.known.agents))
    session = monitor.known.agents[0].session
    task_id = real.tasks.continue_session(session)
    task = await real.turn(task_id, say("In the copy"))
    assert task.summary == "In the copy"
    assert task.sessions[-1].id != session.id
    assert "Remember me" in last_body(rig)
    assert "is a copy" in real.said(task_id, Role.NOTICE)[0]
    assert outside.poll() is None
    shown = {(agent.session.id, agent.task_id) for agent in monitor.known.agents}
    assert shown == {(session.id, ""), (task.sessions[-1].id, task_id)}


async def test_a_failed_resume_keeps_the_prompt_for_a_fresh_session(real, rig):
    task_id = real.add(say("Old"))
    (old,) = (await real.settled(task_id)).sessions
    await real.tasks.crew.dismiss(task_id)
    next(rig.box.home.glob(f".claude/projects/*/{old.id}.jsonl")).unlink()
    assert (await real.turn(task_id, say("New"))).failure.fault is Fault.RESUME

    real.tasks.start(task_id, fresh=True)
    task = await real.settled(task_id)
    assert (task.failure, task.sessions[0], len(task.sessions)) == (None, old, 2)
    assert real.said(task_id) == ["Old", "New"]
    assert real.said(task_id, Role.PROMPT) == [say("Old"), say("New")]


@pytest.fixture
def editors_agent(rig):
    """It could have any session of the user's open, and has none."""
    program = shutil.copy("/bin/sh", rig.box.home / rig.kind)
    argv, home = [program, "-c", "read line", "acp", "--acp"], {"HOME": str(rig.box.home)}
    with subprocess.Popen(argv, cwd="/", env=home, stdin=subprocess.PIPE):
        yield


@only("claude", "codex", "opencode", "gemini")
async def test_a_task_is_on_the_board_once_and_nothing_else_is(real, rig, editors_agent):
    monitor, boards = real.runtime.monitor, []
    monitor.board.subscribe(boards.append)
    task_id = real.add(say("Done"))
    await real.until(task_id, lambda card: card.live.phase is Phase.IDLE and card.usage)
    assert not [p for p in real.runtime.host.processes(rig.kind) if p.cwd == str(rig.project)]
    assert [(need.need, need.task_id) for need in monitor.known.needs] == [(Need.FINISHED, task_id)]
    (agent,) = monitor.known.agents
    # Its CLI may record a request before its card is stored.
    early = replace(agent.session, id="early")
    ahead = LiveAgent(early, replace(agent.presence, is_driven=True), Status.WAITING)
    joined = monitor.add_tasks(Board((ahead,), (Attention(early, Need.PERMISSION, 0, ""),)))
    assert [each.task_id for each in (*joined.agents, *joined.needs)] == [task_id] * 2
    await real.tasks.crew.dismiss(task_id)
    await eventually(lambda: not monitor.known.agents)
    assert {tuple(agent.task_id for agent in board.agents) for board in boards} == {(), (task_id,)}
    assert all(len(board.needs) <= 1 for board in boards)


async def test_attachments_reach_the_model_and_bad_ones_are_refused(real, rig, tmp_path):
    attach = real.tasks.attachments.from_file
    files = {
        "clean.md": b"one\n```\ntwo \xc3\xa9\n",
        "windows.md": b"\xef\xbb\xbfone\r\n```\r\ntwo \xc3\xa9\r\n",
        "dot.txt": base64.b64decode(PIXEL),
        "program": b"\x7fELF\0\0",
        "long.txt": b"x" * 250_001,
        "large.png": b"\x89PNG\r\n" + bytes(3_750_000),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    refusals = {
        "program": "neither UTF-8 text.*Give its path",
        "long.txt": "250 kB.*Give its path",
        "large.png": "3.75 MB.*smaller",
        "pipe": "not a file",
        "home": "not a file",
        "absent": "No such file",
    }
    for name, words in refusals.items():
        with pytest.raises(OkamiError, match=f"^{name} was not attached.*{words}"):
            attach(str(tmp_path / name))

    good = tuple(attach(str(tmp_path / name)) for name in ("clean.md", "windows.md", "dot.txt"))
    (tmp_path / "clean.md").unlink()
    task_id = real.add("", brief=Prompt("", good))
    assert (await real.settled(task_id)).outcome is COMPLETED
    for name in ("clean.md", "windows.md"):
        assert json.dumps(f"{name}:\n````\none\n```\ntwo é\n````", ensure_ascii=False)[
            1:-1
        ] in last_body(rig)
    assert PIXEL[:12] in last_body(rig)

    await real.tasks.delete(task_id)
    assert not os.listdir(rig.box.folder.attachments)
