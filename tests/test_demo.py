"""The demo home, as the real readers see it."""

import threading
import time
from collections import Counter
from datetime import UTC

import pytest

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.periods import HOUR_MS, now_ms
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.domain.status import Need, Status
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.demo import feeder
from okami_desktop.runtime.demo.feeder import DEMO_SETTINGS, Demo
from okami_desktop.runtime.status.board import read_board

STEPS_AN_HOUR = 2400


@pytest.fixture
def start(sandbox, monkeypatch):
    """Starts a demo, by default one that moves only when the test steps it."""
    demos = []

    def start(pause_s=3600):
        monkeypatch.setattr(feeder, "PAUSE_S", (pause_s, pause_s))
        demos.append(Demo(str(sandbox.home)))
        demos[-1].start()
        sandbox.history.catch_up()
        return demos[-1]

    yield start
    for demo in demos:
        demo.stop()


def newest(history, limit=None, text=""):
    return [hit.session for hit in history.sessions.page(SessionFilter(text), limit).hits]


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_past_is_whole_priced_and_fits_the_settings(sandbox, start):
    start()
    history = sandbox.history
    assert history.problems() == []
    sessions = newest(history)
    assert 100 <= len(sessions) <= 160
    assert set(Counter(s.agent for s in sessions)) == set(KINDS)
    assert all(s.project.startswith("/home/demo/") and s.title for s in sessions)
    assert 42 * 24 <= (now_ms() - min(s.started_ms for s in sessions)) / HOUR_MS <= 46 * 24
    assert max(s.updated_ms for s in sessions) <= now_ms()
    assert len({s.title for s in sessions[:20]}) == 20
    month = sum(s.usage.cost_usd for s in sessions if s.started_ms > now_ms() - 720 * HOUR_MS)
    assert 0.5 < month / DEMO_SETTINGS.budgets.monthly_usd < 1
    limits = history.plan_limits()
    assert Counter(limit.agent for limit in limits) == {p.agent: 2 for p in DEMO_SETTINGS.plans}


@pytest.mark.parametrize("hour", [0.02, 7, 23.9])
def test_today_and_yesterday_have_work_at_any_hour(sandbox, start, monkeypatch, hour):
    sunday_ms = 1_798_934_400_000
    monkeypatch.setattr(feeder, "now_ms", lambda: sunday_ms + int(hour * HOUR_MS))
    start()
    days = sorted(row.key for row in sandbox.history.usage(UsageFilter(), Grouping.DAY, UTC).rows)
    assert days[-2:] == ["2027-01-02", "2027-01-03"]


def test_every_agent_kind_has_readable_conversations(sandbox, start):
    start()
    history, actions = sandbox.history, {}
    for session in newest(history)[len(feeder.OPENING) + 1 :]:
        steps = history.sessions.transcript(session.id).steps
        assert (steps[0].entry.role, steps[-1].entry.role) == (Role.PROMPT, Role.ANSWER)
        calls = [step for step in steps if step.entry.role is Role.TOOL_CALL]
        assert all(call.result and call.entry.headline and not call.failed for call in calls)
        actions.setdefault(session.agent, set()).update(call.entry.action for call in calls)
    assert all({Action.RUN, Action.EDIT} <= found for found in actions.values())
    assert {Action.READ, Action.SEARCH, Action.DELEGATE} <= actions["claude"]
    assert newest(history, text="cobrança") and newest(history, text="東京")


def test_the_opening_scene(sandbox, start):
    demo = start()
    board = read_board(sandbox.history, {})
    assert [agent.status for agent in board.agents] == [
        Status.WAITING,
        *[Status.WORKING] * 4,
        Status.IDLE,
    ]
    assert sum(agent.busy_subagents for agent in board.agents) == 1
    permission, failure = board.needs
    assert permission.need is Need.PERMISSION
    assert permission.detail == "Bash: uv run alembic upgrade head"
    assert failure.need is Need.FAILED and "429" in failure.detail
    (clash,) = board.clashes
    assert clash.path == "/home/demo/checkout-api/app/payments/service.py"
    assert {session.agent for session in clash.sessions} == {"claude", "codex"}
    demo.stop()
    assert read_board(sandbox.history, {}).agents == ()


def test_an_hour_of_feeding_starts_new_sessions_and_takes_little_disk(sandbox, start):
    demo, history = start(), sandbox.history
    size, count = size_of(sandbox.home), len(newest(history))
    for _ in range(STEPS_AN_HOUR):
        demo.step()
    history.catch_up()
    assert size_of(sandbox.home) - size < 4_000_000
    assert len(newest(history)) > count + 20
    assert len(read_board(history, {}).agents) == len(feeder.OPENING)
    assert history.problems() == []


def test_the_feeder_runs_until_stopped(sandbox, start):
    demo, history = start(pause_s=0.01), sandbox.history
    count, deadline = len(newest(history)), time.monotonic() + 60
    while len(newest(history)) == count:
        assert time.monotonic() < deadline, "the feeder started no session"
        history.catch_up()
    demo.stop()
    assert "demo feeder" not in [thread.name for thread in threading.enumerate()]
