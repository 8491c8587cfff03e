"""Hermes' own jobs: read from its files, and changed through its CLI."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.jobs import (
    Draft,
    Job,
    JobChangedError,
    Listing,
    Outcome,
    Target,
    masked,
    with_secrets,
)
from okami_desktop.domain.periods import Zone, find_zone, now_ms, to_ms
from okami_desktop.domain.schedule import Dialect, Once, read_schedule
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents.hermes.homes import profiles
from okami_desktop.runtime.cron.source import Machine, Source, failure

HEARTBEAT_STALE_MS = 200_000  # Hermes' own limit: its scheduler beats once a minute.
_ZONE = re.compile(r"""(?m)^timezone: *["']?([\w/+-]+)""")


class _Schedule(Struct):
    expr: str | None = None
    minutes: int | None = None
    run_at: str | None = None

    @property
    def text(self) -> str:
        return f"every {self.minutes}m" if self.minutes else self.expr or self.run_at or ""


class _Repeat(Struct):
    times: int | None = None
    completed: int = 0


class _Record(Struct):
    id: str
    schedule: _Schedule
    name: str | None = None
    prompt: str | None = None
    script: str | None = None
    enabled: bool = True
    repeat: _Repeat | None = None
    next_run_at: str | None = None
    last_run_at: str | None = None
    last_status: str | None = None
    last_error: str | None = None


class _File(Struct):
    jobs: list[msgspec.Raw] = []


class HermesJobs(Source):
    id, title, icon, dialect = "hermes", "Hermes", "bot", Dialect.HERMES
    presets = ("0 9 * * *", "30 8 * * 1-5", "0 9 * * 1", "0 9 1 * *", "every 6h", "30m")
    syntax = N_("Minute, hour, day, month, weekday; or “every 6h”; or “30m” to run once")
    caution = N_("Hermes runs its jobs only while its gateway runs. Each run costs tokens.")
    takes_prompt = True

    def read(self, machine: Machine) -> Listing:
        listing = Listing()
        for profile, folder in profiles(machine.host).items():
            zone = _zone(machine, folder)
            if machine.host.is_folder(folder):
                listing.targets.append(Target(machine.host.name, self.id, profile, zone))
            records = _records(machine, folder, listing.problems.append)
            is_idle = bool(records) and not _is_ticking(machine, folder)
            listing.jobs += [self._job(machine, profile, zone, each, is_idle) for each in records]
        return listing

    def add(self, machine: Machine, target: Target, draft: Draft) -> str:
        if not draft.command.strip():
            raise InvalidInputError(_("Write what Hermes should do."))
        known = _by_id(machine, target.scope).keys()
        named = [f"--name={draft.name.strip()}"] if draft.name.strip() else []
        prompt = with_secrets(draft.command, "").strip()
        arguments = ["create", *named, "--", " ".join(draft.schedule.split()), prompt]
        now = _change(machine, target.scope, arguments, lambda now: bool(now.keys() - known))
        return [job_id for job_id in now if job_id not in known][-1]

    def edit(self, machine: Machine, job: Job, draft: Draft) -> str:
        old, options = _unchanged(machine, job), {}
        if draft.name.strip() not in ("", job.name):
            options["name"] = with_secrets(draft.name, old.name or "").strip()
        if draft.command != job.command:
            options["prompt"] = with_secrets(draft.command, old.prompt or "").strip()
            if not options["prompt"]:
                raise InvalidInputError(_("Write what Hermes should do."))
        if draft.schedule.split() != job.schedule.split():
            options["schedule"] = " ".join(draft.schedule.split())

        def is_done(now: dict[str, _Record]) -> bool:
            return job.id in now and all(
                _means(now[job.id].schedule, value)
                if name == "schedule"
                else getattr(now[job.id], name) == value
                for name, value in options.items()
            )

        if options:
            flags = [f"--{name}={value}" for name, value in options.items()]
            _change(machine, job.scope, ["edit", *flags, "--", job.id], is_done)
        return job.id

    def set_paused(self, machine: Machine, job: Job, is_paused: bool) -> None:
        _unchanged(machine, job)
        _change(
            machine,
            job.scope,
            ["pause" if is_paused else "resume", "--", job.id],
            lambda now: job.id in now and now[job.id].enabled != is_paused,
        )

    def delete(self, machine: Machine, job: Job) -> None:
        _unchanged(machine, job)
        _change(machine, job.scope, ["remove", "--", job.id], lambda now: job.id not in now)

    def _job(
        self, machine: Machine, profile: str, zone: Zone, record: _Record, is_idle: bool
    ) -> Job:
        notes, outcomes = [_(self.caution)], {None: Outcome.UNKNOWN, "ok": Outcome.OK}
        if record.script:
            notes.append(_("Script: {path}").format(path=mask(record.script)))
        if record.repeat and record.repeat.times:
            words = _("Runs made: {count} of {limit}.")
            notes.append(words.format(count=record.repeat.completed, limit=record.repeat.times))
        idle = _("No gateway seems to run for this profile. Start one, or this job will not run.")
        return Job(
            host=machine.host.name,
            source=self.id,
            scope=profile,
            id=record.id,
            name=masked(record.name or ""),
            command=masked(record.prompt or ""),
            schedule=record.schedule.text,
            zone=zone,
            is_paused=not record.enabled,
            due_ms=_moment_ms(record.next_run_at),
            last_ms=_moment_ms(record.last_run_at),
            outcome=outcomes.get(record.last_status, Outcome.FAILED),
            failure=mask(record.last_error or ""),
            notes=tuple(notes),
            warning=idle * (is_idle and record.enabled),
        )


