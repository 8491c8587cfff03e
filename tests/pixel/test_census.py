"""Who is doing what, from the files that agents write and from tasks, teams and backends."""

import json
import os

import pytest
from msgspec.structs import replace

from okami_desktop.domain.backends import BackendState, Theirs
from okami_desktop.domain.contract import Agent, Subagent
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.hosts import Link
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.status import Board
from okami_desktop.domain.task_status import with_tasks
from okami_desktop.domain.tasks import Card, Failure, Task
from okami_desktop.domain.team import Health, Member
from okami_desktop.pixel_office.census import live_people
from okami_desktop.pixel_office.people import Deed, Doing
from okami_desktop.pixel_office.visitors import backends_people, with_team
from okami_desktop.pixel_office.words import count_spans, summary, wordings
from okami_desktop.runtime.history.activity import busy_families
from okami_desktop.runtime.status.board import FIRST_START, read_board
from tests.transcripts import PROJECT, Claude, put

KEY = "sk-ant-api03-" + "Ab1" * 12


@pytest.fixture
def claude(sandbox):
    return Claude(sandbox.home, now_ms()).prompt("Fix the basket")


@pytest.fixture
def look(sandbox, claude):
    def look(status="busy", **more):
        record = {"pid": os.getpid(), "sessionId": claude.id, "cwd": PROJECT, "status": status}
        put(sandbox.home / ".claude/sessions/1.json", json.dumps(record | more))
        board = read_board(sandbox.current(), {FIRST_START: 0})
        return list(live_people(board, {}, busy_families(sandbox.history, board.agents)).values())

    return look


def bubble(person):
    return wordings(person, is_singled_out=False)[0]


def test_each_tool_has_its_doing_and_the_bubble_names_it(claude, look):
    assert look()[0].deed == Deed(Doing.THINKING)
    file = f"{PROJECT}/src/cart.py"
    for tool, arguments, doing, said in (
        ("Edit", {"file_path": file}, Doing.EDITING, ("Edit", "cart.py")),
        ("Read", {"file_path": file}, Doing.READING, ("Read", "cart.py")),
        ("Grep", {"pattern": "a/<b>"}, Doing.READING, ("Grep", "a/<b>")),
        ("Bash", {"command": f"ruff\n\x1b[1m{file}"}, Doing.RUNNING, ("Bash", "ruff src/cart.py")),
        ("mcp__shop__refund", {"query": "7"}, Doing.WORKING, ("refund", "7")),
    ):
        claude.call(tool, **arguments)
        (person,) = look()
        assert (person.deed.doing, bubble(person)) == (doing, said)
        claude.result()


@pytest.mark.parametrize("tool", ["Bash", "Edit"])
def test_a_secret_reaches_neither_the_bubble_nor_the_summary(claude, look, tool):
    claude.call(tool, command=f"login {KEY}", file_path=f"/tmp/{KEY}")
    (person,) = look()
    assert "Ab1Ab1" not in f"{bubble(person)} {summary(person, {})}"


def test_a_wait_a_result_an_error_and_a_rate_limit_differ(claude, look):
    claude.call("Bash", command="make deploy")
    (person,) = look("waiting", waitingFor="permission prompt")
    assert person.deed == Deed(Doing.NEEDS_USER, "Needs permission", "Bash: make deploy")
    claude.result().reply()
    assert look("idle")[0].deed.doing is Doing.FINISHED
    claude.prompt("Again").failure("API Error: 500 Overloaded")
    assert look("idle")[0].deed == Deed(Doing.FAILED, "Failed", "API Error: 500 Overloaded")
    claude.prompt("Again").failure("API Error: 429 Slow down")
    assert look("idle")[0].deed.doing is Doing.RATE_LIMITED


def test_busy_subagents_are_people_each_with_its_own_step(claude, look):
    claude.call("Agent", description="Survey")
    one = claude.subagent().prompt("Read").call("Read", file_path="a.py")
    claude.subagent().prompt("Test").call("Bash", command="pytest")
    parent, *children = look()
    assert (parent.deed.doing, bubble(parent)) == (Doing.DELEGATING, ("Agent", "Survey"))
    assert sorted(map(bubble, children)) == [("Bash", "pytest"), ("Read", "a.py")]
    assert all(each.is_subagent and each.parent == parent.key for each in children)
    one.result().reply()
    assert [each.deed.doing for each in look()] == [Doing.DELEGATING, Doing.RUNNING]


