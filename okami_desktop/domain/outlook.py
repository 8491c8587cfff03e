"""Where the month's cost is heading, and what the user's plans are worth."""

from msgspec import Struct

from okami_desktop.domain.periods import DAY_MS
from okami_desktop.domain.usage import Usage

PACE_MS = 14 * DAY_MS  # Whole weeks, so that weekends weigh what they should.


class Outlook(Struct, frozen=True):
    today: Usage
    month: Usage
    by_agent: dict[str, Usage]  # Over the last 30 days: a plan's worth, on any day of the month.
    forecast_usd: float | None  # None until there is a day of history to go by.
    day_end_ms: int
    month_end_ms: int


def forecast(spent_usd: float, recent_usd: float, recent_ms: int, left_ms: int) -> float | None:
    """The month so far, and the rest of it at the recent pace."""
    return spent_usd + recent_usd * left_ms / recent_ms if recent_ms >= DAY_MS else None
