from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain import periods
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.usage import Grouping
from tests.transcripts import ms

TODAY = date(2027, 1, 2)
CHANGES = [
    ("America/New_York", "2026-03-08T07:00Z"),
    ("America/New_York", "2026-11-01T06:00Z"),
    ("America/Santiago", "2026-09-06T04:00Z"),  # Midnight never comes.
    ("America/Havana", "2026-11-01T05:00Z"),  # Midnight comes twice.
    ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
    ("Asia/Kathmandu", "2026-12-31T18:15Z"),
]


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", "2026-03-08", 23),
        ("America/New_York", "2026-11-01", 25),
        ("America/Santiago", "2026-09-06", 23),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
    ],
)
def test_a_day_is_as_long_as_the_clocks_make_it(zone, day, hours):
    start, end = periods.period_ms(day, Grouping.DAY, periods.find_zone(zone))
    assert (end - start) / periods.HOUR_MS == hours


@given(st.sampled_from(CHANGES), st.integers(-12, 12), st.sampled_from(list(Grouping)[:4]))
def test_periods_hold_their_instants_and_leave_no_gaps(change, quarters, by):
    zone, at_ms = periods.find_zone(change[0]), ms(change[1]) + quarters * periods.QUARTER_MS
    keys = periods.period_keys(at_ms, at_ms + periods.DAY_MS, by, zone)
    spans = [periods.period_ms(key, by, zone) for key in keys]
    assert spans[0][0] <= at_ms < spans[0][1]
    assert all(one[1] == other[0] for one, other in pairwise(spans))


def test_a_week_is_named_after_its_monday_across_new_year():
    key = periods.period_key(ms("2027-01-03T12:00Z"), Grouping.WEEK, periods.find_zone("utc"))
    assert key == "2026-12-28"


@pytest.mark.parametrize(
    "text", ["2027-01-01", "2027/1/1", "2027.01.01", "20270101", " Yesterday ", "1d"]
)
def test_spellings_of_a_day(text):
    assert periods.parse_day(text, TODAY) == date(2027, 1, 1)


@pytest.mark.parametrize("text", ["01/02/2027", "2027-02-30", "", "soon"])
def test_an_ambiguous_or_impossible_day_is_refused(text):
    with pytest.raises(InvalidInputError, match="YYYY-MM-DD"):
        periods.parse_day(text, TODAY)


def test_zone_names_ignore_letter_case():
    assert str(periods.find_zone("america/sao_paulo")) == "America/Sao_Paulo"


@pytest.mark.parametrize("name", ["Mars/Olympus", "America", "../zone", "+05:30"])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(InvalidInputError, match="Unknown time zone"):
        periods.find_zone(name)
