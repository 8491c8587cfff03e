"""Drives Claude Code over stream-json."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from uuid import uuid4

from okami_desktop.domain.driving import (
    Choices,
    Ended,
    Input,
    Launch,
    Mode,
    Model,
    Offer,
    Opened,
    Option,
    Outcome,
    Planned,
    Switched,
    Woke,
)
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.runtime.agents.claude.permissions import (
    ASKING,
    PLANNING,
    to_decision,
    to_request,
)
from okami_desktop.runtime.agents.claude.stream import Stream
from okami_desktop.runtime.agents.claude.todos import read_todos
from okami_desktop.runtime.agents.driving.driver import Command, Driver, Json, Link
from okami_desktop.runtime.agents.records import BAD_RECORD

ARGUMENTS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--permission-prompt-tool=stdio",
    # Otherwise a model, and not the user, decides which commands may run while it plans.
    '--settings={"useAutoModeDuringPlan":false}',
)
ENVIRON = {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
WINDOW_WAIT_S = 1  # A turn's result has the context's size; only a longer turn needs to ask.

_FAULTS = {"authentication_failed": Fault.LOGIN, "rate_limit": Fault.RATE_LIMIT}
_SUBAGENTS = ("local_agent", "local_workflow")


class ClaudeDriver(Driver):
    """A turn lasts until its subagents are done, though the CLI runs them in the background."""

    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self._host = link.host
        self._stream = Stream(link.emit, lambda: link.start(self._report_todos()))
        self._awaited: dict[str, asyncio.Future[Json]] = {}
        self._serving: dict[str, asyncio.Task[object]] = {}
        self._reading_todos = asyncio.Lock()
        self._model, self._effort = launch.choices.model, launch.choices.effort
        self._mode = _mode_of(launch.choices)
        self._session_id = ""
        self._models: tuple[Model, ...] = ()
        self._unstarted = ""  # The id of our prompt, until the CLI takes it up.
        self._held: Ended | None = None  # The turn's end, while subagents work.
        self._fault: Fault | None = None
        self._is_open = self._is_stopping = self._has_subagents = False

    def command(self) -> Command:
        options = {
            "permission-mode": self._mode,
            "model": self._model,
            "effort": self._effort,
            "resume": self.launch.session_id,
        }
        arguments = [*ARGUMENTS, *(f"--{key}={value}" for key, value in options.items() if value)]
        if self.launch.session_id and self.launch.forks:
            arguments.append("--fork-session")
        if tools := self.launch.tools:  # The server inherits the secrets.
            server = {"command": tools.command, "args": tools.arguments, "env": tools.environ}
            servers = {"mcpServers": {tools.name: server | {"alwaysLoad": True}}}
            arguments.append(f"--mcp-config={json.dumps(servers)}")
        return Command(arguments, ENVIRON)

    async def open(self) -> None:
        # Without the second, a resumed session would keep the role as it first was.
        role = {"appendSystemPrompt": self.launch.role, "systemPromptSnapshot": False}
        greeting = await self._call("initialize", **(role if self.launch.role else {}))
        self._models = tuple(
            Model(each["value"], each["displayName"], tuple(each.get("supportedEffortLevels", ())))
            for each in greeting["models"]
            if each["value"] != "default"
        )
        self._offer(greeting["commands"])
        # A new session's id comes with its first turn. Before that there is nothing to resume.
        if self.launch.session_id and not self.launch.forks:
            self._enter(self.launch.session_id)

    async def send(self, prompt: Input, choices: Choices) -> None:
        self._unstarted, self._is_stopping = str(uuid4()), False
        try:
            await self._switch(choices)
        except AgentError:
            self._unstarted = ""
            raise
        if self._is_stopping:
            self._drop_prompt()
            return
        message = {"role": "user", "content": _content(prompt)}
        self.link.write({"type": "user", "uuid": self._unstarted, "message": message})

    async def interrupt(self) -> None:
        self._is_stopping = True
        await self._call("interrupt", cancel_queued=True)

    def receive(self, message: Json) -> None:
        if message.get("parent_tool_use_id"):
            return
        try:
            self._stream.receive(message)
        finally:  # A turn must end even if its last words cannot be read.
            self._control(message)
            self._follow(message)

    def _control(self, message: Json) -> None:
        match message:
            case {"type": "control_request", "request_id": number, "request": request}:
                self._serving[number] = self.link.start(self._serve(number, request))
            case {"type": "control_cancel_request", "request_id": number}:
                if serving := self._serving.pop(number, None):
                    serving.cancel()
            case {"type": "control_response", "response": response}:
                self._is_open = True
                if (awaited := self._awaited.get(response["request_id"])) and not awaited.done():
                    awaited.set_result(response)

    def _follow(self, message: Json) -> None:
        match message:
            case {"type": "assistant", "error": error}:
                self._fault = _FAULTS.get(error)
            case {"type": "result"} if not self._is_open:
                self._refuse_to_open(_cause(message))
            case {"type": "result"}:
                self._end(message)
            case {"type": "command_lifecycle", "command_uuid": self._unstarted, "state": state}:
                if state == "cancelled":
                    self._drop_prompt()
                elif state != "queued":
                    self._unstarted = ""
            case {"subtype": "init"}:
                self.link.emit(Woke())  # It counts only outside a turn.
                self._enter(message["session_id"])
                self._notice_mode(message["permissionMode"])
                if not self._stream.measured.window:
                    self.link.start(self._measure_window())
            case {"subtype": "status", "permissionMode": mode}:
                self._notice_mode(mode)
            case {"subtype": "commands_changed", "commands": commands}:
                self._offer(commands)
            case {"subtype": "background_tasks_changed", "tasks": tasks}:
                self._has_subagents = any(task["task_type"] in _SUBAGENTS for task in tasks)
            case {"subtype": "session_state_changed", "state": "idle"}:
                self._release()

    def _end(self, result: Json) -> None:
        fault, self._fault = self._fault, None
        if self._unstarted and result.get("origin"):
            return  # It woke just as we sent a prompt, whose turn is still to come.
        self._unstarted = ""
        if str(result.get("terminal_reason")).startswith("aborted"):
            self._held = Ended(Outcome.INTERRUPTED)
        elif result.get("is_error"):
            self._held = Ended(Outcome.FAILED, _cause(result), fault)
        else:
            self._held = Ended(Outcome.COMPLETED)
        if not self._has_subagents:
            self._release()

    def _release(self) -> None:
        ended, self._held = self._held, None
        if ended:
            self.link.emit(ended)

    def _drop_prompt(self) -> None:
        self._unstarted = ""
        self.link.emit(Ended(Outcome.INTERRUPTED))

    def _refuse_to_open(self, cause: str) -> None:
        fault = Fault.RESUME if self.launch.session_id else None
        for awaited in self._awaited.values():
            if not awaited.done():
                awaited.set_exception(AgentError(cause, fault))

    async def _switch(self, choices: Choices) -> None:
        # The CLI resets to its built-in defaults, which skips those in the user's settings.
        if choices.model != self._model:
            model = choices.model or self.link.environ.get("ANTHROPIC_MODEL")
            await self._call("set_model", model=model or await self._setting("model"))
            self._model = choices.model
        if choices.effort != self._effort:
            await self._call(
                "apply_flag_settings", settings={"effortLevel": choices.effort or None}
            )
            if not choices.effort and (usual := await self._setting("effortLevel")):
                await self._call("apply_flag_settings", settings={"effortLevel": usual})
            self._effort = choices.effort
        if (mode := _mode_of(choices)) != self._mode:
            self._mode, before = mode, self._mode
            try:
                await self._call("set_permission_mode", mode=mode)
            except AgentError:
                self._mode = before
                raise

    async def _setting(self, name: str) -> Any:
        return (await self._call("get_settings"))["effective"].get(name)

    def _notice_mode(self, mode: str) -> None:
        if (mode == PLANNING) != (self._mode == PLANNING):
            self.link.emit(Switched(is_planning=mode == PLANNING))
        self._mode = mode

    def _enter(self, session_id: str) -> None:
        if session_id != self._session_id:
            self._session_id = session_id
            self.link.emit(Opened(session_id))
            if self.launch.session_id:
                self.link.start(self._report_todos(even_none=False))

    def _offer(self, commands: list[Json]) -> None:
        options = (
            Option(name, description=each.get("description", ""))
            for each in commands
            for name in (each["name"], *each.get("aliases", ()))
            if not name.startswith("_")
        )
        self.link.emit(Offer(self._models, tuple(options)))

    async def _report_todos(self, even_none: bool = True) -> None:
        async with self._reading_todos:
            todos = await asyncio.to_thread(read_todos, self._host, self._session_id)
            if todos or even_none:
                self.link.emit(Planned(todos))

    async def _measure_window(self) -> None:
        await asyncio.sleep(WINDOW_WAIT_S)
        if not self._stream.measured.window:
            with suppress(AgentError, *BAD_RECORD):
                usage = await self._call("get_context_usage", detail="summary")
                self._stream.measure(window=usage["rawMaxTokens"])

    async def _call(self, subtype: str, **fields: object) -> Json:
        number, request = uuid4().hex, {"subtype": subtype, **fields}
        self._awaited[number] = asyncio.get_running_loop().create_future()
        self.link.write({"type": "control_request", "request_id": number, "request": request})
        try:
            response = await self._awaited[number]
        finally:
            del self._awaited[number]
        if response["subtype"] == "error":
            raise AgentError(response["error"])
        return response.get("response") or {}

    async def _serve(self, number: str, asked: Json) -> None:
        try:
            response = {"subtype": "success", "response": await self._decide(asked)}
        except BAD_RECORD as error:
            response = {"subtype": "error", "error": repr(error)}
        finally:
            self._serving.pop(number, None)
        self.link.write({"type": "control_response", "response": response | {"request_id": number}})

    async def _decide(self, asked: Json) -> Json:
        if asked["subtype"] != "can_use_tool":
            raise ValueError(f"Okami does not serve {asked['subtype']} requests")
        request = await asyncio.to_thread(to_request, self._host, self.launch.cwd, asked)
        return to_decision(asked, request, await self.link.ask(request))


def _mode_of(choices: Choices) -> str:
    return PLANNING if choices.mode is Mode.PLAN else ASKING


def _content(prompt: Input) -> list[Json]:
    """The text comes last: only there does the CLI look for a command and for @ files."""
    images: list[Json] = [
        {"type": "image", "source": {"type": "base64", "media_type": i.media_type, "data": i.data}}
        for i in prompt.images
    ]
    return [*images, {"type": "text", "text": prompt.text}] if prompt.text else images


def _cause(result: Json) -> str:
    return "\n".join(result.get("errors") or ()) or result.get("result") or result["subtype"]
