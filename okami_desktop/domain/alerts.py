"""When to interrupt the user, and with what words."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from okami_desktop.domain.settings import Notifications
from okami_desktop.domain.status import Attention, Need
from okami_desktop.domain.usage import PlanLimit
from okami_desktop.i18n import _, ngettext


class Alert(Struct, frozen=True):
    title: str
    body: str
    view: str  # Where a click on it leads.
    attention: Attention | None = None  # None for a budget or a plan limit.


class Gauge(Struct, frozen=True):
    """A budget or plan limit, and how much of it is used."""

    key: str
    name: str
    used_percent: float
    resets_at_ms: int
    view: str


def need_label(need: Need) -> str:
    return {
        Need.PERMISSION: _("Needs permission"),
        Need.QUESTION: _("Has a question"),
        Need.PLAN: _("Has a plan"),
        Need.FAILED: _("Failed"),
        Need.FINISHED: _("Finished"),
    }[need]


def limit_label(limit: PlanLimit) -> str:
    hours, minutes = divmod(limit.window_minutes, 60)
    if limit.window_minutes == 10_080:
        window = _("Weekly")
    elif minutes:
        window = _("{count} min").format(count=limit.window_minutes)
    elif hours % 24:
        window = ngettext("{count} hour", "{count} hours", hours).format(count=hours)
    else:
        window = ngettext("{count} day", "{count} days", hours // 24).format(count=hours // 24)
    return f"{window} · {limit.name}" if limit.name else window


def is_wanted(need: Need, wishes: Notifications) -> bool:
    return {Need.FAILED: wishes.failed, Need.FINISHED: wishes.finished}.get(need, wishes.waiting)


def new_needs(
    before: Iterable[Attention], after: Iterable[Attention], since_ms: int
) -> Iterator[Attention]:
    """What arose since we started; what was there before is on the list, but is no news."""
    known = set(map(_identity, before))
    return (need for need in after if need.at_ms >= since_ms and _identity(need) not in known)


def _identity(need: Attention) -> tuple[object, ...]:
    if need.task_id:
        return need.task_id, need.request_id, need.at_ms
    return need.session.id, need.need, need.session.turn_ms if need.blocks_agent else need.at_ms


def crossed(
    gauge: Gauge, thresholds: Iterable[int], marks: Mapping[str, int], now_ms: int
) -> dict[str, int]:
    """A mark for each threshold newly passed. It holds until the gauge resets."""
    keys = (f"alert:{gauge.key}:{each}" for each in thresholds if gauge.used_percent >= each)
    return {key: gauge.resets_at_ms for key in keys if marks.get(key, 0) <= now_ms}
