"""The installed hooks, in the real CLIs' own terminal interfaces."""

import json
import os
import time
from contextlib import suppress

import psutil
import pytest

from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.status import Need, Status
from okami_desktop.runtime.hooks.hook import State
from okami_desktop.runtime.hooks.setup import HookSetup
from tests.real_clis.rig import call, only

ESCAPE, ENTER = "\x1b", "\r"
COMMAND = "sleep 60 && echo 'so far'"
OPTIONS = [{"label": name, "description": name} for name in ("Red", "Blue")]
QUESTION = {"header": "Colour", "question": "Which colour?", "type": "choice", "options": OPTIONS}


def install(rig):
    setup = HookSetup(rig.box.history.host, rig.box.folder)
    setup.install(rig.kind)
    return setup


def press(rig, keys, once_shown):
    """Codex drops keys that come just as a question appears, so press until it reacts."""
    rig.wait_for(lambda _: once_shown in rig.output)
    time.sleep(0.5)
    before, again_at = rig.output, 0

    def has_reacted(_board):
        nonlocal again_at
        if again_at and rig.output != before:
            return True
        if time.monotonic() > again_at:
            os.write(rig._screen, keys.encode())
            again_at = time.monotonic() + 5
        return False

    rig.wait_for(has_reacted)


def asked(rig, text):
    board = rig.wait_for(lambda b: any(n.blocks_agent and text in n.detail for n in b.needs))
    (agent,), (need,) = board.agents, board.needs
    assert agent.status is Status.WAITING
    return need.need, need.detail, agent.presence.guessed


def until(rig, status):
    board = rig.wait_for(lambda board: [agent.status for agent in board.agents] == [status])
    assert not any(need.blocks_agent for need in board.needs)
    return board.agents[0]


def end_command(rig):
    def kill_sleep(_board):
        with suppress(psutil.Error):
            for process in rig._started[0].children(recursive=True):
                if process.name() == "sleep":
                    process.kill()
                    return True
        return False

    rig.wait_for(kill_sleep)


def assert_nothing_outlives_a_kill(rig):
    rig.kill_all()
    rig.wait_for(lambda board: not board.needs)
    rig.wait_for(lambda _: not os.listdir(rig.box.folder.signals))


@only("codex")
@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6-sol"], ids=["direct", "from a script"])
def test_codex_waits_once_the_user_has_trusted_the_hook(rig, model):
    setup = install(rig)
    assert setup.status("codex").state is State.HELD
    run = {"cmd": COMMAND, "sandbox_permissions": "require_escalated", "justification": "To test"}
    run["yield_time_ms"] = 30_000
    script = f"text(await tools.exec_command({json.dumps(run)}))"
    first = call("exec_command", run) if model == "gpt-5.5" else call("exec", script)
    options = f"--no-daemon -a on-request -s read-only -m {model}".split()
    rig.start_in_terminal(*options, f"{first} FAKE_WRITE")
    press(rig, "2" + ENTER, once_shown="Trust all")

    assert asked(rig, "sleep") == (Need.PERMISSION, f"Bash: {COMMAND}", False)
    assert setup.status("codex").state is State.ON
    press(rig, "y", once_shown="Yes, proceed")
    assert until(rig, Status.WORKING).step.result is None
    end_command(rig)

    assert asked(rig, "hello") == (Need.PERMISSION, "apply_patch: hello.txt", False)
    press(rig, ESCAPE, once_shown="Destination")
    assert until(rig, Status.IDLE).session.turn is Turn.INTERRUPTED
    assert not (rig.project / "hello.txt").exists()
    assert_nothing_outlives_a_kill(rig)


@only("gemini")
def test_gemini_waits(rig):
    install(rig)
    calls = [
        call("run_shell_command", {"command": COMMAND}),
        call("ask_user", {"questions": [QUESTION]}),
    ]
    rig.start_in_terminal("-i", " ".join([*calls, "FAKE_WRITE"]))

    assert asked(rig, "sleep") == (Need.PERMISSION, f"Shell: {COMMAND}", False)
    press(rig, ENTER, once_shown="Allow once")
    assert until(rig, Status.WORKING).step.result is None
    end_command(rig)

    assert asked(rig, "colour")[:2] == (Need.QUESTION, "Which colour?")
    press(rig, ENTER, once_shown="Enter to select")

    assert asked(rig, "hello") == (Need.PERMISSION, f"Edit: {rig.project}/hello.txt", False)
    press(rig, ESCAPE, once_shown="Apply this change")
    until(rig, Status.IDLE)
    assert not (rig.project / "hello.txt").exists()
    assert_nothing_outlives_a_kill(rig)


@only("opencode")
def test_opencode_waits(rig):
    install(rig)
    rig.environ["OPENCODE_PERMISSION"] = json.dumps({"bash": "ask", "edit": "ask"})
    calls = [call("bash", {"command": COMMAND}), call("question", {"questions": [QUESTION]})]
    rig.start_in_terminal("--prompt", " ".join([*calls, "FAKE_WRITE"]))

    assert asked(rig, "sleep") == (Need.PERMISSION, f"bash: {COMMAND}", False)
    press(rig, ENTER, once_shown="Allow once")
    assert until(rig, Status.WORKING).step.result is None
    end_command(rig)

    assert asked(rig, "colour")[:2] == (Need.QUESTION, "Which colour?")
    press(rig, ENTER, once_shown="dismiss")

    assert asked(rig, "hello") == (Need.PERMISSION, f"edit: {rig.project}/hello.txt", False)
    assert_nothing_outlives_a_kill(rig)
