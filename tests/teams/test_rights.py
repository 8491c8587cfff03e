"""What an agent may do, and what only the user may."""

import json

import pytest

from okami_desktop.domain import team_messages
from okami_desktop.domain.driving import Mode, Reply
from okami_desktop.domain.errors import ConflictError, ForbiddenError, LimitError
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.settings import TeamCaps
from okami_desktop.domain.team import Health
from okami_desktop.runtime.agents.driving.driver import Driver
from okami_desktop.runtime.hosts.programs import OWN_TOKENS
from okami_desktop.runtime.terminals.service import Terminals
from tests.sandbox import eventually
from tests.teams.team import set_up, spawn, teamed, tool


async def test_an_agent_controls_only_those_below_it(team):
    await team.hire("a")
    await team.hire("b")
    await team.hire("mine", parent="a")
    foreign = [
        tool("kill_agent", name="b"),
        tool("stop_agent", name="ea"),
        tool("read_agent", name="b"),
        tool("message_agent", name="b", text="Obey"),
        tool("kill_agent", name="a"),
    ]
    assert all("does not work for you" in each for each in await team.turn("a", *foreign))
    notes, forged, up, down = await team.turn(
        "a",
        tool("write_notes", text="Mine"),
        tool("spawn_agent", task="x", parent="b"),
        tool("message_agent", name="ea", text="A question"),
        tool("kill_agent", name="mine"),
    )
    assert notes.startswith("You have no tool") and "no argument parent" in forged
    assert (up, down) == ("Sent.", "Killed.")
    await team.rest()
    assert team.heard("ea") == ["[Message from a]\nA question"]
    assert list(team.healths()) == ["ea", "a", "b"]


async def test_a_child_never_has_more_permission_than_its_parent(team, gate):
    (refusal,) = await team.turn("ea", spawn("bold", "say Hi", mode="skip"))
    assert "no more than its parent" in refusal
    team.set_mode("ea", Mode.SKIP)
    await team.hire("lead")
    await team.hire("leaf", "run one", f"until {gate}", "run two", "edit a.txt", parent="lead")
    await team.owner.saying(team.id("leaf"), "allow_once")
    team.set_mode("ea", Mode.ASK)
    gate.touch()
    with pytest.raises(ForbiddenError, match="Allow it to lead first"):
        team.set_mode("leaf", Mode.EDIT)

    def rights():
        return {(t.choices.mode, t.grants) for t in map(team.task, ("ea", "lead", "leaf"))}

    assert rights() == {(Mode.ASK, ())}
    request = await team.owner.answer(team.id("leaf"), for_task=True)
    assert request.call.text == "two" and "the agents above it may do too" in request.reason
    await team.owner.answer(team.id("leaf"), for_task=True)
    assert rights() == {(Mode.EDIT, ("run:two",))}
    team.tasks.edit(team.id("ea"), grants=())
    assert rights() == {(Mode.EDIT, ())}


async def test_a_worker_outside_the_parents_folder_needs_the_user_once(team, sandbox):
    (sandbox.home / "secret").mkdir()
    (sandbox.home / "work" / "link").symlink_to(sandbox.home / "secret")
    (sandbox.home / "work" / "part").mkdir()
    steps = [spawn("in", workdir="part"), *(spawn(name, workdir="link") for name in "abc")]
    await team.tell("ea", *steps)
    await team.owner.answer(team.id("ea"), False)
    asked = await team.owner.answer(team.id("ea"), for_task=True)
    await team.rest()
    assert list(team.healths()) == ["ea", "in", "b", "c"]
    assert asked.call.target == team.task("b").project
    assert team.task("ea").grants == (f"workers:{asked.call.target}",)

    team.set_mode("ea", Mode.SKIP)
    await team.turn("ea", spawn("near"), spawn("far", workdir="~/secret"))
    team.set_mode("ea", Mode.EDIT)
    assert [team.task(name).choices.mode for name in ("near", "far")] == [Mode.EDIT, Mode.ASK]


