"""Scenarios for the probe in which the window drives real agent CLIs."""

import asyncio
import os
import random
import re
import sys
import time
from functools import partial

from benchmarks.probe import Stalls, say, until

CARDS = 2000
AGENTS = 20
WORDS = "fix add cache login report export flaky test for the payment retry index"


def _start(window, prompt: str, agent: str = "claude") -> str:
    from okami_desktop.domain.tasks import Prompt, Task

    task = Task(agent=agent, project=os.getcwd(), brief=Prompt(prompt), isolates=False)
    return window.runtime.tasks.create(task, start=True)


async def _open(window, task_id: str):
    from okami_desktop.views.base import TaskPlace

    await window.runtime.tasks.book.saved()
    window.open_view("office", TaskPlace(task_id))
    return window.view.inspector.conversation.reader


async def _ended(window, *task_ids: str) -> None:
    tasks, changed = window.runtime.tasks, asyncio.Event()
    undo = tasks.changed.subscribe(lambda _ids: changed.set())
    await tasks.book.saved()
    while any(tasks.cards[each].live.phase != "idle" for each in task_ids):
        await changed.wait()
        changed.clear()
    undo()
    assert all(tasks.cards[each].task.outcome == "completed" for each in task_ids)


def _time_ticks(reader, name: str):
    """Each piece bears the time at which the model sent it. Returns the way to stop."""
    from PySide6.QtCore import QEvent, QObject, QTimer

    seen = time.time() * 1000

    def report(text: str) -> None:
        nonlocal seen
        for sent in map(int, re.findall(r"t(\d{13})", text)):
            if sent > seen:
                seen = sent
                say(name, time.time() * 1000 - sent)

    class Painted(QObject):
        def eventFilter(self, watched, event) -> bool:
            if event.type() is QEvent.Type.Paint:
                text = "".join(block.text for block in reader.sheet.blocks[-2:])
                QTimer.singleShot(0, partial(report, text[-1500:]))  # Once the frame is out.
            return False

    reader.viewport().installEventFilter(watcher := Painted(reader))
    return partial(reader.viewport().removeEventFilter, watcher)


async def turns(window) -> None:
    """For each line on stdin, an agent and a prompt: a first turn, then a second."""
    from okami_desktop.domain.tasks import Prompt

    tasks = window.runtime.tasks
    await until(lambda: tasks.is_open.value)
    while line := await asyncio.to_thread(sys.stdin.readline):
        agent, prompt = line.split()
        started = time.perf_counter()
        await _open(window, task_id := _start(window, prompt, agent))
        await _ended(window, task_id)
        first_s, started = time.perf_counter() - started, time.perf_counter()
        tasks.send(task_id, Prompt(prompt))
        await _ended(window, task_id)
        second_s = time.perf_counter() - started
        await tasks.crew.dismiss(task_id)
        await asyncio.sleep(0.5)
        print(first_s, second_s, flush=True)


async def crowd(window) -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    tasks = window.runtime.tasks
    await until(lambda: tasks.is_open.value)
    assert len(tasks.cards) >= CARDS
    stalls = Stalls()
    visits = [partial(window.open_view, view) for view in ("kanban", "office", "overview")]
    await stalls.during("first_visit", *visits, rest_s=1)

    stop_timing = _time_ticks(
        await _open(window, alone := _start(window, "FAKE_TICKS:400")), "alone"
    )
    await _ended(window, alone)
    stop_timing()

    ids: list[str] = []
    starts = [lambda: ids.append(_start(window, "FAKE_TICKS:2000"))] * AGENTS
    await stalls.during("starting", *starts, rest_s=0.3)
    await until(lambda: all((s := tasks.cards[i].live.step) and " t1" in s.entry.text for i in ids))
    reader = await _open(window, ids[0])
    await stalls.during("office", lambda: None)
    stop_timing = _time_ticks(reader, "among_many")
    cpu_s, began = time.process_time(), time.perf_counter()
    await stalls.during("office", lambda: None, rest_s=4)
    say("cpu", 100 * (time.process_time() - cpu_s) / (time.perf_counter() - began))
    stop_timing()
    editor = window.view.inspector.conversation.composer.box.editor
    keys = [partial(QTest.keyClicks, editor, key) for key in "and add a test for it"]
    await stalls.during("typing", *keys, rest_s=0.08)
    await stalls.during("switch", *visits * 2, visits[0], rest_s=0.4)
    presses = [Qt.Key.Key_Down] * 10 + [Qt.Key.Key_Right, Qt.Key.Key_End, Qt.Key.Key_PageUp] * 5
    moves = [lambda key=key: QTest.keyClick(window.focusWidget(), key) for key in presses]
    await stalls.during("board", *moves, rest_s=0.1)
    words = [partial(QTest.keyClicks, window.view.filters.search, key) for key in "cache 1"]
    await stalls.during("filter", *words, window.view.filters.search.clear, rest_s=0.15)
    assert len(tasks.crew.running) == AGENTS, "the agents ended before the scenario did"
    await stalls.during("stopping", *[partial(tasks.stop, each) for each in ids], rest_s=0.1)
    say("done", 0)


def fill_board(state_path: str, project: str) -> None:
    from okami_desktop.domain.tasks import Column, Priority, Prompt, Task
    from okami_desktop.runtime.store.tasks import Batch, TaskStore

    choose = random.Random(1)
    words = WORDS.split()
    idle = [each for each in Column if each is not Column.IN_PROGRESS]
    tasks = [
        Task(
            id=f"card-{number}",
            agent=choose.choice(["claude", "codex", "opencode"]),
            project=project,
            title=" ".join([*choose.sample(words, choose.randint(3, 9)), str(number)]),
            brief=Prompt(" ".join(choose.choices(words, k=80))),
            column=choose.choice(idle),
            rank=number,
            priority=choose.choice(list(Priority)),
            owner=choose.choice(["", "Ana", "Bo"]),
            is_briefed=number % 2 == 0,
            created_ms=(at_ms := round(time.time() * 1000) - number * 600_000),
            updated_ms=at_ms,
        )
        for number in range(CARDS)
    ]
    store = TaskStore(state_path)
    store.write(Batch({task.id: task for task in tasks}))
    store.close()
