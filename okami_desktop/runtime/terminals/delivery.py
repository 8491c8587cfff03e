"""Hands a message to the program in a terminal, as a careful user would."""

import asyncio
import time
from functools import partial

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.terminals import Screen, program_of
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.drafts import PASTED, squeezed

AGENT_START_S = 60  # An agent CLI always draws something. Another program may not.
SILENT_START_S = 1
STILL_S = 0.3
TYPING_PAUSE_S = 1.5  # The first keys of a draft are not one yet.
RECEIPT_S = 10
SIGN_LENGTH = 12


class NotTakenError(OkamiError):
    """The program is not reading text now."""


async def deliver(agent: Agent, text: str) -> None:
    async with agent.deliveries:
        await _until_ready(agent)
        while True:
            await _until_user_rests(agent)
            async with agent.keyboard:
                with agent.watching():
                    before = await agent.look()
                    if not agent.terminal.has_draft and _pause_left_s(agent) <= 0:
                        return await _submit(agent, text, before)


async def _until_ready(agent: Agent) -> None:
    """What is typed before a program has set up its terminal gets lost."""
    terminal = agent.terminal
    is_agent = program_of(terminal.command) in KINDS
    patience_s = AGENT_START_S if is_agent else SILENT_START_S
    deadline_ms = terminal.created_ms + patience_s * 1000
    if agent.is_ready or now_ms() >= deadline_ms:
        return
    with agent.watching():
        await agent.until(lambda: agent.screen.value.text, (deadline_ms - now_ms()) / 1000)
        deadline_ms = min(deadline_ms, now_ms() + RECEIPT_S * 1000)
        while now_ms() < deadline_ms:
            seen = agent.screen.value.text
            if not await agent.until(partial(_differs, agent, seen), STILL_S):
                break
    agent.is_ready = True


def _differs(agent: Agent, text: str) -> bool:
    return agent.screen.value.text != text


def _pause_left_s(agent: Agent) -> float:
    return agent.typed_at + TYPING_PAUSE_S - time.monotonic()


async def _until_user_rests(agent: Agent) -> None:
    while agent.terminal.has_draft or _pause_left_s(agent) > 0:
        await agent.until(lambda: not agent.terminal.has_draft, None)
        await asyncio.sleep(max(_pause_left_s(agent), 0))


async def _submit(agent: Agent, text: str, before: Screen) -> None:
    """Enter follows only what has shown up. In a dialog, it would say yes for the user."""
    signs = squeezed(text)[-SIGN_LENGTH:], PASTED
    earlier = squeezed(before.text)

    def has_arrived() -> bool:
        screen = agent.screen.value
        shown = squeezed(screen.text)
        has_scrolled = screen.above != before.above
        return (has_scrolled and signs[0] in shown) or any(
            shown.count(sign) > earlier.count(sign) for sign in signs
        )

    await agent.live_pane().paste(text, keeps_newlines=True)
    if not await agent.until(has_arrived, RECEIPT_S):
        message = _("{name} did not show the message, so it was not submitted. Open its terminal.")
        raise NotTakenError(message.format(name=agent.terminal.name))
    await agent.live_pane().type([b"\r"])
    if _pause_left_s(agent) <= 0:
        agent.ignore_draft()  # What still stands at the prompt is ours.
