"""Live status of the real CLIs, started as a user would start them."""

from okami_desktop.domain.conversation import Action
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.status import Need, Status
from okami_desktop.runtime.agents import KINDS
from tests.real_clis.rig import only


def statuses(rig):
    return [session["status"] for session in rig.box.json("sessions")["sessions"]]


def test_working_in_a_slow_turn_and_ended_once_killed(rig):
    rig.start_turn("FAKE_WRITE:notes.txt FAKE_SLOW")
    (agent,) = rig.wait_for(lambda board: any(agent.edited for agent in board.agents)).agents
    assert agent.edited == {str(rig.project / "notes.txt")}
    assert statuses(rig) == ["working"]
    rig.kill_all()
    rig.wait_for(lambda board: not board.agents)
    assert statuses(rig) == ["ended"]


def test_the_resume_command_opens_the_session_and_is_idle_after_a_turn(rig):
    rig.turn("First")
    (session,) = rig.sessions()
    program, *arguments = KINDS[rig.kind].resume_command(session.id)
    assert program == rig.program.name
    if rig.kind == "opencode":  # It takes no prompt along with a session.
        rig.start_in_terminal(*arguments)
        rig.type_after("Thought", "§")  # One character, since it paints only what changed.
    else:
        # Codex's shared server would outlive the test.
        before_prompt = {"codex": ["--no-daemon"], "gemini": ["-i"]}.get(rig.kind, [])
        rig.start_in_terminal(*arguments, *before_prompt, "Second")

    def has_answered(agent):
        is_done = agent.session.turn is Turn.DONE and agent.status is Status.IDLE
        return is_done and agent.session.usage.requests >= 2

    (agent,) = rig.wait_for(lambda board: any(map(has_answered, board.agents))).agents
    assert agent.session.id == session.id
    assert statuses(rig) == ["idle"]


@only("claude")
def test_waiting_at_a_permission_prompt(rig):
    rig.start_in_terminal("--permission-mode", "default", "FAKE_SHELL")
    board = rig.wait_for(lambda board: any("touch" in need.detail for need in board.needs))
    (need,) = board.needs
    assert (need.need, need.detail) == (Need.PERMISSION, "Bash: touch ran.txt && echo shell-ok")
    assert statuses(rig) == ["waiting"]
    rig.kill_all()
    rig.wait_for(lambda board: not board.agents and not board.needs)


@only("gemini")
def test_an_edit_that_awaits_approval_is_not_made_yet(rig):
    def is_editing(agent):
        return agent.step and agent.step.entry.action is Action.EDIT

    rig.start_in_terminal("-i", "FAKE_WRITE")
    (agent,) = rig.wait_for(lambda board: any(map(is_editing, board.agents))).agents
    assert agent.step.result is None
    assert agent.edited == set()
