"""Ranges that end with today."""

from datetime import timedelta

from okami_desktop.domain import periods


def last_days_ms(count: int, zone: periods.Zone) -> tuple[int, int]:
    today = periods.local(periods.now_ms(), zone).date()
    return periods.days_ms(today - timedelta(days=count - 1), today, zone)
