"""The jobs of all schedulers. Every method blocks; a host that is down raises HostDownError."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.jobs import Draft, Job, Listing, Target
from okami_desktop.domain.schedule import read_schedule
from okami_desktop.i18n import _
from okami_desktop.runtime.cron.crontab import Crontab
from okami_desktop.runtime.cron.events import Events
from okami_desktop.runtime.cron.hermes import HermesJobs
from okami_desktop.runtime.cron.source import Machine, Owner, Source
from okami_desktop.runtime.cron.timers import Timers
from okami_desktop.runtime.demo.jobs import DemoMachine
from okami_desktop.runtime.notices import Notice

if TYPE_CHECKING:
    from okami_desktop.runtime.core import Runtime

EVENTS = Events()
SOURCES: dict[str, Source] = {
    source.id: source for source in (EVENTS, Crontab(), Timers(), HermesJobs())
}

_changing: dict[str, threading.Lock] = {}  # By host: two changes must not read the same crontab.


class Jobs:
    def __init__(self, machine: Callable[[str], Machine]) -> None:
        self._machine = machine
        self.changed = Notice()

    def read(self, host: str, *, own: bool = False) -> Listing:
        """A scheduler that cannot be read is a problem in the listing, beside the others' jobs."""
        machine, whole = self._machine(host), Listing()
        for source in (each for each in SOURCES.values() if each.is_own == own):
            try:
                part = source.read(machine)
            except ConnectionError:
                raise
            except (OkamiError, OSError) as error:
                part = Listing(problems=[str(error)])
            whole.jobs += part.jobs
            whole.targets += part.targets
            whole.problems += [f"{_(source.title)}: {problem}" for problem in part.problems]
        return whole

    def add(self, target: Target, draft: Draft) -> str:
        """The new job's id."""
        read_schedule(SOURCES[target.source].dialect, draft.schedule)
        with self._change(target.host) as machine:
            return SOURCES[target.source].add(machine, target, draft)

    def edit(self, job: Job, draft: Draft) -> str:
        """A schedule that only its scheduler understands may stay. Returns the job's id."""
        if draft.schedule.split() != job.schedule.split():
            read_schedule(SOURCES[job.source].dialect, draft.schedule)
        with self._change(job.host, job.locked) as machine:
            return SOURCES[job.source].edit(machine, job, draft)

    def set_paused(self, job: Job, is_paused: bool) -> None:
        with self._change(job.host, job.locked) as machine:
            SOURCES[job.source].set_paused(machine, job, is_paused)

    def run_now(self, job: Job) -> None:
        """Only one of Okami's own."""
        EVENTS.run_now(self._machine(job.host), job)

    def delete(self, job: Job) -> None:
        if not job.may_delete:
            raise InvalidInputError(
                _("Okami deletes only the timers that it made. Pause this one.")
            )
        with self._change(job.host, job.locked) as machine:
            SOURCES[job.source].delete(machine, job)

    @contextmanager
    def _change(self, host: str, refusal: str = "") -> Iterator[Machine]:
        if refusal:
            raise OkamiError(refusal)
        try:
            with _changing.setdefault(host, threading.Lock()):
                yield self._machine(host)
        except OkamiError:
            raise
        except OSError as error:
            message = _("The change may not have been made: {cause}. Look at the job again.")
            raise OkamiError(message.format(cause=error)) from error
        self.changed.post()


def shared_jobs(runtime: "Runtime") -> Jobs:
    """For `runtime.service`, on the event loop."""
    kind = DemoMachine if runtime.is_demo else Machine
    owner = Owner(runtime, asyncio.get_running_loop())
    return Jobs(
        lambda host: kind(runtime.hosts.get(host), runtime.settings.value.commands_on(host), owner)
    )
