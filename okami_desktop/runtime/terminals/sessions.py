"""Tells which recorded session runs in which terminal, so that an agent CLI is not shown twice."""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from okami_desktop.domain.status import LiveAgent
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.observable import Event, changes_of
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.processes import devices_of

CLOCK_SLACK_MS = 2000


async def keep_matched(runtime: Runtime, agents: Collection[Agent], changed: Event[Any]) -> None:
    """`agents` is a live view. A host is asked only when its terminals or its sessions change."""
    asked: dict[str, object] = {}
    with changes_of(runtime.monitor.board, changed) as due:
        while True:
            await due.wait()
            due.clear()
            for host in {agent.terminal.host for agent in agents}:
                own = [agent for agent in agents if agent.terminal.host == host]
                held = {a.device: a.terminal.session_id for a in own if a.terminal.health.is_live}
                known = runtime.monitor.known.agents
                live = [a for a in known if a.session.host == host and not a.task_id]
                facts = set(held), {(each.session.id, each.presence.pid) for each in live}
                if facts != asked.get(host):
                    with suppress(OSError):
                        found = {}
                        if held and live:
                            found = await asyncio.to_thread(
                                match, runtime.hosts.get(host), live, held
                            )
                        asked[host] = facts
                        for agent in own:
                            _note(agent, found.get(agent.device, "") * (agent.device in held))


def match(host: Host, live: Sequence[LiveAgent], before: Mapping[str, str]) -> dict[str, str]:
    """Session ids by device, as `before` has them. Blocks."""
    devices = devices_of(host, [each.presence.pid for each in live if each.presence.pid])
    found = {devices.get(each.presence.pid, ""): each.session.id for each in live}
    for kind in (each for each in KINDS.values() if each.daemon_word):
        own = (each for each in live if each.session.agent == kind.id)
        if served := [each for each in own if _runs_with(host, each, kind.daemon_word)]:
            found |= _by_folder(host, kind.id, served, before)
    return found


def _by_folder(
    host: Host, program: str, served: list[LiveAgent], before: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """A daemon does not tell whose a session is. If two terminals could have it, none does."""
    clients = host.processes(program)
    devices = devices_of(host, [each.pid for each in clients])
    for folder in {each.session.project for each in served}:
        free = {each.session.id: each.session for each in served if each.session.project == folder}
        here = [p for p in clients if p.cwd == folder and "?" not in devices.get(p.pid, "?")]
        # One that is alone may have begun a new session. Others keep what they had.
        for client in list(here) if here[1:] else ():
            if kept := free.pop(before.get(devices[client.pid], ""), None):
                here.remove(client)
                yield devices[client.pid], kept.id
        if len(here) == 1 and free:
            latest = max(free.values(), key=lambda each: each.updated_ms)
            if latest.updated_ms >= here[0].started_ms - CLOCK_SLACK_MS:
                yield devices[here[0].pid], latest.id


def _runs_with(host: Host, agent: LiveAgent, word: str) -> bool:
    process = host.process(agent.presence.pid)
    return process is not None and word in process.argv


def _note(agent: Agent, session_id: str) -> None:
    if session_id != agent.terminal.session_id:
        agent.change(session_id=session_id)
