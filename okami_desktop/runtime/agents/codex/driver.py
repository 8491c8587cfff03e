"""Drives Codex through `codex app-server`.

One turn of ours lasts until Codex has nothing left to do. It spans the turns of subagents, and
those that follow from an answered plan or question.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from okami_desktop import __version__
from okami_desktop.domain.driving import (
    Choices,
    Input,
    Launch,
    Mode,
    Opened,
    Outcome,
    Reply,
    Request,
    Switched,
    ToolServer,
    Woke,
)
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.runtime.agents.codex import asking
from okami_desktop.runtime.agents.codex.catalog import Catalog, text_input
from okami_desktop.runtime.agents.codex.transcript import Transcript
from okami_desktop.runtime.agents.codex.turns import Turns
from okami_desktop.runtime.agents.driving.driver import Command, Json, Link
from okami_desktop.runtime.agents.driving.rpc import UNKNOWN_METHOD, RpcDriver, RpcError
from okami_desktop.runtime.agents.records import BAD_RECORD

GO_AHEAD = "Implement the plan."
TOOL_PATIENCE_S = 86_400  # A tool of ours may wait for the user.
# The one policy that asks before every command and edit. The sandbox stays the user's.
_ASKING = {"approvalPolicy": "untrusted", "approvalsReviewer": "user"}
_UNUSED = ("turn/diff/updated", "item/commandExecution/outputDelta", "item/fileChange/outputDelta")
_GREETING = {
    "clientInfo": {"name": "okami", "title": "Okami Desktop", "version": __version__},
    "capabilities": {"experimentalApi": True, "optOutNotificationMethods": _UNUSED},
}


class CodexDriver(RpcDriver):
    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self._thread, self._cwd, self._choices = "", launch.cwd, launch.choices
        self._is_announced = self._is_stopping = False
        self._early: list[tuple[str, Json]] = []  # Notifications from before it was open.
        self._watcher: asyncio.Task[object] | None = None
        self._questions: set[asyncio.Task[object]] = set()
        self._unsaid: list[str] = []  # The user's words that no running turn could take.

    def command(self) -> Command:
        return Command(["app-server"])

    async def open(self) -> None:
        await self.call("initialize", _GREETING)
        self.notify("initialized", {})
        settings = await self.call("config/read", {"cwd": self._cwd})
        opened, models, skills = await asyncio.gather(
            self._open_thread(settings["config"]),
            self._list("model/list"),
            self._list("skills/list"),
        )
        self._thread, self._cwd = opened["thread"]["id"], opened["cwd"]
        self._turns = Turns(self._thread)
        self._transcript = Transcript(self._thread, self.link.emit)
        self._catalog = Catalog(settings["config"], models, opened["model"])
        if self.launch.session_id:
            self._announce()
        self.link.emit(Switched(model=opened["model"]))
        self._offer(skills)
        while self._early:
            with suppress(*BAD_RECORD):
                self.notified(*self._early.pop(0))

    async def send(self, prompt: Input, choices: Choices) -> None:
        self._choices, self._is_stopping = choices, False
        await self._begin(*self._catalog.request(prompt))
        self._watch()

    async def interrupt(self) -> None:
        """Codex refuses until a turn has started, so `notified` stops those that start later."""
        self._is_stopping = True
        await asyncio.gather(*(self._stop(*each) for each in self._turns.running.items()))

    def notified(self, method: str, params: Json) -> None:
        if not self._thread:
            self._early.append((method, params))
            return
        self._turns.notified(method, params)
        self._transcript.notified(method, params)
        is_ours = params.get("threadId") == self._thread
        match method:
            case "turn/started" if is_ours and not (self._turns.is_due or self._watcher):
                self._is_stopping = False
                self.link.emit(Woke())
                self._watch()
            case "turn/started":
                self._announce()
                if self._is_stopping:
                    self.link.start(self._stop(params["threadId"], params["turn"]["id"]))
            case "item/completed" if is_ours and params["item"].get("questions"):
                request = asking.passing_questions(params["item"])
                self._questions.add(task := self.link.start(self._ask_in_passing(request)))
                task.add_done_callback(self._questions.discard)
            case "serverRequest/resolved":
                if withdrawn := self.serving.pop(params["requestId"], None):
                    withdrawn.cancel()
            case "skills/changed":
                self.link.start(self._offer_again())

    async def serve(self, method: str, params: Json) -> object:
        if not self._thread:
            raise RpcError(UNKNOWN_METHOD, f"Okami does not handle {method} before a thread opens")
        ask = partial(self._ask, params.get("threadId", ""))
        return await asking.answer(method, params, ask, self._transcript, self._cwd)

    async def _open_thread(self, config: Json) -> Any:
        params: Json = {**_ASKING, "model": self.launch.choices.model or None}
        if role := self.launch.role:  # It takes the place of the user's own.
            own = config.get("developer_instructions") or ""
            params["developerInstructions"] = f"{own}\n\n{role}".strip()
        if tools := self.launch.tools:
            params["config"] = {f"mcp_servers.{tools.name}": _server(tools)}
        if not self.launch.session_id:
            # It takes the process's folder. Given one, it marks that as trusted in config.toml.
            return await self.call("thread/start", params)
        source = {"threadId": self.launch.session_id, "cwd": self._cwd, "excludeTurns": True}
        method = "thread/fork" if self.launch.forks else "thread/resume"
        try:
            return await self.call(method, params | source)
        except RpcError as error:
            if "config.toml" in str(error):  # A fresh session would fail as well.
                raise
            raise AgentError(str(error), Fault.RESUME) from error

    async def _list(self, method: str, **params: object) -> list[Json]:
        """A list that Codex cannot give, as when it is offline, is no reason to fail a turn."""
        found: list[Json] = []
        with suppress(RpcError):
            page = await self.call(method, params)
            found += page["data"]
            if cursor := page.get("nextCursor"):
                found += await self._list(method, **params | {"cursor": cursor})
        return found

    def _offer(self, skills: list[Json]) -> None:
        self._catalog.set_skills(skills)
        self.link.emit(self._catalog.offer())

    async def _offer_again(self) -> None:
        self._offer(await self._list("skills/list", forceReload=True))

    def _announce(self) -> None:
        """A new thread is not saved, and so cannot be resumed, until it has a turn."""
        if not self._is_announced:
            self._is_announced = True
            self.link.emit(Opened(self._thread))

    async def _begin(self, method: str, params: Json) -> None:
        thread = {"threadId": self._thread}
        settings = {**thread, "collaborationMode": self._catalog.collaboration_mode(self._choices)}
        self._turns.is_due, self._turns.plan = True, None
        try:
            if method == "turn/start":
                await self.call(method, settings | params)
            else:
                await self.call("thread/settings/update", settings)
                await self.call(method, thread | params)
        except RpcError:
            self._turns.is_due = False
            raise

    def _watch(self) -> None:
        self._watcher = self._watcher or self.link.start(self._see_through())

    async def _see_through(self) -> None:
        try:
            while await self._goes_on():
                pass
            if self._is_stopping:
                await self._end_commands()
        finally:
            self._watcher, self._turns.plan = None, None
            self._unsaid.clear()
            for question in self._questions:
                question.cancel()
        ending = self._turns.ending
        self._transcript.end_turn(self._is_stopping or ending.outcome is not Outcome.COMPLETED)
        self.link.emit(ending)

    async def _goes_on(self) -> bool:
        """Wait until Codex is idle, then take the next step, if there is one."""
        await self._turns.idle()
        if self._is_stopping or self._turns.ending.outcome is not Outcome.COMPLETED:
            return False
        if self._unsaid:
            words, self._unsaid = "\n\n".join(self._unsaid), []
            await self._begin("turn/start", {"input": text_input(words)})
        elif self._questions:
            await asyncio.wait(self._questions, return_when=asyncio.FIRST_COMPLETED)
        elif plan := self._turns.plan:
            self._turns.plan = None
            await asyncio.wait([self.link.start(self._ask_about(plan))])  # It may be withdrawn.
        else:
            return False
        return True

    async def _ask_about(self, plan: Json) -> None:
        if (await self._ask(self._thread, asking.plan_request(plan))).allowed:
            self._choices = replace(self._choices, mode=Mode.ASK)
            self.link.emit(Switched(is_planning=False))
            self._unsaid.append(GO_AHEAD)

    async def _ask_in_passing(self, request: Request) -> None:
        reply = await self._ask(self._thread, request)
        if reply.allowed and (words := asking.answers_in_words(request, reply)):
            await self._tell(self._thread, words)

    async def _ask(self, thread: str, request: Request) -> Reply:
        """A refusal cannot carry a note. Sent first, the note is read together with it."""
        reply = await self.link.ask(request)
        if not reply.allowed and reply.note.strip():
            await self._tell(thread, reply.note)
        return reply

    async def _tell(self, thread: str, words: str) -> None:
        """Some subagents take no input from the user; their parent gets it then."""
        for listener in dict.fromkeys([thread, self._thread]):
            if turn := self._turns.running.get(listener):
                params = {"threadId": listener, "expectedTurnId": turn, "input": text_input(words)}
                with suppress(RpcError):
                    await self.call("turn/steer", params)
                    return
        self._unsaid.append(words)

    async def _stop(self, thread: str, turn: str) -> None:
        with suppress(RpcError):  # It has just ended.
            await self.call("turn/interrupt", {"threadId": thread, "turnId": turn})

    async def _end_commands(self) -> None:
        """An interrupt leaves them running. Those of earlier turns, such as a server, stay."""
        calls = set(self._transcript.open_calls)
        for thread in {thread for thread, _ in calls}:
            for terminal in await self._list("thread/backgroundTerminals/list", threadId=thread):
                if (thread, terminal["itemId"]) in calls:
                    params = {"threadId": thread, "processId": terminal["processId"]}
                    with suppress(RpcError):  # It has just ended.
                        await self.call("thread/backgroundTerminals/terminate", params)


def _server(tools: ToolServer) -> Json:
    return {
        "command": tools.command,
        "args": tools.arguments,
        "env": tools.environ | tools.secrets,
        "enabled": True,
        "tool_timeout_sec": TOOL_PATIENCE_S,
    }
