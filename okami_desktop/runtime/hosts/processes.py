"""The processes of this machine."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Process
from okami_desktop.runtime.hosts.children import is_ours
from okami_desktop.runtime.hosts.programs import program_name

SETTLED_AFTER_S = 5  # A younger process may still turn into another program.


class ProcessTable:
    def __init__(self) -> None:
        self._programs: dict[int, str] = {}

    def get(self, pid: int) -> Process | None:
        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            found = process.as_dict(["cmdline", "cwd"])
            started_ms = round(process.create_time() * 1000)
        except (psutil.Error, ValueError, OverflowError):
            return None
        argv, cwd = found["cmdline"] or [], found["cwd"] or ""
        return Process(pid, argv, cwd, started_ms, system.start_ticks(pid))

    def named(self, program: str, home: str) -> list[Process]:
        known, self._programs = self._programs, {}
        matches: dict[int, int] = {}
        for pid in psutil.pids():
            with suppress(psutil.Error):
                name, settled = (known[pid], True) if pid in known else _program(pid)
                if settled:
                    self._programs[pid] = name
                if name == program:
                    matches[pid] = psutil.Process(pid).ppid()
        # A launcher and the binary that it starts are one agent. Another user's has no cwd for us.
        found = (self.get(pid) for pid, parent in matches.items() if parent not in matches)
        # Nothing has to be guessed about those that our own tasks drive.
        others = (p for p in found if p and p.cwd and not is_ours(p.pid, p.started_ms))
        return [p for p in others if _lives_in(p.pid, home)]

    def children(self, pid: int) -> list[Process]:
        with suppress(psutil.Error):
            return [found for c in psutil.Process(pid).children() if (found := self.get(c.pid))]
        return []

    def working_where(self, matches: Callable[[str], bool]) -> list[Process]:
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error):
                if matches(psutil.Process(pid).cwd()) and (process := self.get(pid)):
                    found.append(process)
        return found


def _lives_in(pid: int, home: str) -> bool:
    with suppress(psutil.Error, OSError):
        own = psutil.Process(pid).environ().get("USERPROFILE" if system.WINDOWS else "HOME")
        return os.path.realpath(own or home) == os.path.realpath(home)
    return True


def _program(pid: int) -> tuple[str, bool]:
    process = psutil.Process(pid)
    name = program_name(process.name(), process.cmdline)
    return name, time.time() - process.create_time() > SETTLED_AFTER_S
