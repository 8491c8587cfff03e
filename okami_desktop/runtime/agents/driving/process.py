"""One running agent CLI with its driver. It turns every way of failing into an ended turn."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from okami_desktop.domain.conversation import Entry, Notice, Role, printable
from okami_desktop.domain.driving import (
    Choices,
    Ended,
    Event,
    Input,
    Launch,
    Outcome,
    Reply,
    Request,
    Said,
    Woke,
)
from okami_desktop.domain.faults import AgentError, Fault, recognise
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.driver import Driver, Json, Link
from okami_desktop.runtime.agents.driving.wire import Line, Wire
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.hosts.base import Child, Host

log = logging.getLogger(__name__)

HANDSHAKE_S = 90
INTERRUPT_S = 3
FAREWELL_S = 1.5  # For the CLI to finish its files once its input has ended.
CAUSE_CHARACTERS = 1500

MakeDriver = Callable[[Launch, Link], Driver]


async def spawn(host: Host, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Child:
    """A thread cannot be cancelled, so a child that nobody waits for any more is ended."""

    def abandon(started: "asyncio.Future[Child]") -> None:
        if not started.cancelled() and not started.exception():
            started.result().end()
            Wire(started.result(), lambda _line: None, lambda _code: None)

    starting = asyncio.get_running_loop().run_in_executor(None, host.spawn, argv, cwd, environ)
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        starting.add_done_callback(abandon)
        raise


class AgentProcess:
    """Each `send` and each Woke is followed by exactly one Ended."""

    def __init__(
        self,
        host: Host,
        on_event: Callable[[Event], None],
        on_request: Callable[[Request], Awaitable[Reply]],
    ) -> None:
        self.environ = host.environ
        self.pid = 0
        self.is_in_turn = False
        self.exited: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.host, self._on_event, self._on_request = host, on_event, on_request
        self._child: Child | None = None
        self._work: set[asyncio.Task[object]] = set()
        self._asking: set[asyncio.Future[Reply]] = set()
        self._is_stopping = self._is_closing = self._is_killed = False
        self._garbage = ""
        self._replaced: asyncio.Future[int] | None = None  # The exit that `restart` waits for.
        self._deadline: asyncio.TimerHandle | None = None

    async def open(self, program: Sequence[str], make_driver: MakeDriver, launch: Launch) -> None:
        """Raises AgentError. Call `close` afterwards in any case."""
        self._driver = make_driver(launch, self)
        await self._driver.prepare()
        arguments, environ = self._driver.command()
        environ = {"NO_COLOR": "1", **environ, **(launch.tools.secrets if launch.tools else {})}
        self._spawn = partial(spawn, self.host, [*program, *arguments], launch.cwd, environ)
        try:
            self._child = await self._spawn()
        except HostDownError:
            raise
        except OSError as error:
            message = _("{path} does not start: {cause}")
            raise AgentError(message.format(path=program[0], cause=error), Fault.SETUP) from error
        self.pid, self._wire = self._child.pid, Wire(self._child, self._receive, self._exit)
        greeting = asyncio.ensure_future(self._driver.open())
        try:
            either: list[asyncio.Future[Any]] = [greeting, self.exited]
            await asyncio.wait(either, timeout=HANDSHAKE_S, return_when=asyncio.FIRST_COMPLETED)
            if greeting.done():
                return greeting.result()
        except BAD_RECORD as error:
            message = _("The agent answered in a form that Okami does not know: {cause}")
            raise AgentError(message.format(cause=repr(error))) from error
        finally:
            greeting.cancel()
        if self.exited.done():
            death = self._death(self.exited.result())
            raise AgentError(death.cause, death.fault)
        silence = _("The agent did not answer within {seconds} s.").format(seconds=HANDSHAKE_S)
        raise AgentError(f"{silence} {self._garbage}".strip(), Fault.DIED)

    @property
    def tools_wait_s(self) -> float:
        return self._driver.tools_wait_s

    def send(self, prompt: Input, choices: Choices) -> None:
        self.is_in_turn = True
        if self.exited.done():
            self.emit(self._death(self.exited.result()))
        else:
            self.start(self._driver.send(prompt, choices))

    def linger(self) -> None:
        """Nobody is reading along, so the loop need not wake for every word."""
        self._wire.lingers = True

    def interrupt(self) -> None:
        """By the protocol first. An agent that goes on is ended with all that it started."""
        if self._child and self.is_in_turn and not self._is_stopping:
            self._is_stopping = True
            self._withdraw_requests()
            self.start(self._ask_to_stop())
            self._deadline = asyncio.get_running_loop().call_later(INTERRUPT_S, self._kill)

    async def close(self) -> None:
        """Returns when the process and all that it started are gone."""
        self._is_closing = True
        if self._child:
            self._wire.end_input()
            try:
                await asyncio.wait([self.exited], timeout=FAREWELL_S)
            finally:
                self._child.end()
            await asyncio.wait([self.exited])

    async def restart(self) -> None:
        assert self._child
        self._replaced = asyncio.get_running_loop().create_future()
        self._child.end()
        code, self._replaced = await self._replaced, None
        try:
            self._child = await self._spawn()
        except BaseException:
            self._exit(code)
            raise
        self.pid, self._wire = self._child.pid, Wire(self._child, self._receive, self._exit)
        if self._is_closing or self._is_killed:
            self._child.end()

    def write(self, message: Json) -> None:
        self._wire.write(message)

    def emit(self, event: Event) -> None:
        if isinstance(event, Woke | Ended):
            if self._is_killed and not self.exited.done():
                return  # Or the next prompt would go to a process that is dying.
            if self.is_in_turn == isinstance(event, Woke):
                return
            self.is_in_turn = not self.is_in_turn
        if isinstance(event, Ended):
            event = Ended(Outcome.INTERRUPTED) if self._is_stopping else event
            self._is_stopping = False
            if self._deadline:
                self._deadline.cancel()
        self._on_event(event)

    async def ask(self, request: Request) -> Reply:
        if self._is_stopping:
            raise asyncio.CancelledError
        waiting = asyncio.ensure_future(self._on_request(request))
        self._asking.add(waiting)
        waiting.add_done_callback(self._asking.discard)
        return await waiting

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        task = asyncio.ensure_future(work)
        self._work.add(task)
        task.add_done_callback(self._finish)
        return task

    async def _ask_to_stop(self) -> None:
        with suppress(AgentError, *BAD_RECORD):  # A refusal is not the end of its turn.
            await self._driver.interrupt()

    def _kill(self) -> None:
        assert self._child
        self._is_killed = True
        self._child.end()

    def _finish(self, task: asyncio.Task[object]) -> None:
        self._work.discard(task)
        if not task.cancelled() and (error := task.exception()):
            fault = error.fault if isinstance(error, AgentError) else Fault.OTHER
            fault = Fault.HOST if isinstance(error, HostDownError) else fault
            self.emit(Ended(Outcome.FAILED, explain(error), fault))
            if not isinstance(error, AgentError):
                self._kill()  # The driver has lost track, so the agent might go on unseen.

    def _receive(self, line: Line) -> None:
        if isinstance(line, str):
            self._skip(line)
            return
        try:
            self._driver.receive(line)
        except (*BAD_RECORD, IndexError) as error:
            log.warning("An agent's message was skipped: %s", type(error).__name__)
            self._skip(repr(error))

    def _skip(self, sample: str) -> None:
        """Said once: a banner or debug line does no harm, and a flood must not fill the task."""
        if not self._garbage:
            words = _("The agent printed something that is not its protocol; skipped: {text}")
            self._garbage = words.format(text=sample)
            self.emit(Said(Entry(Role.NOTICE, now_ms(), 0, self._garbage, name=Notice.INFO)))

    def _withdraw_requests(self) -> None:
        for waiting in self._asking:
            waiting.cancel()

    def _exit(self, code: int) -> None:
        if self._replaced and not self._replaced.done():
            self._replaced.set_result(code)
            return
        self.exited.set_result(code)
        for task in self._work:
            task.cancel()
        self.emit(Ended(Outcome.INTERRUPTED) if self._is_closing else self._death(code))

    def _death(self, code: int) -> Ended:
        assert self._child
        said = printable(self._child.errors()).strip()[-CAUSE_CHARACTERS:] or self._garbage
        how = _("It was killed by signal {number}.") if code < 0 else _("Exit status {number}.")
        cause = f"{how.format(number=abs(code))} {said}".strip()
        return Ended(Outcome.FAILED, cause, Fault.DIED if code < 0 else recognise(said, Fault.DIED))
