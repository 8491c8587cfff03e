"""Crontab lines and timers as the panel names them, over the jobs of the Cron view. Blocks."""

from okami_desktop.domain import contract_hermes, crontab
from okami_desktop.domain.crontab import Entry
from okami_desktop.domain.errors import InvalidInputError, NotFoundError, OkamiError
from okami_desktop.domain.jobs import Draft, Job, masked
from okami_desktop.domain.schedule import timer_settings
from okami_desktop.domain.secrets import mask
from okami_desktop.runtime.api.routing import naming
from okami_desktop.runtime.cron.crontab import Crontab
from okami_desktop.runtime.cron.service import Jobs
from okami_desktop.runtime.cron.timers import Timers

_FIELDS = "minute", "hour", "day_of_month", "month", "day_of_week"


def job_item(job: Job) -> contract_hermes.Job:
    is_line, is_timer = job.source == Crontab.id, job.source == Timers.id
    parts = job.schedule.split()
    return contract_hermes.Job(
        id=job.id,
        source="systemd" if is_timer else job.source,
        schedule=job.schedule,
        command=job.command,
        raw=f"{job.schedule} {job.command}" if is_line else "",
        status="paused" if job.is_paused else "active",
        unit=job.id * is_timer,
        **(dict(zip(_FIELDS, parts, strict=True)) if is_line and len(parts) == 5 else {}),
    )


def save_line(jobs: Jobs, host: str, original: str, line: str) -> str:
    """What was done. A job whose line is put behind # is paused."""
    is_paused = line.lstrip().startswith("#")
    new, old = _entry(line.lstrip().lstrip("#")), _entry(original)
    listing = jobs.read(host)
    target = next((each for each in listing.targets if each.source == Crontab.id), None)
    if target is None:
        raise OkamiError(" ".join(listing.problems) or "crontab is not installed on this host.")
    lines = [job for job in listing.jobs if job.source == Crontab.id]
    job = _job_of(old, lines) or _job_of(new, lines)
    if new is None or (is_paused and job is None):
        message = "`line` is not a job: give a schedule, then a command."
        raise InvalidInputError(message, code="INVALID_LINE")
    with naming("line"):
        if job is None:
            jobs.add(target, Draft(new.schedule, new.command))
            return "Added."
        command = job.command if _is_same_command(new.command, job) else new.command
        job_id = jobs.edit(job, Draft(new.schedule, command))
    if is_paused != job.is_paused:
        edited = (each for each in jobs.read(host).jobs if each.key == target.key_of(job_id))
        jobs.set_paused(next(edited, job), is_paused)
    return "Paused." if is_paused else "Saved."


def save_timer(jobs: Jobs, host: str, unit: str, on_calendar: str, scope: str | None) -> str:
    """Its schedule from now on. Triggers that are no calendar times stay."""
    listing = jobs.read(host)
    named = [
        job
        for job in listing.jobs
        if (job.source, job.id) == (Timers.id, unit) and scope in (None, job.scope)
    ]
    if not named:
        message = " ".join([f"`unit`: there is no timer called {unit}.", *listing.problems])
        raise NotFoundError(message, code="TIMER_NOT_FOUND")
    job = min(named, key=lambda each: bool(each.locked))
    kept = [each for each in timer_settings(job.schedule) if not each.startswith("OnCalendar=")]
    with naming("onCalendar"):
        jobs.edit(job, Draft(schedule := "; ".join([on_calendar.strip(), *kept]), ""))
    return schedule


def _entry(line: str) -> Entry | None:
    return next(iter(crontab.entries(line.strip())), None)


def _job_of(entry: Entry | None, jobs: list[Job]) -> Job | None:
    alike = (job for job in jobs if entry and job.schedule.lower() == entry.schedule.lower())
    found = [job for job in alike if entry and _is_same_command(entry.command, job)]
    if len({job.command for job in found}) > 1:
        message = "`original` fits several lines that differ only in a secret. Send it unmasked."
        raise InvalidInputError(message, code="INVALID_ORIGINAL")
    return min(found, key=lambda job: job.is_paused, default=None)


def _is_same_command(sent: str, job: Job) -> bool:
    """As the crontab has it, or as one of our replies showed it."""
    return sent in (job.command, mask(job.command)) or masked(sent) == job.command
