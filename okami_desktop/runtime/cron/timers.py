"""systemd's timers. A schedule is changed by a drop-in, so the unit's own file stays as it is."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.jobs import (
    Draft,
    Job,
    JobChangedError,
    Listing,
    Outcome,
    Target,
    require_one_line,
    with_secrets,
)
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.schedule import Dialect, read_schedule, timer_settings
from okami_desktop.domain.search import fold
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.cron.source import Machine, Source
from okami_desktop.runtime.cron.systemd import (
    SYSTEM,
    USER,
    NotBootedError,
    Systemd,
    Unit,
    quoted,
    schedule_of,
)
from okami_desktop.runtime.files.safe_edit import SafeEdit

DROP_IN = "zz-okami.conf"  # The last by name has the last word.
OWN_PREFIX = "okami-job-"


class Timers(Source):
    id, title, icon, dialect = "timer", N_("Timer"), "hourglass", Dialect.TIMER
    presets = (
        *("*-*-* 09:00", "Mon..Fri *-*-* 08:30", "Mon *-*-* 09:00", "*-*-01 09:00"),
        *("hourly", "*:0/15", "OnBootSec=5min; OnUnitActiveSec=6h"),
    )
    syntax = N_("Weekdays, year-month-day, hour:minute. Put ; between several")
    caution = N_("A user's timers run while that user is logged in, unless lingering is on.")
    edits_command = False

    def read(self, machine: Machine) -> Listing:
        listing = Listing()
        for scope in (SYSTEM, USER) if machine.find("systemctl") else ():
            systemd = Systemd(machine, scope)
            try:
                timers = systemd.all_timers()
                services = systemd.services(timers)
            except NotBootedError:
                break
            except OkamiError as error:
                if isinstance(error, ConnectionError):
                    raise
                listing.problems.append(f"{scope}: {error}")
                continue
            listing.jobs += [
                self._job(machine, scope, timer, services.get(timer.get("Unit", ""), {}))
                for timer in timers
            ]
            if scope == USER or machine.is_root:
                listing.targets.insert(0, Target(machine.host.name, self.id, scope, machine.zone))
        return listing

    def add(self, machine: Machine, target: Target, draft: Draft) -> str:
        name, command = draft.name.strip(), with_secrets(draft.command, "").strip()
        require_one_line(name + command)
        if not name or not command:
            raise InvalidInputError(_("A timer needs a name and a command."))
        systemd, host = Systemd(machine, target.scope), machine.host
        stem = OWN_PREFIX + ("-".join(re.findall("[a-z0-9]+", fold(name)))[:60] or "timer")
        folder = systemd.folder()
        taken = {each.partition(".")[0] for each in host.names(folder)}
        stem = next(each for n in range(1, len(taken) + 2) if (each := _nth(stem, n)) not in taken)
        description = name.replace("%", "%%").rstrip("\\")  # A final one would join two lines.
        heading = f"[Unit]\nDescription={description}\n\n"
        files = {
            "service": f"[Service]\nType=oneshot\nExecStart=/bin/sh -c {quoted(command)}\n",
            "timer": f"[Timer]\n{_settings(draft)}\n[Install]\nWantedBy=timers.target\n",
        }
        for kind, text in files.items():
            host.write(host.join(folder, f"{stem}.{kind}"), (heading + text).encode())
        try:
            systemd.run("daemon-reload")
            _switch(systemd, f"{stem}.timer", is_paused=False)
        except OkamiError:
            with suppress(OkamiError):
                systemd.run("disable", "--now", "--", f"{stem}.timer")
            _remove(machine, systemd, stem)
            raise
        return f"{stem}.timer"

    def edit(self, machine: Machine, job: Job, draft: Draft) -> str:
        systemd = _unchanged(machine, job)
        if timer_settings(draft.schedule) == timer_settings(job.schedule):
            return job.id
        file = SafeEdit(machine.host, machine.host.join(systemd.folder(), f"{job.id}.d", DROP_IN))
        before = file.text
        file.save(f"[Timer]\nOnCalendar=\n{_settings(draft)}")  # The empty one clears every kind.
        try:
            systemd.run("daemon-reload")
            if [_meaning(schedule_of(each)) for each in systemd.timers([job.id])] != [
                _meaning(draft.schedule)
            ]:
                raise OkamiError(_("systemd did not take this schedule, so the old one stays."))
        except OkamiError:
            file.save(before, backs_up=False)
            systemd.run("daemon-reload")
            raise
        systemd.run("try-restart", "--", job.id)
        return job.id

    def set_paused(self, machine: Machine, job: Job, is_paused: bool) -> None:
        _switch(_unchanged(machine, job), job.id, is_paused=is_paused)

    def delete(self, machine: Machine, job: Job) -> None:
        systemd = _unchanged(machine, job)
        _switch(systemd, job.id, is_paused=True)
        _remove(machine, systemd, job.id.removesuffix(".timer"))

    def _job(self, machine: Machine, scope: str, timer: Unit, service: Unit) -> Job:
        state, is_paused = timer.get("UnitFileState"), timer.get("ActiveState") != "active"
        locked, notes = "", [timer["Id"]]
        if scope == SYSTEM and not machine.is_root:
            locked = _("Only root can change a system timer. Use sudo systemctl in a terminal.")
        elif state in ("transient", "generated") or str(state).startswith("linked"):
            locked = _("This timer is kept by another program. Change it there.")
        if state == "static" or (state == "enabled" and is_paused):
            notes.append(_("A pause of this timer may end when the computer restarts."))
        if (delay := timer.get("RandomizedDelayUSec", "0")) != "0":
            notes.append(_("Each run is put off by up to {length}.").format(length=delay))
        outcome, cause = Outcome.UNKNOWN, ""
        if (result := service.get("Result", "success")) != "success":
            outcome, cause = Outcome.FAILED, result
            if result == "exit-code":
                cause = _("exit status {code}").format(code=service.get("ExecMainStatus"))
        elif _moment_ms(service.get("ExecMainExitTimestamp", "")):  # Or it has not run since boot.
            outcome = Outcome.OK
        commands = re.findall(r"argv\[\]=(.*?) ; ignore_errors=", service.get("ExecStart", ""))
        return Job(
            host=machine.host.name,
            source=self.id,
            scope=scope,
            id=timer["Id"],
            name=mask(timer.get("Description") or timer["Id"]),
            command=mask("\n".join(commands) or timer.get("Unit", "")),
            schedule=schedule_of(timer),
            zone=machine.zone,
            is_paused=is_paused,
            last_ms=_moment_ms(timer.get("LastTriggerUSec", "")),
            outcome=outcome,
            failure=cause,
            notes=tuple(notes),
            locked=locked,
            may_delete=timer["Id"].startswith(OWN_PREFIX),
        )


def _nth(stem: str, number: int) -> str:
    return f"{stem}-{number}" if number > 1 else stem


def _settings(draft: Draft) -> str:
    return "".join(f"{setting}\n" for setting in timer_settings(draft.schedule))


def _meaning(schedule: str) -> Counter[object]:
    """systemd spells a schedule in its own way, and in its own order."""
    return Counter(read_schedule(Dialect.TIMER, schedule))


def _moment_ms(text: str) -> int:
    found = re.search(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC", text)
    return to_ms(datetime.fromisoformat(found[1])) if found else 0


def _unchanged(machine: Machine, job: Job) -> Systemd:
    systemd = Systemd(machine, job.scope)
    if [schedule_of(timer) for timer in systemd.timers([job.id])] != [job.schedule]:
        raise JobChangedError
    return systemd


def _switch(systemd: Systemd, name: str, *, is_paused: bool) -> None:
    systemd.run("disable" if is_paused else "enable", "--now", "--", name)
    if [timer["ActiveState"] != "active" for timer in systemd.timers([name])] != [is_paused]:
        message = _("systemd did not switch {name}. systemctl status says why.")
        raise OkamiError(message.format(name=name))


def _remove(machine: Machine, systemd: Systemd, stem: str) -> None:
    host, folder = machine.host, systemd.folder()
    for name in (f"{stem}.timer", f"{stem}.service", f"{stem}.timer.d/{DROP_IN}"):
        SafeEdit(host, host.join(folder, name)).save(None)
    systemd.run("daemon-reload")