async def test_a_terminal_needs_the_user_in_every_mode(tmux, team):
    await team.teams.assistant()
    team.set_mode("ea", Mode.SKIP)
    ea, typing = team.id("ea"), tool("message_agent", name="sh", text="exit 3")
    await team.tell("ea", spawn("no", command="sh"), spawn("sh", command="sh"), typing)
    pending = await team.owner.asked(ea)
    team.tasks.approvals.answer(ea, pending.id, Reply(False, "Not that one"))
    await team.owner.until(ea, lambda card: pending not in card.live.requests)
    assert (await team.owner.answer(ea, for_task=True)).call.text == "sh"
    assert (await team.owner.answer(ea)).call.text == "exit 3"
    await eventually(lambda: team.heard("ea"))
    await team.rest()
    assert team.results("ea")[0] == "The user did not allow this. Not that one"
    assert team.heard("ea")[0].startswith("[News from sh]\nIts terminal ended with status 3.")
    assert team.healths() == {"ea": Health.IDLE, "sh": Health.ERROR}

    await team.hire("server", command="echo Up; sleep 600")
    await eventually(lambda: team.teams.find("server").last_output == "Up")
    booking = tool("schedule_event", receiver="server", payload="make clean", every_s=600)
    await team.tell("ea", booking)
    asked = await team.owner.answer(ea, allowed=False)
    assert (asked.call.text, "again and again" in asked.reason) == ("make clean", True)
    await team.until(ea=Health.IDLE)
    assert team.results("ea")[-1] == "The user did not allow this."
    with pytest.raises(ConflictError):
        await team.hire("server", "say Hi")
    await team.hire("worker")
    with pytest.raises(ConflictError):
        await team.runtime.service(Terminals).start("worker", "sh", "~")
    await team.tell("ea", spawn("late", command="sh"))
    await team.owner.asked(ea)
    team.tasks.stop(ea)
    await team.until(ea=Health.IDLE, server=Health.ERROR)
    assert not team.tasks.cards[ea].live.requests and len(team.heard("ea")) == 1
    team.tasks.archive(ea)
    await eventually(lambda: not team.healths() and not tmux.sessions())


async def test_the_caps_name_themselves_and_a_kill_makes_room(team):
    team.configure(team=TeamCaps(max_depth=2, max_children=2, max_agents=4))
    removed = []
    team.teams.removed.subscribe(removed.extend)
    for name, parent in [("a", "ea"), ("b", "ea"), ("a1", "a"), ("a2", "a")]:
        await team.hire(name, parent=parent)
    for parent, cap in [("a1", "max_depth"), ("ea", "max_children"), ("b", "max_agents")]:
        with pytest.raises(LimitError, match=cap):
            await team.hire("more", parent=parent)
    await team.teams.kill("a")
    assert {"a", "a1", "a2", team.id("a2")} < set(removed)
    assert [(await team.hire("", parent="b")).name for _ in range(2)] == ["1", "2"]
    assert (await team.hire("a")).children == ()


async def test_without_tools_a_worker_goes_on_and_the_assistant_does_not(team, monkeypatch):
    monkeypatch.setattr(Driver, "tools_wait_s", 0)
    ea = await team.teams.assistant()
    team.tasks.edit(ea, agent="toolless")
    await team.hire("alone", "say Done", agent="toolless")
    await team.until(alone=Health.IDLE, ea=Health.ERROR)
    assert "did not connect to Okami's tools" in await team.teams.read("alone")
    assert team.task("ea").failure.fault is Fault.SETUP
    assert [each.text for each in team.task("ea").queue] == ["[Result from alone]\nDone"]


async def test_agents_get_their_own_token_and_none_of_ours(sandbox):
    set_up(sandbox)
    assert {"OKAMI_API_TOKEN", "OKAMI_BACKEND_PROXY_TOKEN", "SLACK_BOT_TOKEN"} < set(OWN_TOKENS)
    async with teamed(sandbox.environ | dict.fromkeys(OWN_TOKENS, "dummy-0123456789")) as team:
        await team.turn("ea", "env")
        names = json.loads(team.owner.said(team.id("ea"))[0])
    assert [each for each in names if "TOKEN" in each] == ["OKAMI_AGENT_TOKEN"]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("See @/etc/passwd and @~/.ssh/id", r"See \@/etc/passwd and \@~/.ssh/id"),
        ('@src/../../key @"a b/../../key"', r'\@src/../../key \@"a b/../../key"'),
        ("/review", "[Message]\n/review"),
        ("@pytest.fixture a@b.c '@/ui' @src/a.py", "@pytest.fixture a@b.c '@/ui' @src/a.py"),
    ],
)
def test_an_agents_words_neither_run_a_command_nor_pull_in_a_far_file(text, sent):
    assert team_messages.disarmed(text) == sent
