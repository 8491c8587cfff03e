"""A past day, read back from history."""

from datetime import UTC, date
from zoneinfo import ZoneInfo

from okami_desktop.domain.periods import DAY_MS, HOUR_MS, MINUTE_MS, local
from okami_desktop.domain.tasks import Card, NativeSession, Task
from okami_desktop.pixel_office.people import Doing
from okami_desktop.pixel_office.replay import LINGER_MS, read_day
from okami_desktop.runtime.history.activity import active_days
from tests.transcripts import PROJECT, START_MS, Claude, ms

DAY = date(2026, 6, 1)


def minute(number):
    return START_MS + round(number * MINUTE_MS)


def doings(day, number):
    return [person.deed.doing for person in day.people_at(minute(number)).values()]


def test_a_session_is_replayed_step_by_step(sandbox, claude):
    claude.prompt("Fix it").at(minute(1)).reply(said="I will look", stop=None)
    claude.at(minute(2)).call("Edit", file_path=f"{PROJECT}/cart.py").result()
    claude.at(minute(3)).call("AskUserQuestion", questions=[{"question": "Which?"}])
    claude.at(minute(50)).result()
    claude.at(minute(51)).call("Agent", description="Survey")
    child = claude.subagent().prompt("Look").call("Bash", command="ls")
    child.at(minute(53)).result().reply()
    claude.at(minute(54)).result().reply()
    claude.at(minute(120)).prompt("More").failure("API Error: 429")
    day = read_day(sandbox.current(), DAY, UTC, [])
    assert [doings(day, at) for at in (-1, 1.5, 2.5, 40, 50.5, 52, 53.5, 55, 80, 121, 125)] == [
        [],
        [Doing.THINKING],
        [Doing.EDITING],
        [Doing.NEEDS_USER],
        [Doing.THINKING],
        [Doing.DELEGATING, Doing.RUNNING],
        [Doing.DELEGATING],
        [Doing.IDLE],
        [],
        [Doing.RATE_LIMITED],
        [],
    ]
    parent, subagent = day.people_at(minute(52)).values()
    assert subagent.is_subagent and subagent.parent == parent.key == claude.id
    assert day.people_at(minute(2.5))[claude.id].deed.brief == "cart.py"
    assert day.head_counts(24) == [0] * 12 + [2, 0, 1] + [0] * 9
    assert day.next_arrival_ms(minute(80)) == minute(120) + 1


def test_days_are_the_users_own_and_work_goes_on_through_midnight(sandbox, claude):
    zone, midnight_ms = ZoneInfo("America/New_York"), ms("2026-03-08T00:00-05:00")
    claude.at(midnight_ms - MINUTE_MS).prompt("Build").call("Bash", command="make")
    claude.at(midnight_ms + 10 * MINUTE_MS).result().reply()
    Claude(sandbox.home, midnight_ms + 5 * DAY_MS).prompt("Never answered")
    history = sandbox.current()
    assert [each.day for each in active_days(history, zone)] == [13, 8, 7]
    day = read_day(history, date(2026, 3, 8), zone, [])
    assert day.end_ms - day.start_ms == 23 * HOUR_MS
    assert day.people_at(midnight_ms)[claude.id].deed.detail == "make"
    assert day.people_at(midnight_ms + 11 * MINUTE_MS + LINGER_MS) == {}
    assert read_day(history, date(2026, 3, 10), zone, []).stays == []


def test_one_day_of_a_long_session_is_found_masked_and_named_as_its_task(sandbox, claude):
    for number in range(-2, 3):
        claude.at(START_MS + number * DAY_MS).prompt("Go on " + "x" * 70_000)
        claude.call("Bash", command=f"day{number} sk-ant-api03-{'Ab1' * 12}").result()
    session = NativeSession("claude", claude.id, PROJECT)
    task = Task(
        id="t", name="ea", title="Lead", agent="claude", project=PROJECT, sessions=(session,)
    )
    day = read_day(sandbox.current(), DAY, UTC, [Card(task)])
    (person,) = day.people_at(minute(1)).values()
    assert (len(day.stays), person.key, person.is_assistant) == (1, "t", True)
    assert person.deed.detail.startswith("day0 ") and "Ab1Ab1" not in person.deed.detail


def test_every_session_of_the_real_clis_is_in_its_day(recorded):
    history = recorded.current()
    tops = history.recent_sessions(1000)
    days = {local(each.started_ms, UTC).date() for each in tops}
    stays = [stay for day in days for stay in read_day(history, day, UTC, []).stays]
    assert {s.person.key for s in stays if not s.person.is_subagent} == {each.id for each in tops}
    assert {s.person.kind for s in stays if s.person.is_subagent} >= {"claude", "codex", "opencode"}
    assert {Doing.EDITING, Doing.RUNNING, Doing.IDLE} <= {d.doing for s in stays for d in s.deeds}
