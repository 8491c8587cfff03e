"""Okami's own scheduled events, as jobs. The scheduler lives on the event loop."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from okami_desktop.domain.events import MS, USER, Result, ScheduledEvent, read_when, schedule_text
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.jobs import Draft, Job, Listing, Outcome, Target, masked, with_secrets
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.schedule import Dialect
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.cron.source import TIMEOUT_S, Machine, Source
from okami_desktop.runtime.scheduler.signs import Signs

if TYPE_CHECKING:
    from okami_desktop.runtime.scheduler.service import Scheduler

T = TypeVar("T")
_OUTCOMES = {Result.DONE: Outcome.OK, Result.FAILED: Outcome.FAILED}


class Events(Source):
    id = "okami"
    title = "Okami"
    icon = "bot"
    dialect = Dialect.EVENT
    presets = ("0 9 * * *", "30 8 * * 1-5", "0 9 * * 1", "0 9 1 * *", "every 15m", "in 1h")
    syntax = N_("Five cron fields, “every 15m”, “in 2h”, or a date such as 2027-04-01 09:00")
    caution = N_("It fires while Okami runs, and costs tokens. What is missed fires once, late.")
    takes_prompt = is_own = True

    def read(self, machine: Machine) -> Listing:
        assert machine.owner
        runtime = machine.owner.runtime
        jobs = [self._job(each, runtime.zone) for each in runtime.service(Signs).events.value]
        return Listing(jobs, [Target(LOCAL, self.id, "", runtime.zone)])

    def add(self, machine: Machine, target: Target, draft: Draft) -> str:
        when = read_when(draft.schedule, target.zone, time.time_ns())
        return _ask(
            machine,
            lambda scheduler: scheduler.post(
                USER, draft.receiver, draft.command, when, name=draft.name, starts=draft.starts
            ),
        ).id

    def edit(self, machine: Machine, job: Job, draft: Draft) -> str:
        assert job.event
        is_same = draft.schedule.split() == job.schedule.split()
        when = None if is_same else read_when(draft.schedule, job.zone, time.time_ns())
        payload = with_secrets(draft.command, job.event.payload)
        name = with_secrets(draft.name, job.event.name)
        _ask(
            machine,
            lambda scheduler: scheduler.edit(
                job.id, draft.receiver, payload, when, name=name, starts=draft.starts
            ),
        )
        return job.id

    def set_paused(self, machine: Machine, job: Job, is_paused: bool) -> None:
        _ask(machine, lambda scheduler: scheduler.set_paused(job.id, is_paused))

    def run_now(self, machine: Machine, job: Job) -> None:
        _ask(machine, lambda scheduler: scheduler.run_now(job.id))

    def delete(self, machine: Machine, job: Job) -> None:
        _ask(machine, lambda scheduler: scheduler.cancel(job.id))

    def _job(self, event: ScheduledEvent, zone: Zone) -> Job:
        last = event.last
        return Job(
            host=LOCAL,
            source=self.id,
            id=event.id,
            name=masked(event.name),
            command=_("Resume when the limit resets") if event.resumes else masked(event.payload),
            schedule=schedule_text(event, zone),
            zone=zone,
            is_paused=event.is_paused,
            due_ms=(event.due_ns or 0) // MS,
            last_ms=last.at_ns // MS if last else 0,
            outcome=_OUTCOMES.get(last.result, Outcome.UNKNOWN) if last else Outcome.UNKNOWN,
            failure=mask(event.failure),
            event=event,
        )


def _ask(machine: Machine, work: "Callable[[Scheduler], Awaitable[T]]") -> T:
    from okami_desktop.runtime.scheduler.service import Scheduler

    assert machine.owner
    runtime, loop = machine.owner

    async def ask() -> T:
        return await work(runtime.service(Scheduler))

    return asyncio.run_coroutine_threadsafe(ask(), loop).result(TIMEOUT_S)