def _text(machine: Machine, *path: str) -> str:
    try:
        return machine.host.read(machine.host.join(*path)).decode("utf-8-sig", "replace")
    except FileNotFoundError:
        return ""


def _zone(machine: Machine, folder: str) -> Zone:
    configured = _ZONE.findall(_text(machine, folder, "config.yaml"))
    with suppress(InvalidInputError):  # Hermes too falls back on the host's.
        name = machine.host.environ.get("HERMES_TIMEZONE") or "".join(configured[-1:])
        return find_zone(name) or machine.zone
    return machine.zone


def _is_ticking(machine: Machine, folder: str) -> bool:
    beat = machine.host.stat(machine.host.join(folder, "cron", "ticker_heartbeat"))
    return beat is not None and now_ms() - beat.mtime_ns // 1_000_000 < HEARTBEAT_STALE_MS


def _records(machine: Machine, folder: str, report: Callable[[str], object]) -> list[_Record]:
    path, records = machine.host.join(folder, "cron", "jobs.json"), []
    message = _("Cannot read {path}: {cause}.")
    try:
        raws = msgspec.json.decode(_text(machine, path).strip() or "{}", type=_File).jobs
    except (msgspec.DecodeError, PermissionError) as error:
        report(message.format(path=path, cause=error))
        return []
    for raw in raws:
        try:
            records.append(msgspec.json.decode(raw, type=_Record, strict=False))
        except msgspec.DecodeError as error:
            report(message.format(path=path, cause=error))
    return records


def _by_id(machine: Machine, profile: str) -> dict[str, _Record]:
    if (folder := profiles(machine.host).get(profile)) is None:
        raise OkamiError(_("Hermes has no profile named {name}.").format(name=profile))
    return {record.id: record for record in _records(machine, folder, lambda _problem: None)}


def _moment_ms(text: str | None) -> int:
    with suppress(ValueError):
        return to_ms(datetime.fromisoformat(text or ""))
    return 0


def _means(stored: _Schedule, text: str) -> bool:
    """Hermes turns “30m” into a date, and “every 6h” into minutes."""
    wanted = read_schedule(Dialect.HERMES, text)
    if isinstance(wanted[0], Once):
        return bool(stored.run_at)
    return read_schedule(Dialect.HERMES, stored.text) == wanted


def _unchanged(machine: Machine, job: Job) -> _Record:
    record = _by_id(machine, job.scope).get(job.id)
    if not record or (record.schedule.text, masked(record.prompt or "")) != (
        job.schedule,
        job.command,
    ):
        raise JobChangedError
    return record


def _change(
    machine: Machine,
    profile: str,
    arguments: list[str],
    is_done: Callable[[dict[str, _Record]], bool],
) -> dict[str, _Record]:
    """Hermes exits with 0 when it fails too, so its file tells whether it worked."""
    output = machine.run("hermes", ["-p", profile, "cron", *arguments], NO_COLOR="1")
    now = _by_id(machine, profile)
    if output.code or "Failed to" in output.text[:20] or not is_done(now):
        raise failure("Hermes", output)
    return now
