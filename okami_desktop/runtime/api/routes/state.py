"""The panel's whole state, at once or as it changes."""

import os

from okami_desktop.domain.access import Scope
from okami_desktop.domain.contract import State
from okami_desktop.runtime.api.panel.state.builder import StateBuilder
from okami_desktop.runtime.api.routing import Call, Encoded, Routes, Stream

ROUTES = Routes("State")
ROOT = "/api/mission-control"
HEARTBEAT_MS = 8000


@ROUTES.add("GET", f"{ROOT}/state", Scope.READ)
async def state(call: Call) -> Encoded[State]:
    """Agents, cards, usage, sessions, logs and the rest. What is not known is null or empty."""
    return Encoded(await call.runtime.service(StateBuilder).state())


@ROUTES.add("GET", f"{ROOT}/stream", Scope.READ)
async def stream(call: Call) -> Stream:
    """The state as server-sent events.

    `state` holds all of it, at the start and after each change. `heartbeat` holds `t`, the time
    in milliseconds, after 8 s without a change. `error` holds the `message` of a section that
    cannot be read, takes the place of heartbeats meanwhile, and leaves the stream open.
    """
    wanted = os.environ.get("OKAMI_STREAM_INTERVAL_MS", "").strip()
    heartbeat_ms = max(int(wanted), 10) if wanted.isdecimal() else HEARTBEAT_MS
    return Stream(call.runtime.service(StateBuilder).frames(heartbeat_ms / 1000))
