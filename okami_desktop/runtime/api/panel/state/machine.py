"""What is on the hosts: programs, skills, jobs and logs."""

import asyncio
import threading
import time
from collections import Counter
from contextlib import suppress

from okami_desktop.domain.contract import CliTool, Incident, Overview, State
from okami_desktop.domain.contract_hermes import Hermes
from okami_desktop.domain.health import Tool
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.logs import LogFilter, as_text
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.api.panel.jobs import job_item
from okami_desktop.runtime.api.panel.state.section import Build, HostSection, Section, Sources
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.cron.service import shared_jobs
from okami_desktop.runtime.files.service import files_written
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.logs.service import LEAST_PER_HOST, Logs
from okami_desktop.runtime.notices import Notice
from okami_desktop.runtime.skills.service import Skills
from okami_desktop.runtime.tools import find_tools

TOOLS_KEPT_S = 600
MOST_LOG_LINES = 200
LONGEST_LOG_LINE = 500


class _FoundTools:
    """Lists them at once, and hears their versions afterwards. That outlasts the sections."""

    def __init__(self, runtime: Runtime) -> None:
        self.heard, self._may_start = Notice(), not runtime.is_demo
        self._asked: object = None
        self._until, self._listed = 0.0, list[Tool]()
        self._started: dict[tuple[str, str, str], Tool] = {}

    def on(self, host: Host, settings: Settings) -> list[Tool]:
        asked = host, settings.commands_on(host.name), settings.runtimes
        if asked != self._asked or time.monotonic() > self._until:
            self._listed, self._asked = find_tools(host, settings, starts_them=False), asked
            self._until = time.monotonic() + TOOLS_KEPT_S
            if self._may_start:
                threading.Thread(target=self._start, args=(host, settings), daemon=True).start()
        return [self._started.get((host.name, each.id, each.path), each) for each in self._listed]

    def _start(self, host: Host, settings: Settings) -> None:
        with suppress(HostDownError, RuntimeError):  # The latter when the app is quitting.
            found = find_tools(host, settings)
            self._started |= {(host.name, each.id, each.path): each for each in found if each.path}
            self.heard.post()


class Tools(HostSection):
    name, rest_s = "tools", 0.25

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._found = runtime.service(_FoundTools)

    def writes(self) -> Sources:
        return *super().writes(), self.runtime.settings

    def drifts(self) -> Sources:
        return *super().drifts(), self.runtime.monitor.board, self.runtime.minute, self._found.heard

    def read(self, host: Host, settings: Settings) -> State:
        tools, live = self._found.on(host, settings), self.runtime.monitor.known.agents
        counts = Counter(each.session.agent for each in live if each.session.host == host.name)
        return State(
            cli_tools=tuple(
                CliTool(
                    name=tool.name,
                    command=tool.path or tool.id,
                    version=tool.version,
                    status="broken" if tool.problem else "installed" if tool.path else "missing",
                    agents=counts[tool.id] if tool.is_agent else None,
                )
                for tool in tools
            )
        )


class HostSkills(HostSection):
    name, rest_s = "skills", 1

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        parts = runtime.hosts, runtime.history, runtime.folder, runtime.settings
        self._skills = Skills(*parts, is_demo=runtime.is_demo)

    def writes(self) -> Sources:
        return *super().writes(), self.runtime.service(files_written)

    def drifts(self) -> Sources:
        return *super().drifts(), self.runtime.minute

    def read(self, host: Host, settings: Settings) -> State:
        return State(skills=tuple(sorted({s.name for s in self._skills.stock(host.name).skills})))


class HostJobs(HostSection):
    """Neither cron nor systemd tells of a change, so they are asked each minute."""

    name, rest_s = "jobs", 1

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._jobs = runtime.service(shared_jobs)

    def writes(self) -> Sources:
        return *super().writes(), self._jobs.changed

    def drifts(self) -> Sources:
        return *super().drifts(), self.runtime.minute

    def read(self, host: Host, settings: Settings) -> State:
        listing = self._jobs.read(host.name)
        jobs = tuple(map(job_item, listing.jobs))
        lines = (f"{job.raw}\n" for job in jobs if job.raw and job.status == "active")
        return State(
            overview=Overview(
                incidents=tuple(Incident("P3", p, "Okami") for p in listing.problems)
            ),
            hermes=Hermes(jobs=jobs, job_raw="".join(lines)),
        )


class LogLines(Section):
    """Of all agents on all hosts, oldest first."""

    name = "logs"

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._logs = Logs(runtime.hosts, runtime.folder, runtime.settings, LEAST_PER_HOST)
        self._is_read = asyncio.Event()
        self._logs.changed.subscribe(lambda _none: self._is_read.set())

    def drifts(self) -> Sources:
        return (self._logs.changed,)

    async def run(self) -> None:
        await self._logs.run()

    async def prepare(self) -> Build:
        await self._is_read.wait()
        return self._read

    def _read(self) -> State:
        rows = self._logs.page(LogFilter()).selection.rows[-MOST_LOG_LINES:]
        lines = (as_text(row).partition("\n")[0][:LONGEST_LOG_LINE] for row in rows)
        return State(hermes=Hermes(log_lines=tuple(lines)))
