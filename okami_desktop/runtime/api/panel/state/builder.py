"""Keeps one encoded state for all clients, and rests while none asks."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import attrgetter

from msgspec import json

from okami_desktop.domain.periods import iso, now_ms
from okami_desktop.domain.secrets import known
from okami_desktop.runtime.api.panel.state import encoding
from okami_desktop.runtime.api.panel.state.section import Section, failed_sections
from okami_desktop.runtime.api.panel.state.sections import SECTIONS
from okami_desktop.runtime.api.routing import Frame, masked
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.known_secrets import learn_host
from okami_desktop.runtime.observable import Event, changes_of

AWAKE_S = 30  # After the last request, so that a client that polls finds it current.
PATIENCE_S = 5  # For a section that a slow host holds up.
GATHERING_S = 0.04  # For the other sections that the same change touches.
SENT_BYTES_PER_S = 200e6  # To all readers together, so that sending leaves time for the window.


_NEEDED = attrgetter("deadline")


class _Slot:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.part: encoding.Part = {}
        self.due, self.awaited = asyncio.Event(), asyncio.Event()
        self.deadline = 0.0  # Until when a reply waits for it.
        self.started = 0.0  # Zero unless it is being built.

    def want(self, _value: object = None) -> None:
        self.due.set()

    def need(self, _value: object = None) -> None:
        self.deadline = time.monotonic() + PATIENCE_S
        self.due.set()
        self.awaited.set()


class StateBuilder:
    def __init__(self, runtime: Runtime) -> None:
        self.failures = runtime.service(failed_sections)
        self.is_awake = False
        self._runtime = runtime
        self._slots: list[_Slot] = []
        self._built: Event[None] = Event()
        self._published: Event[None] = Event()
        self._changed, self._turn = asyncio.Event(), asyncio.Lock()
        self._data: bytes | None = None
        self._version = self._changed_ms = 0
        self._known = known()
        self._readers, self._asked_at = 0, 0.0

    async def state(self) -> bytes:
        """With every write that has been answered."""
        await self._runtime.open_tasks()
        with self._reading():
            await self._wait_for(_NEEDED, PATIENCE_S)
            return self._encoded()

    async def frames(self, heartbeat_s: float) -> AsyncGenerator[Frame, None]:
        """A reader that is slow skips to the newest state."""
        await self._runtime.open_tasks()
        with self._reading(), changes_of(self._published) as published:
            await self._wait_for(_NEEDED, PATIENCE_S)
            sent, told = -1, dict[str, str]()
            while True:
                published.clear()
                if sent != self._version:
                    async with self._turn:  # One reader at a time, with the window in between.
                        await asyncio.sleep(0)
                    sent = self._version
                    yield Frame("state", self._encoded())
                before, told = told, self.failures.value
                for _name, cause in told.items() - before.items():
                    yield Frame("error", masked({"message": cause}).data)
                try:
                    async with asyncio.timeout(heartbeat_s):
                        await published.wait()
                except TimeoutError:
                    self._mask_anew()
                    told = {}  # A heartbeat would say that the last state is still right.
                    if not self.failures.value:
                        yield Frame("heartbeat", json.encode({"t": now_ms()}))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if not self.is_awake:
            self._slots = [_Slot(make(self._runtime)) for make in SECTIONS]
            for slot in self._slots:
                slot.need()
            self.is_awake, self._data = True, None
            self._runtime.background.start(self._stay_awake(self._slots))
        self._mask_anew()
        self._readers += 1
        try:
            yield
        finally:
            self._readers, self._asked_at = self._readers - 1, time.monotonic()

    def _mask_anew(self) -> None:
        if self._known is not known():
            self._known = known()
            for slot in self._slots:
                slot.need()

    async def _wait_for(self, deadline: Callable[[_Slot], float], patience_s: float) -> None:
        latest = time.monotonic() + patience_s
        with changes_of(self._built) as built:
            while (left_s := min(max(map(deadline, self._slots)), latest) - time.monotonic()) > 0:
                built.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(left_s):
                        await built.wait()

    def _encoded(self) -> bytes:
        if self._data is None:
            stamp: encoding.Part = {("status", "updatedAt"): json.encode(iso(self._changed_ms))}
            self._data = encoding.join([*(slot.part for slot in self._slots), stamp])
        return self._data

    async def _stay_awake(self, slots: list[_Slot]) -> None:
        with ExitStack() as stack:
            async with asyncio.TaskGroup() as group:
                work = [group.create_task(self._publish())]
                for slot in slots:
                    section = slot.section
                    for source in section.writes():
                        stack.callback(source.subscribe(slot.need))
                    for source in (*section.drifts(), section.noticed):
                        stack.callback(source.subscribe(slot.want))
                    work += map(group.create_task, (section.run(), self._keep_built(slot)))
                try:
                    while self._readers or time.monotonic() < self._asked_at + AWAKE_S:
                        await asyncio.sleep(AWAKE_S / 3)
                finally:  # After a fault too, so that the next request starts anew.
                    self.is_awake = False
                    self.failures.set({})
                self._slots, self._data = [], None
                for each in work:
                    each.cancel()

    async def _keep_built(self, slot: _Slot) -> None:
        name = slot.section.name
        while await slot.due.wait():
            slot.due.clear()
            slot.awaited.clear()
            failures, slot.started = {}, time.monotonic()
            try:
                part = await self._build(slot.section)
            except Exception as error:
                part, failures = slot.part, {name: f"{name}: {explain(error)}"}
            before = self.failures.value
            self.failures.set({key: each for key, each in before.items() if key != name} | failures)
            if part != slot.part:
                slot.part, self._data, self._changed_ms = part, None, now_ms()
                self._version += 1
                self._changed.set()
            slot.started = 0
            if not slot.awaited.is_set():
                slot.deadline = 0
            self._built.emit(None)
            if slot.section.rest_s:
                with suppress(TimeoutError):
                    # Not `wait_for`, which in Python 3.11 can swallow the cancelling at exit.
                    async with asyncio.timeout(slot.section.rest_s):
                        await slot.awaited.wait()

    async def _build(self, section: Section) -> encoding.Part:
        build, runtime = await section.prepare(), self._runtime

        def encode() -> encoding.Part:
            learn_host(runtime.host, runtime.settings.value)
            return encoding.encode(build())

        return await asyncio.to_thread(encode)

    async def _publish(self) -> None:
        while await self._changed.wait():
            await self._wait_for(lambda slot: slot.started + GATHERING_S, GATHERING_S)
            self._changed.clear()
            self._published.emit(None)
            await asyncio.sleep(self._readers * len(self._encoded()) / SENT_BYTES_PER_S)
