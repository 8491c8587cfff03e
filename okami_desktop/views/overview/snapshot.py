"""The history that Overview shows, read in one go. Blocks."""

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain import periods
from okami_desktop.domain.health import SourceHealth
from okami_desktop.domain.periods import Zone, last_days_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.usage import Grouping, PlanLimit, Usage, UsageFilter, UsageReport
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.summaries import TwoDays, read_two_days

TREND_DAYS = 14
MIX_DAYS = 7
RECENT_SESSIONS = 20


class Snapshot(Struct, frozen=True):
    days: TwoDays
    trend: list[Usage]
    models: UsageReport
    limits: list[PlanLimit]
    sources: list[SourceHealth]
    recent: list[Session]


def last_days(count: int, zone: Zone) -> UsageFilter:
    return UsageFilter(*last_days_ms(count, zone))


def _sources(history: History) -> list[SourceHealth]:
    """One for each agent kind, over all hosts."""
    return [
        replace(
            alike[0],
            unreadable=sum(each.unreadable for each in alike),
            skipped_lines=sum(each.skipped_lines for each in alike),
            sessions=sum(each.sessions for each in alike),
        )
        for alike in zip(*map(history.health, history.host_names), strict=True)
    ]


def read_snapshot(history: History, zone: Zone) -> Snapshot:
    fortnight = last_days(TREND_DAYS, zone)
    daily = {row.key: row.usage for row in history.usage(fortnight, Grouping.DAY, zone).rows}
    keys = periods.period_keys(fortnight.start_ms or 0, fortnight.end_ms or 0, Grouping.DAY, zone)
    return Snapshot(
        read_two_days(history, zone, periods.now_ms()),
        [daily.get(key, Usage()) for key in keys],
        history.usage(last_days(MIX_DAYS, zone), Grouping.MODEL),
        history.plan_limits(),
        _sources(history),
        history.recent_sessions(RECENT_SESSIONS),
    )
