import random
import re
import subprocess
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import local, to_ms
from okami_desktop.domain.schedule import Dialect, next_runs, read_schedule
from okami_desktop.domain.schedule_words import describe
from okami_desktop.runtime.cron.service import SOURCES
from tests.cron.schedulers import needs_analyze

CRON, TIMER, HERMES = Dialect.CRON, Dialect.TIMER, Dialect.HERMES
NOW_MS = to_ms(datetime(2027, 3, 12, 12, 7, tzinfo=UTC))  # Two days before New York's clocks move.


def runs(dialect, text, zone=UTC):
    found = next_runs(read_schedule(dialect, text), zone, NOW_MS)
    return [f"{local(run, UTC):%Y-%m-%d %H:%M:%S}" for run in found]


def test_words():
    for dialect, text, words in [
        (CRON, "* * * * *", "Every minute"),
        (CRON, "@DAILY", "At 00:00, every day"),
        (CRON, "@reboot", "When the computer starts"),
        (CRON, "30 8 * * MON-fri", "At 08:30, on Monday to Friday"),
        (CRON, "0 9,17 * * 6,7", "At 09:00 and 17:00, on Saturday and Sunday"),
        (CRON, "*/15 8-19 * * *", "Every 15 minutes, from 08:00 to 19:45"),
        (CRON, "*/25 * * * *", "Every hour, at minute 0, 25 and 50"),
        (CRON, "0 */5 * * *", "At 00:00, 05:00, 10:00, 15:00 and 20:00, every day"),
        (CRON, "5 */2 * jan *", "Every 2 hours, at minute 5, in January"),
        (CRON, "0 0 13 * 5", "At 00:00, on day 13 of the month, and also on Friday"),
        (CRON, "0 0 1-31 * 5", "At 00:00, every day"),
        (CRON, "0 0 */20 * 5", "At 00:00, on day 1 and 21 of the month, if it is Friday"),
        (HERMES, "0 0 */20 * 5", "At 00:00, on day 1 and 21 of the month, and also on Friday"),
        (HERMES, "every 360m", "At intervals of 6 hours"),
        (HERMES, "30m", "Once, in 30 minutes"),
        (TIMER, "*-*~01 6:00 UTC", "At 06:00, on the last day of the month (UTC)"),
        (TIMER, "*:*:0/10", "Every 10 seconds"),
        (TIMER, "hourly; OnBootSec=1h 30min", "Every hour; 90 minutes after the computer starts"),
    ]:
        assert describe(read_schedule(dialect, text)) == words


def test_every_preset_is_valid():
    for source in SOURCES.values():
        assert all(describe(read_schedule(source.dialect, text)) for text in source.presets)


def test_refusals_name_the_cause():
    for dialect, text, cause in [
        (CRON, " ", "Write a schedule"),
        (CRON, "0 0 9 * * *", "five fields"),
        (CRON, "60 * * * *", "minute, “60”"),
        (CRON, "0 0 31 2 *", "exist in the month"),
        (CRON, "0 0 * * fry", "weekday, “fry”"),
        (CRON, "*/0 * * * *", "minute"),
        (CRON, "0 0 L * *", "“L”"),
        (CRON, "0 0 * * 1#2", "“1#2”"),
        (CRON, "5/10 * * * *", "“5/10”"),
        (TIMER, "25:00", "not a calendar event"),
        (TIMER, "09:00 Mars/Base", "Unknown time zone"),
        (TIMER, "ExecStart=/bin/true", "not a timer's trigger"),
        (HERMES, "0 9 * * mon", "in numbers"),
        (HERMES, "every 0m", "Hermes takes"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            read_schedule(dialect, text)


def test_runs_follow_the_zone_across_a_change_of_the_clocks():
    zone = ZoneInfo("America/New_York")
    # On the 14th there is no 02:30: cron makes up for it at 03:00, and systemd leaves it out.
    assert runs(CRON, "30 2 * * *", zone)[:3] == [
        *("2027-03-13 07:30:00", "2027-03-14 07:00:00", "2027-03-15 06:30:00")
    ]
    assert runs(TIMER, "2:30", zone)[:2] == ["2027-03-13 07:30:00", "2027-03-15 06:30:00"]
    assert runs(HERMES, "2027-04-01T09:00", zone) == ["2027-04-01 13:00:00"]
    assert runs(CRON, "@reboot") == runs(TIMER, "2020-01-01") == []


@needs_analyze
def test_calendar_events_agree_with_systemd():
    choose = random.Random(4).choice
    parts = (
        ["", "", "Mon", "mon..Fri", "Sat,Sunday", "Tue-Thu,Sun"],
        ["", "*-*-*", "*-*-01", "*-02-29", "1..6-1/10", "*-*~03", "*-05~07/1", "2028-*-2..20/6"],
        ["9:00", "*:0/15", "8..17:30", "0/6:20:10", "1,13:5", "23:59:59"],
        ["", "", "UTC", "Asia/Kolkata"],
    )
    events = sorted({" ".join(filter(None, map(choose, parts))) for _ in range(80)})
    events += ["minutely", "daily", "weekly", "monthly", "quarterly", "semiannually", "yearly UTC"]
    command = ["systemd-analyze", "calendar", "--iterations=5", f"--base-time=@{NOW_MS // 1000}"]
    said = subprocess.check_output([*command, *events], env={"TZ": "UTC"}, text=True)
    for event, block in zip(events, said.split("\n\n"), strict=True):
        expected = re.findall(r"(?:elapse|#\d): \w+ (.*) UTC", block)
        spelled = re.search("Normalized form: (.*)", block)[1]
        assert runs(TIMER, event) == runs(TIMER, spelled) == expected, event
