"""The probe's scenario for the scheduler. The agent answers at once, so only Okami is timed."""

import asyncio
import time
from pathlib import Path

from benchmarks.probe import say, until

WAITS_S = (0.1, 0.2, 0.3, 0.45, 0.7, 1.1, 1.7, 2.9, 12.3)  # Qt's long timers are less exact.
IDLE_S = 12


async def use(window) -> None:
    from okami_desktop.domain.events import SECOND, When
    from okami_desktop.domain.tasks import Column, Prompt, Task
    from okami_desktop.runtime.scheduler.service import Scheduler

    tasks, scheduler = await window.runtime.open_tasks(), window.runtime.service(Scheduler)
    task = Task(agent="scripted", project=str(Path.home()), brief=Prompt("say hi"), isolates=False)
    task_id = tasks.create(task, start=True)
    await until(lambda: tasks.book[task_id].task.column is Column.REVIEW)

    async def time_one(name: str, wait_s: float) -> None:
        at_ns, word = time.time_ns() + round(wait_s * SECOND), f"word{time.time_ns()}"
        await scheduler.post("probe", task_id, f"say {word}", When(at_ns))
        answered = asyncio.Event()
        undo = tasks.changed.subscribe(
            lambda _ids: answered.set() if tasks.cards[task_id].task.summary == word else None
        )
        async with asyncio.timeout(60):
            await answered.wait()
        say(name, (time.time_ns() - at_ns) / 1e6)
        say("fired", (scheduler.deliveries.value[-1].last.at_ns - at_ns) / 1e6)
        undo()

    for wait_s in WAITS_S:
        await time_one("answered", wait_s)
    later = When(every_ns=86_400 * SECOND)
    await asyncio.gather(*(scheduler.post("probe", task_id, "say hi", later) for _n in range(900)))
    for wait_s in WAITS_S[:-2]:
        await time_one("crowded", wait_s)
    await asyncio.sleep(1)
    before_s = time.process_time()
    await asyncio.sleep(IDLE_S)
    say("idle", 100 * (time.process_time() - before_s) / IDLE_S)
