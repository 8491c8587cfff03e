"""A job with its schedule worked out, and the words for it."""

from typing import NamedTuple

from okami_desktop.domain import periods
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.events import MS
from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.jobs import Job, Outcome, Target
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.schedule import next_runs, read_schedule
from okami_desktop.domain.schedule_words import describe
from okami_desktop.domain.secrets import MASK
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.cron.service import SOURCES
from okami_desktop.ui import formats
from okami_desktop.ui.event_words import result_span
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span

_TIMER_SCOPES = {"user": N_("User timer"), "system": N_("System timer")}


class Forecast(NamedTuple):
    words: str
    runs: list[int]
    fault: str = ""


class Entry(NamedTuple):
    job: Job
    forecast: Forecast
    receiver: str = ""  # Of an event, in words.

    @property
    def next_ms(self) -> int:
        if event := self.job.event:
            return (event.next_ns or 1) // MS if event.is_pending else 0
        return 0 if self.job.is_paused else next(iter(self.forecast.runs), 0)


def forecast(source: str, schedule: str, zone: Zone, due_ms: int = 0) -> Forecast:
    try:
        triggers = read_schedule(SOURCES[source].dialect, schedule)
    except InvalidInputError as error:
        return Forecast(schedule, [], str(error))
    runs = next_runs(triggers, zone, periods.now_ms(), due_ms)
    return Forecast(describe(triggers, formats.clock, formats.day), runs)


def plain(text: str) -> str:
    """A mask needs its name only while it is edited."""
    return TOKEN.sub(MASK, text)


def kind_words(item: Job | Target) -> str:
    if item.source == "timer":
        return _(_TIMER_SCOPES[item.scope])
    return " · ".join(filter(None, [_(SOURCES[item.source].title), item.scope]))


def run_words(at_ms: int, zone: Zone) -> str:
    at = periods.local(at_ms, zone)
    return f"{formats.day(at, weekday=True)} · {formats.clock(at, seconds=bool(at.second))}"


def wait_words(at_ms: int) -> str:
    if at_ms - periods.now_ms() < periods.MINUTE_MS:
        return _("within a minute")
    return _("in {time}").format(time=formats.duration(at_ms - periods.now_ms()))


def zone_words(zone: Zone) -> str:
    name = (
        getattr(zone, "key", "") or periods.local(periods.now_ms(), zone).astimezone(zone).tzname()
    )
    return str(name)


def state_span(entry: Entry) -> Span:
    event = entry.job.event
    if event and event.hold:
        return Span(_("Held"), "warning", "small", "hourglass")
    if event and event.last and not event.failure and (event.last.is_open or not event.next_ns):
        return result_span(event.last)
    if entry.job.is_paused:
        return Span(_("Paused"), "mute", "small", "circle-pause")
    if entry.job.warning or entry.forecast.fault:
        return Span(_("May not run"), "warning", "small", "triangle-alert")
    return Span(wait_words(entry.next_ms) if entry.next_ms else "", "soft", "small")


def entry_row(entry: Entry, *, names_host: bool, is_stale: bool) -> Row:
    job = entry.job
    title = Span(plain(job.title), "mute" if job.is_paused else "text", "strong")
    failed = Span(_("Failed"), "danger", "small", "circle-alert")
    state = Span(_("Host down"), "danger", "small") if is_stale else state_span(entry)
    where = f"{host_label(job.host)} · " * names_host + kind_words(job)
    where = f"→ {entry.receiver[:40]}" if job.event else where
    return Row(
        [
            Line([title], [failed] * (job.outcome is Outcome.FAILED) + [state]),
            Line([Span(entry.forecast.words, "soft", "small")], [Span(where, "mute", "small")]),
        ],
        SOURCES[job.source].icon,
    )
