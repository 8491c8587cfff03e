"""Tells which recorded session runs in which terminal, so that an agent CLI is not shown twice."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from okami_desktop.domain.status import Board
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, changes_of
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.processes import devices_of


async def keep_matched(runtime: Runtime, agents: Collection[Agent], changed: Event[Any]) -> None:
    """`agents` is a live view."""
    devices: dict[tuple[str, int], str] = {}  # By host and process.
    with changes_of(runtime.monitor.board, changed) as due:
        while True:
            await due.wait()
            due.clear()
            hosts = {agent.terminal.host for agent in agents if agent.device}
            live = (runtime.monitor.board.value or Board()).agents
            sessions = {
                (each.session.host, each.presence.pid): each.session.id
                for each in live
                if each.presence.pid and each.session.host in hosts
            }
            devices = {key: device for key, device in devices.items() if key in sessions}
            for host in {host for host, _pid in sessions.keys() - devices.keys()}:
                pids = [pid for each, pid in sessions if each == host]
                with suppress(OSError):
                    found = await asyncio.to_thread(devices_of, runtime.hosts.get(host), pids)
                    devices |= {(host, pid): found.get(pid, "") for pid in pids}
            by_device = {
                (key[0], device): sessions[key] for key, device in devices.items() if device
            }
            for agent in list(agents):
                session_id = by_device.get((agent.terminal.host, agent.device), "")
                if session_id != agent.terminal.session_id:
                    agent.change(session_id=session_id)
