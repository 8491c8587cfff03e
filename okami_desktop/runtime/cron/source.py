"""What a scheduler has to offer, and the machine that it works on. Everything here blocks."""

from abc import ABC, abstractmethod
from asyncio import AbstractEventLoop
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import cache, cached_property
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.jobs import Draft, Job, Listing, Target
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.schedule import Dialect
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host, Output
from okami_desktop.runtime.tools import locate

if TYPE_CHECKING:
    from okami_desktop.runtime.core import Runtime

TIMEOUT_S = 30
LOCAL_TIME = "/etc/localtime"


class Owner(NamedTuple):
    """Where Okami's own events are."""

    runtime: "Runtime"
    loop: AbstractEventLoop


class Machine:
    """A host for the length of one reading or change, so that nothing is asked of it twice."""

    def __init__(self, host: Host, chosen: Mapping[str, str], owner: Owner | None = None) -> None:
        self.host, self._chosen, self.owner = host, chosen, owner
        self._programs: dict[str, str | None] = {}

    @cached_property
    def zone(self) -> Zone:
        """The system's, which its schedulers follow whatever the user's TZ says."""
        if self.host.separator != "/":
            return None
        try:
            rules = self.host.read(LOCAL_TIME)
        except FileNotFoundError:
            return UTC
        return _zone(rules, self.host.real_path(LOCAL_TIME).partition("zoneinfo/")[2])

    @cached_property
    def is_root(self) -> bool:
        return self.run("id", ["-u"]).text.strip() == "0"

    def find(self, program: str) -> str | None:
        if program not in self._programs:
            self._programs[program] = locate(self.host, self._chosen, program, (program,))
        return self._programs[program]

    def run(
        self, program: str, arguments: Sequence[str], input_file: str = "", **environ: str
    ) -> Output:
        if not (path := self.find(program)):
            raise OkamiError(_("{program} is not installed on this host.").format(program=program))
        redirect = ["/bin/sh", "-c", 'exec "$@" < "$0"', input_file] if input_file else []
        return self.host.run([*redirect, path, *arguments], TIMEOUT_S, environ=environ)


@cache
def _zone(rules: bytes, name: str) -> ZoneInfo:
    return ZoneInfo.from_file(BytesIO(rules), name)


def failure(program: str, output: Output) -> OkamiError:
    cause = one_line(mask(output.errors.strip() or output.text), 300)
    cause = cause or _("exit status {code}").format(code=output.code)
    return OkamiError(_("{program} failed: {cause}").format(program=program, cause=cause))


class Source(ABC):
    """A change is made to what is there now, and refused if the job is no longer as it was read."""

    id: str
    title: str
    icon: str
    dialect: Dialect
    presets: Sequence[str]
    syntax: str  # A reminder of how its schedules are written.
    caution: str = ""  # What to know before adding a job.
    has_names = True
    takes_prompt = False
    edits_command = True
    is_own = False  # Okami runs its jobs, and knows of each change without asking a host.

    @abstractmethod
    def read(self, machine: Machine) -> Listing:
        """Empty where the scheduler is not installed."""

    @abstractmethod
    def add(self, machine: Machine, target: Target, draft: Draft) -> str:
        """The new job's id."""

    @abstractmethod
    def edit(self, machine: Machine, job: Job, draft: Draft) -> str:
        """The job's id from now on."""

    @abstractmethod
    def set_paused(self, machine: Machine, job: Job, is_paused: bool) -> None: ...

    @abstractmethod
    def delete(self, machine: Machine, job: Job) -> None: ...
