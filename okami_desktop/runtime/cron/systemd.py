"""Talks to one systemd, the user's or the system's, through systemctl."""

import re
import shlex
from collections.abc import Sequence

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.cron.source import Machine, failure

USER, SYSTEM = "user", "system"
Unit = dict[str, str]  # A property that is repeated has its values on several lines.
_TIMER = (
    "Id,Description,LoadState,ActiveState,UnitFileState,FragmentPath,Unit,TimersCalendar,"
    "TimersMonotonic,LastTriggerUSec,RandomizedDelayUSec"
)
_SERVICE = "Id,ExecStart,Result,ExecMainStatus,ExecMainExitTimestamp"


class NotBootedError(OkamiError):
    """systemctl is installed but systemd does not run, as in a container."""


class Systemd:
    def __init__(self, machine: Machine, scope: str) -> None:
        self._machine, self._scope = machine, scope

    def run(self, *arguments: str) -> str:
        options = [f"--{self._scope}", "--no-pager", "--no-ask-password"]
        output = self._machine.run("systemctl", [*options, *arguments], LC_ALL="C", TZ="UTC")
        if "not been booted with systemd" in output.errors:
            raise NotBootedError(_("systemd does not run on this host."))
        found_none = arguments[0] == "list-unit-files" and not output.everything
        if output.code and not found_none:
            raise failure("systemctl", output)
        return output.text

    def all_timers(self) -> list[Unit]:
        """A pattern finds only those in memory, which a paused one is not."""
        files = self.run("list-unit-files", "--type=timer", "--no-legend", "--full")
        return self.timers(["*.timer", *re.findall(r"(?m)^(\S*[^@\s]\.timer)\s", files)])

    def timers(self, names: Sequence[str]) -> list[Unit]:
        units = self._show(_TIMER, names).values()
        return [unit for unit in units if unit.get("LoadState") == "loaded"]

    def services(self, timers: Sequence[Unit]) -> dict[str, Unit]:
        names = [timer["Unit"] for timer in timers if timer.get("Unit")]
        return self._show(_SERVICE, names) if names else {}

    def folder(self) -> str:
        """Where its administrator's units go: /etc/systemd/system, or ~/.config/systemd/user."""
        for path in shlex.split(self.run("show", "--property=UnitPath", "--value")):
            if path.endswith(f"/{self._scope}.control"):
                return path.removesuffix(".control")
        raise OkamiError(_("systemd does not say where its units are kept."))

    def _show(self, properties: str, names: Sequence[str]) -> dict[str, Unit]:
        units = {}
        for block in self.run("show", f"--property={properties}", "--", *names).split("\n\n"):
            unit: Unit = {}
            for line in block.split("\n"):
                name, _equals, value = line.partition("=")
                unit[name] = f"{unit[name]}\n{value}" if name in unit else value
            if "Id" in unit:
                units[unit["Id"]] = unit
        return units


def schedule_of(timer: Unit) -> str:
    """As it is set, which says more than the next date does."""
    settings = timer.get("TimersCalendar", "") + timer.get("TimersMonotonic", "")
    return "; ".join(
        value if name == "OnCalendar" else f"{name.replace('USec', 'Sec')}={value}"
        for name, value in re.findall(r"\{ (On\w+)=(.*?) ;", settings)
    )


def quoted(command: str) -> str:
    """One argument of ExecStart, in which systemd replaces nothing."""
    for character, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        command = command.replace(character, escaped)
    return f'"{command}"'
