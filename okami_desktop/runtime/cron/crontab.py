"""The user's crontab, read and installed by the crontab program."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from okami_desktop.domain import crontab
from okami_desktop.domain.crontab import Entry
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.jobs import (
    SALT,
    Draft,
    Job,
    JobChangedError,
    Listing,
    Target,
    masked,
    with_secrets,
)
from okami_desktop.domain.periods import find_zone
from okami_desktop.domain.schedule import Dialect
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.cron.source import Machine, Source, failure
from okami_desktop.runtime.hosts.base import Host

BACKUPS_KEPT = 20
_CODEC = "utf-8", "surrogateescape"
# Vixie cron and its heirs; BusyBox.
_HAS_NONE = re.compile(r"no crontab for|can't open '[^'/]+': No such file")


class Crontab(Source):
    id, title, icon, dialect = "crontab", N_("Crontab"), "terminal", Dialect.CRON
    presets = (
        *("0 9 * * *", "30 8 * * 1-5", "0 9 * * 1", "0 9 1 * *"),
        *("0 * * * *", "*/15 * * * *", "@reboot"),
    )
    syntax = N_("Minute, hour, day, month, weekday")
    has_names = False

    def read(self, machine: Machine) -> Listing:
        if not machine.find("crontab"):
            return Listing()
        text = _load(machine)
        jobs = [self._job(machine, *each) for each in _by_id(text).items()]
        unread = _("Line {line} is not a job, a setting or a comment. Mend it with crontab -e.")
        problems = [unread.format(line=line) for line in crontab.unread_lines(text)]
        zone = machine.zone
        with suppress(InvalidInputError):
            zone = find_zone(crontab.last_zone(text)) or zone
        return Listing(jobs, [Target(machine.host.name, self.id, "", zone)], problems)

    def add(self, machine: Machine, target: Target, draft: Draft) -> str:
        text = _load(machine)
        new = crontab.added(text, draft.schedule, with_secrets(draft.command, ""))
        _install(machine, text, new)
        return list(_by_id(new))[-1]

    def edit(self, machine: Machine, job: Job, draft: Draft) -> str:
        text, entry = _find(machine, job)
        is_same = draft.command == job.command
        command = entry.command if is_same else with_secrets(draft.command, entry.command)
        new = crontab.edited(text, entry, draft.schedule, command)
        _install(machine, text, new)
        return next(key for key, each in _by_id(new).items() if each.line == entry.line)

    def set_paused(self, machine: Machine, job: Job, is_paused: bool) -> None:
        text, entry = _find(machine, job)
        _install(machine, text, crontab.paused(text, entry, is_paused))

    def delete(self, machine: Machine, job: Job) -> None:
        text, entry = _find(machine, job)
        _install(machine, text, crontab.removed(text, entry))

    def _job(self, machine: Machine, job_id: str, entry: Entry) -> Job:
        zone, notes, warning = machine.zone, [], ""
        if entry.zone:
            notes.append(
                _(
                    "CRON_TZ sets this time zone. Debian's and BusyBox's cron ignore it, and use "
                    "the host's."
                )
            )
            try:
                zone = find_zone(entry.zone)
            except InvalidInputError as error:
                warning = str(error)
        if crontab.is_cut_short(entry.command):
            warning = _("Cron ends a command at %. Write \\% for a percent sign.")
        elif crontab.has_input(entry.command):
            notes.append(_("Cron ends the command at the first %, and gives it the rest as input."))
        if entry.has_carriage_return:
            warning = _("The line has a Windows line end, which cron takes as part of the command.")
        return Job(
            host=machine.host.name,
            source=self.id,
            id=job_id,
            name=_shown(entry.comment),
            command=_shown(entry.command),
            schedule=_shown(entry.schedule),
            zone=zone,
            is_paused=entry.is_paused,
            notes=tuple(notes),
            warning=warning,
        )


def backup_folder(host: Host) -> str:
    """On the host itself, as a crontab may hold secrets."""
    return host.join(host.setting("XDG_STATE_HOME", ".local", "state"), "okami", "crontab")


def _shown(text: str) -> str:
    return masked(text.encode(*_CODEC).decode(errors="replace"))


def _by_id(text: str) -> dict[str, Entry]:
    """An id outlasts a pause and changes to other lines."""
    found, seen = {}, Counter[str]()
    for entry in crontab.entries(text):
        content = f"{entry.zone}\n{entry.schedule}\n{entry.command}".encode(*_CODEC)
        digest = hashlib.blake2s(content, key=SALT.encode(), digest_size=8).hexdigest()
        seen[digest] += 1
        found[f"{digest}-{seen[digest]}"] = entry
    return found


def _find(machine: Machine, job: Job) -> tuple[str, Entry]:
    text = _load(machine)
    entry = _by_id(text).get(job.id)
    # Equal lines are numbered, so one takes another's id when that goes. Its name gives it away.
    if entry is None or (entry.is_paused, _shown(entry.comment)) != (job.is_paused, job.name):
        raise JobChangedError
    return text, entry


def _load(machine: Machine) -> str:
    output = machine.run("crontab", ["-l"], LC_ALL="C")
    if output.code and (output.data or not _HAS_NONE.search(output.errors)):
        raise failure("crontab", output)
    return output.data.decode(*_CODEC)


def _install(machine: Machine, old: str, new: str) -> None:
    if new == old:
        return
    host, folder = machine.host, backup_folder(machine.host)
    if old:
        host.write(host.join(folder, f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"), old.encode(*_CODEC))
    if _load(machine) != old:
        raise OkamiError(_("The crontab changed meanwhile, so it was left alone. Try again."))
    # From a file, as a pipe that is cut would install half a crontab. Its name is not passed,
    # as some crontab programs silently cut a path at 100 characters.
    draft = host.join(folder, "new")
    host.write(draft, new.encode(*_CODEC))
    output = machine.run("crontab", ["-"], input_file=draft)
    host.remove(draft)
    if output.code:
        raise failure("crontab", output)
    if _by_id(_load(machine)).keys() != _by_id(new).keys():
        message = _("The crontab is not as it was saved. Earlier ones are in {folder}.")
        raise OkamiError(message.format(folder=folder))
    for stale in sorted(host.names(folder))[:-BACKUPS_KEPT]:
        host.remove(host.join(folder, stale))