def test_two_that_edit_one_file_are_warned_of(sandbox, claude, look):
    other = Claude(sandbox.home, now_ms()).prompt("Add tax")
    record = {"pid": os.getpid(), "sessionId": other.id, "cwd": PROJECT, "status": "busy"}
    put(sandbox.home / ".claude/sessions/2.json", json.dumps(record))
    for each in (claude, other):
        each.call("Edit", file_path="src/cart.py").result()
    people = {each.key: each for each in look()}
    assert "src/cart.py is also edited by Add tax" in summary(people[claude.id], people)
    spans = count_spans(people.values(), with_waiting=True)
    assert [span.text for span in spans] == ["Working 2", "Same file: cart.py"]


def test_a_task_that_failed_stays_until_the_user_has_seen_it():
    failure = Failure(Fault.RATE_LIMIT, "Try again at 5")
    task = Task(id="t", agent="codex", project=PROJECT, failure=failure, is_seen=False)
    for is_seen, deeds in (
        (False, [Deed(Doing.RATE_LIMITED, "Rate limit", "Try again at 5")]),
        (True, []),
    ):
        card = Card(replace(task, is_seen=is_seen))
        people = live_people(with_tasks(Board(), [card], {}), {"t": card}, {})
        assert [each.deed for each in people.values()] == deeds


def test_a_team_is_there_whole_with_its_terminals():
    cards = {"1": Card(Task(id="1", name="ea", agent="claude", project=PROJECT))}
    members = [Member(name="ea", task_id="1", agent="claude")] + [
        Member(name=health, parent="ea", agent="terminal", health=health, last_output="3 passed")
        for health in (Health.RUNNING, Health.IDLE, Health.ERROR, Health.UNKNOWN, Health.ENDED)
    ]
    assistant, *terminals = with_team({}, {each.name: each for each in members}, cards, {}).values()
    assert assistant.is_assistant and bubble(assistant) == ("ea", "")
    assert [each.deed.doing for each in terminals] == [
        Doing.RUNNING,
        Doing.IDLE,
        Doing.FAILED,
        Doing.UNKNOWN,
    ]
    assert bubble(terminals[0]) == ("running · Working", "3 passed")
    assert "Works for ea" in summary(terminals[0], {"1": assistant})


def test_a_cli_in_a_terminal_agent_is_one_person_who_does_what_the_cli_does(claude, look):
    claude.call("Edit", file_path=f"{PROJECT}/cart.py")
    (cli,) = look()
    people = {cli.key: cli, "sub": replace(cli, key="sub", parent=cli.key, is_subagent=True)}
    members = {"pane": Member(name="pane", agent="terminal", health=Health.IDLE)}
    helper, pane = with_team(people, members, {}, {"pane": claude.id}).values()
    assert (pane.kind, pane.is_terminal, helper.parent) == ("claude", True, pane.key)
    assert bubble(pane) == ("pane · Edit", "cart.py")


def test_a_long_file_name_keeps_its_end(claude, look):
    claude.call("Edit", file_path=f"{PROJECT}/test_payments_retry_2.py")
    assert bubble(look()[0]) == ("Edit", "test_pay…etry_2.py")


def test_a_backends_agents_are_marked_and_never_taken_for_more_than_it_said():
    helpers = Subagent(name="Sifter", status="running"), Subagent(name="Old", status="done")
    agents = [Agent(name="Baker", status=" Coding", current_task="Knead", subagents=helpers)]
    agents += [Agent(name=word, status=word) for word in ("active", "proofing", "offline")]

    def people(link):
        source = BackendState("lab", "http://127.0.0.1", link)
        return list(backends_people(Theirs(each.name, each, source) for each in agents))

    assert list(map(bubble, people(Link.UP))) == [
        ("Baker@lab · Working", "Knead"),
        ("Sifter@lab · Working", ""),
        ("active@lab", ""),
        ("proofing@lab · proofing", ""),
    ]
    assert [each.deed.doing for each in people(Link.DOWN)] == [Doing.UNKNOWN] * 3
