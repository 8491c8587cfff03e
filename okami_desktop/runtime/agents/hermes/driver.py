"""Hermes over ACP, where its failures look like successes and its requests wait only a minute."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from okami_desktop.domain.driving import Choices, Input, Launch, Model, Reply, Request
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.acp import REFUSED, AcpDriver
from okami_desktop.runtime.agents.driving.acp_calls import ToolCall
from okami_desktop.runtime.agents.driving.acp_settings import Settings
from okami_desktop.runtime.agents.driving.driver import Command, Json, Link
from okami_desktop.runtime.agents.driving.rpc import RpcError
from okami_desktop.runtime.agents.hermes import homes
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.private_folder import make_private

PATIENCE_S = 50.0  # After 60, Hermes tells the model that the user refused, and it goes on.
RESTART_S = 60
OVERLAY = Path(__file__).with_name("managed") / "config.yaml"
PROFILE = "profile/"  # Begins a choice of model that stands for a profile, with its own model.
# For the model, so not translated.
APPROVED = "I was slow to answer, and I approve your last tool call. Make it again, unchanged."
ALLOWED = {"outcome": {"outcome": "selected", "optionId": "allow_once"}}
CANCELLED = {"stopReason": "cancelled"}
_FAILURE = re.compile(
    r"HTTP \d{3}|Error\b|API call failed|Invalid API response|Billing or credits|Context length"
)


class _WithProfiles(Settings):
    def __init__(self, profiles: list[str]) -> None:
        super().__init__()
        self._profiles = profiles if profiles[1:] else []

    @property
    def models(self) -> tuple[Model, ...]:
        words = _("Profile {name}")
        named = (Model(PROFILE + name, words.format(name=name)) for name in self._profiles)
        return (*named, *super().models)


class HermesDriver(AcpDriver):
    tools_wait_s = 0  # It has connected when the session opens, or lacks its `mcp` extra.

    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self._profile, self._environ = homes.DEFAULT, {"HERMES_YOLO_MODE": "0"}
        self._held: Json | None = None  # Text that is an answer or a failure; what follows tells.
        self._open: dict[str, Json] = {}  # Tool calls without a result, by id.
        self._replies: dict[str, bool] = {}  # Whether each of those was allowed.
        self._asking: list[asyncio.Future[Reply]] = []
        self._overdue: tuple[Request, asyncio.Future[Reply]] | None = None
        self._approved: tuple[object, ...] = ()
        self._is_stuck = False

    async def prepare(self) -> None:
        host = self.link.host
        profiles = list(await asyncio.to_thread(homes.profiles, host))
        self.settings = _WithProfiles(profiles)
        if self.launch.session_id:
            self._profile = await asyncio.to_thread(_profile_of, host, self.launch.session_id)
        else:
            asked = _profile_in(self.launch.choices)
            self._profile = asked or await asyncio.to_thread(homes.chosen, host)
        if self._profile not in profiles:
            message = _("Hermes has no profile named {name}.")
            raise AgentError(message.format(name=self._profile), Fault.SETUP)
        if not self.link.environ.get(homes.MANAGED):
            self._environ |= await asyncio.to_thread(_manual_approvals, host)

    def command(self) -> Command:
        return Command(["-p", self._profile, "acp"], self._environ)

    async def choose(self, choices: Choices) -> None:
        asked = _profile_in(choices)
        if asked not in ("", self._profile):
            message = _("This session belongs to the profile {name}. Start a new task for another.")
            raise AgentError(message.format(name=self._profile), Fault.SETUP)
        await super().choose(replace(choices, model="") if asked else choices)

    async def call(self, method: str, params: Json) -> Any:
        if method == "session/prompt":
            return await self._prompt_result(params)
        result = await super().call(method, params)
        if method in ("session/load", "session/fork") and not (result or {}).get("modes"):
            raise AgentError(_("Hermes cannot load this session."), Fault.RESUME)
        return result

    async def converse(self, prompt: Input, choices: Choices) -> str:
        """A request that is overdue pauses the turn, and its answer takes the turn up again."""
        try:
            while True:
                reason = await super().converse(prompt, choices)
                if self._overdue is None:
                    return reason
                request, wait = self._overdue
                await asyncio.wait([wait])
                if wait.cancelled():
                    return "cancelled"
                reply, self._overdue = wait.result(), None
                self._approved = _subject(request) if reply.allowed else ()
                prompt = Input(APPROVED if reply.allowed else REFUSED.format(note=reply.note))
        finally:
            self._overdue, self._approved, self._held = None, (), None
            self._open.clear()
            self._replies.clear()
            while self._asking:
                self._asking.pop().cancel()

    async def ask(self, request: Request, call: ToolCall | None = None) -> Reply | None:
        if self._approved == _subject(request):
            self._approved = ()
            return Reply(True)
        if self._overdue:
            return None
        self._asking.append(wait := asyncio.ensure_future(self.link.ask(request)))
        await asyncio.wait([wait], timeout=PATIENCE_S)
        if wait.done():
            return None if wait.cancelled() else wait.result()
        if self._overdue:
            wait.cancel()
        else:
            self._overdue = request, wait
            self._cancel()
        return None

    async def serve(self, method: str, params: Json) -> object:
        if method != "session/request_permission":
            return await super().serve(method, params)
        # Options that last share their kinds, and would be written into the user's settings.
        options = [each for each in params["options"] if each["optionId"] in ("allow_once", "deny")]
        call_id = self._call_id(params["toolCall"])
        asked = params["toolCall"] | {"toolCallId": call_id}
        self._replies[call_id] = False
        reply = await super().serve(method, params | {"options": options, "toolCall": asked})
        self._replies[call_id] = reply == ALLOWED
        return reply

    def updated(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind in ("agent_message_chunk", "agent_thought_chunk"):
            self._close_edits()
        if self._held and kind in ("agent_message_chunk", "agent_thought_chunk", "tool_call"):
            self._release()
        begins = kind == "agent_message_chunk" and self._is_prompting and not self.answer
        if begins and _FAILURE.match(text_of(update["content"])):
            self._held = update
            return
        if kind == "tool_call":
            if (shown := text_of(update.get("content"))).startswith("$ "):  # Its title is cut.
                update = update | {"rawInput": {"command": shown[2:]}}
            self._open[update["toolCallId"]] = update
        elif kind == "tool_call_update":
            self._open.pop(update["toolCallId"], None)
        super().updated(update)

    async def _prompt_result(self, params: Json) -> Json:
        """A prompt that is cancelled during a tool fails, and Hermes then queues all others."""
        if self._is_stuck:
            self._is_prompting = False  # Loading replays the history.
            await self.link.restart()
            self.launch = replace(self.launch, session_id=self.session_id, forks=False)
            async with asyncio.timeout(RESTART_S):
                await self._start()
            self._is_prompting, self._is_stuck = True, False
        if self._is_interrupted:
            return CANCELLED
        try:
            result: Json = await super().call("session/prompt", params)
        except RpcError:
            self._is_stuck = True
            if self._is_interrupted or self._overdue or self.notes:
                return CANCELLED
            raise
        self._check(result, text_of(params["prompt"]))
        return result

    def _close_edits(self) -> None:
        """Hermes reports no end of a write, but it is over once the model speaks again."""
        for call_id in [each for each in self._open if each in self._replies]:
            is_allowed = self._replies.pop(call_id)
            words = _("Allowed. Hermes does not report the result.") if is_allowed else _("Denied")
            status = "completed" if is_allowed else "failed"
            ended = {"toolCallId": call_id, "status": status, "rawOutput": words}
            self.updated({"sessionUpdate": "tool_call_update", **ended})

    def _call_id(self, asked: Json) -> str:
        """A request has an id of its own, so find the call that it is about."""
        for call_id, call in reversed(self._open.items()):
            is_same = call.get("kind") == asked.get("kind") and _reach(call) == _reach(asked)
            if is_same and call_id not in self._replies:
                return call_id
        return str(asked["toolCallId"])

    def _check(self, result: Json, prompt: str) -> None:
        """Only a turn that came to its end reports usage."""
        is_command = any(prompt.split()[:1] == [f"/{each.value}"] for each in self.commands)
        if result.get("stopReason") == "refusal":
            raise AgentError(_("Hermes cannot load this session."), Fault.RESUME)
        if result.get("stopReason") == "end_turn" and not result.get("usage") and not is_command:
            cause = text_of(self._held["content"]) if self._held else ""
            silent = _("Hermes gave up before the end of the turn. The Logs view has the cause.")
            raise AgentError(cause or silent)
        self._release()

    def _release(self) -> None:
        if held := self._held:
            self._held = None
            super().updated(held)


def _profile_in(choices: Choices) -> str:
    return choices.model.removeprefix(PROFILE) if choices.model.startswith(PROFILE) else ""


def _subject(request: Request) -> tuple[object, ...]:
    return request.call.action, request.call.text, request.call.files


def _reach(call: Json) -> list[str]:
    """The command, or else the files."""
    if command := (call.get("rawInput") or {}).get("command"):
        return [command]
    places = call.get("locations") or call.get("content") or ()
    return [place["path"] for place in places if "path" in place]


def _manual_approvals(host: Host) -> dict[str, str]:
    """By default a model approves dangerous commands. An administrator's own settings stay."""
    if host.is_folder(homes.MANAGED_FOLDER):
        return {}
    if host.name == LOCAL:
        return {homes.MANAGED: str(OVERLAY.parent)}
    folder = make_private(host, "hermes")
    host.write(host.join(folder, OVERLAY.name), OVERLAY.read_bytes())
    return {homes.MANAGED: folder}


def _profile_of(host: Host, session_id: str) -> str:
    for name, folder in homes.profiles(host).items():
        with suppress(OSError), host.database(host.join(folder, homes.STATE)) as db:
            for (source,) in db.execute("SELECT source FROM sessions WHERE id = ?", (session_id,)):
                if source == "acp":
                    return name
                message = _("Hermes goes on with this session only in a terminal.")
                raise AgentError(message, Fault.RESUME)
    return homes.DEFAULT
