"""Whether a request still stands. Codex and Gemini CLI tell no hook of the answer, so it shows
only in what follows: the call's result, the end of the turn, or the command running. Blocks."""

import re
from itertools import takewhile

from okami_desktop.domain.conversation import Action, Entry, Role, Step
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.runtime.hooks.signals import CLOCK_SLACK_MS, Signal
from okami_desktop.runtime.hosts.base import Host

SCRIPT_TOOL = "exec"  # Codex's newer models make every call from a script.


def has_turn_ended(signal: Signal, session: Session) -> bool:
    return session.turn is not Turn.OPEN and session.turn_ms > signal.at_ms


def open_call(signal: Signal, conversations: list[list[Step]]) -> Step | None:
    """The call that asked, while it has no result. It may be a script that makes other calls."""
    calls = [
        step
        for steps in conversations
        for step in takewhile(lambda step: step.entry.role is not Role.PROMPT, reversed(steps))
        if step.entry.role is Role.TOOL_CALL and step.entry.action is not Action.DELEGATE
    ]
    pending = [step for step in calls if not step.result and step.entry.at_ms <= signal.at_ms]
    same = [step for step in calls if _is_about(signal, step.entry)]
    if asked := next((step for step in same if step in pending), None):
        return asked
    if not pending:
        return None
    # A script's own calls are written when they finish, so an earlier one is not this one.
    since_ms = signal.at_ms if pending[0].entry.name == SCRIPT_TOOL else 0
    return None if any(s.result and s.entry.at_ms > since_ms for s in same) else pending[0]


def is_running(host: Host, signal: Signal) -> bool:
    """Whether the CLI has since started that command in that folder."""
    if signal.action is not Action.RUN or not (command := _squeezed(signal.headline)):
        return False
    return any(
        child.started_ms > signal.at_ms - CLOCK_SLACK_MS
        and host.contains(host.real_path(signal.folder), child.cwd)
        and command in _squeezed(mask(" ".join(child.argv)))
        for child in host.children(signal.pid)
    )


def _is_about(signal: Signal, call: Entry) -> bool:
    """One of the two may name a file by its full path."""
    shorter, longer = sorted((signal.headline, call.headline), key=len)
    is_same = shorter == longer or (bool(shorter) and longer.endswith("/" + shorter))
    return is_same and call.action is signal.action


def _squeezed(command: str) -> str:
    """A shell that hands over to a lone command has taken the quotes off."""
    return re.sub(r"[\s'\"\\…]", "", command)
