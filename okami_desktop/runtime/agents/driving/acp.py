"""Drives any agent that speaks the Agent Client Protocol."""

import asyncio
from uuid import uuid4

from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.driving import (
    Ask,
    Choices,
    Ended,
    Input,
    Launch,
    Measured,
    Outcome,
    Planned,
    Reply,
    Request,
    Said,
    Streamed,
)
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents.driving import acp_forms
from okami_desktop.runtime.agents.driving.acp_calls import ToolCall, todos
from okami_desktop.runtime.agents.driving.acp_session import AcpSession, refusal
from okami_desktop.runtime.agents.driving.driver import Json, Link
from okami_desktop.runtime.agents.driving.rpc import UNKNOWN_METHOD, RpcError
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import tool_call
from okami_desktop.runtime.paths import file_uri, paths_of

CANCELLED = {"outcome": {"outcome": "cancelled"}}
CUT_SHORT = {
    "refusal": N_("The model refused to go on."),
    "max_tokens": N_("The model reached its token limit."),
    "max_turn_requests": N_("The agent reached its limit of requests for one turn."),
}
REFUSED = "I did not approve that. {note}"  # For the model, so not translated.


class AcpDriver(AcpSession):
    """One turn of ours may take several prompts, since ACP has no other way to carry a note."""

    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self.answer: list[str] = []  # The pieces of the latest answer, unless a tool came after.
        self.notes: list[str] = []
        self._calls: dict[str, ToolCall] = {}
        self._waits: dict[asyncio.Future[Reply], ToolCall | None] = {}
        self._block: tuple[Role, object] | None = None
        self._ref = ""
        self._is_prompting = self._is_interrupted = False
        self.untold_role = launch.role  # ACP has no system prompt, so a first prompt carries it.

    async def send(self, prompt: Input, choices: Choices) -> None:
        self._is_interrupted = False
        self.notes.clear()
        if prompt.images and not self.takes_images:
            message = _("This agent does not take images. Send the message without them.")
            raise AgentError(message, Fault.SETUP)
        try:
            await self.choose(choices)
            reason = await self.converse(prompt, choices)
        except RpcError as error:
            raise refusal(error) from error
        if reason in CUT_SHORT:
            self.link.emit(Ended(Outcome.FAILED, _(CUT_SHORT[reason]), Fault.OTHER))
        else:
            was_cancelled = reason == "cancelled"
            self.link.emit(Ended(Outcome.INTERRUPTED if was_cancelled else Outcome.COMPLETED))

    async def interrupt(self) -> None:
        self._is_interrupted = True
        self._cancel()

    async def converse(self, prompt: Input, choices: Choices) -> str:
        """The prompt, and then any notes that came with refusals. Returns the stop reason."""
        while not self._is_interrupted:
            reason = await self._prompt(prompt)
            if not self.notes:
                return reason
            prompt = Input(REFUSED.format(note="\n\n".join(self.notes)))
            self.notes.clear()
        return "cancelled"

    def blocks(self, prompt: Input) -> list[Json]:
        images = [
            {"type": "image", "mimeType": i.media_type, "data": i.data} for i in prompt.images
        ]
        links = [
            {
                "type": "resource_link",
                "uri": file_uri(host, path),
                "name": paths_of(host).basename(path),
            }
            for host in [self.link.host]
            for path in prompt.mentions
        ]
        text = [{"type": "text", "text": prompt.text}] if prompt.text else []
        return [*text, *images, *links]

    def tool_name(self, update: Json) -> str:
        """For an agent that leaves out the `name` field."""
        return ""

    async def plan_in(self, call: ToolCall) -> str | None:
        """The plan, if this call asks to have one approved."""
        if call.kind != "switch_mode" or not self.settings.is_planning:
            return None
        return text_of(call.arguments.get("plan")) or call.output or call.title

    def pass_on(self, note: str, params: Json) -> Json:
        """Get a refusal's note to the model. Returns more fields for the refusal."""
        self.notes.append(note)
        self._cancel()  # Or the model would try another way before it has heard the note.
        return {}

    async def ask(self, request: Request, call: ToolCall | None = None) -> Reply | None:
        """None if the request was withdrawn."""
        wait = asyncio.ensure_future(self.link.ask(request))
        self._waits[wait] = call
        try:
            return await wait
        except asyncio.CancelledError:
            return None
        finally:
            del self._waits[wait]

    def notified(self, method: str, params: Json) -> None:
        if method == "session/update" and self.session_id in ("", params["sessionId"]):
            self.updated(params["update"])
        elif method == "$/cancel_request" and (task := self.serving.get(params["requestId"])):
            task.cancel()

    def updated(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "usage_update":
                self.link.emit(Measured(int(update["used"]), int(update["size"])))
            # Outside a prompt, these are history that the agent replays.
            case "agent_message_chunk" if self._is_prompting:
                self._stream(Role.ANSWER, update)
            case "agent_thought_chunk" if self._is_prompting:
                self._stream(Role.THINKING, update)
            case "tool_call" | "tool_call_update" if self._is_prompting:
                self._follow(update)
            case "plan" if self._is_prompting:
                self.link.emit(Planned(todos(update["entries"])))
            case _:
                super().updated(update)

    async def serve(self, method: str, params: Json) -> object:
        if method == "session/request_permission":
            return await self._permit(params)
        if method == "elicitation/create":
            return await self._elicit(params)
        raise RpcError(UNKNOWN_METHOD, f"Method not found: {method}")

    async def _prompt(self, prompt: Input) -> str:
        self._is_prompting, self._block, self.answer = True, None, []
        try:
            params: Json = {"sessionId": self.session_id, "prompt": self.blocks(prompt)}
            if self.untold_role and not prompt.text.lstrip().startswith("/"):
                role, self.untold_role = self.untold_role, ""
                params["prompt"].append({"type": "text", "text": f"\n\n<role>\n{role}\n</role>"})
            return str((await self.call("session/prompt", params)).get("stopReason"))
        finally:
            self._is_prompting = False
            self._calls.clear()
            self._withdraw()

    def _cancel(self) -> None:
        if self._is_prompting:
            self.notify("session/cancel", {"sessionId": self.session_id})
            self._withdraw()

    def _withdraw(self, only: ToolCall | None = None) -> None:
        for wait, call in self._waits.items():
            if only in (None, call):
                wait.cancel()

    def _stream(self, role: Role, update: Json) -> None:
        if not (text := text_of(update["content"])):
            return
        if (block := (role, update.get("messageId"))) != self._block:
            self._block, self._ref, self.answer = block, uuid4().hex, []
        if role is Role.ANSWER:
            self.answer.append(text)
        self.link.emit(Streamed(role, self._ref, text))

    def _call(self, update: Json) -> ToolCall:
        call = self._calls.get(update["toolCallId"])
        if not call or (call.is_over and update.get("sessionUpdate") == "tool_call"):
            call = self._calls[update["toolCallId"]] = ToolCall(self.link.host, self.launch.cwd)
        call.name = call.name or update.get("name") or self.tool_name(update)
        return call

    def _follow(self, update: Json) -> None:
        call = self._call(update)
        call.take(update)
        if not call.shown:
            self._block, self.answer = None, []
        if (entry := call.entry()) != call.shown:
            call.shown = entry
            self.link.emit(Said(entry))
        if call.is_over:
            self._withdraw(call)
            self.link.emit(Said(call.result()))
        is_todo_list = entry.action is Action.PLAN and "todos" in call.arguments
        if is_todo_list and call.status == "completed":
            self.link.emit(Planned(todos(call.arguments["todos"])))

    async def _permit(self, params: Json) -> object:
        call = self._call(params["toolCall"])
        call.take(params["toolCall"] | {"status": None})
        request = await self.request_for(call)
        if call.is_over or self.notes or not self._is_prompting:
            return CANCELLED
        # An agent may ask twice about one call: for the folder that it reaches, then for itself.
        reply = Reply(True) if request == call.allowed else await self.ask(request, call)
        if reply is None:
            return CANCELLED
        call.allowed = request if reply.allowed else None
        more = self.pass_on(reply.note, params) if reply.note and not reply.allowed else {}
        for option in params["options"]:
            if option["kind"] == ("allow_once" if reply.allowed else "reject_once"):
                return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}, **more}
        return CANCELLED

    async def request_for(self, call: ToolCall) -> Request:
        if (plan := await self.plan_in(call)) is not None:
            return Request(Ask.PLAN, replace(call.entry(), text=plan, target=""))
        is_unusual = await asyncio.to_thread(call.reaches_outside)
        entry, reason = call.entry(), call.output
        if not entry.text:  # With no arguments to show, the agent's description stands for them.
            entry.text, reason = reason or entry.target, ""
        return Request(Ask.PERMISSION, entry, reason, is_unusual=is_unusual)

    async def _elicit(self, params: Json) -> object:
        if params.get("mode") != "form" or not self._is_prompting:
            return {"action": "decline"}
        fields, message = params["requestedSchema"].get("properties") or {}, params["message"]
        questions = acp_forms.questions(fields, message)
        entry = tool_call(now_ms(), 0, uuid4().hex, "question", {})
        entry.text = "\n".join(question.text for question in questions) or message
        kind = Ask.QUESTIONS if questions else Ask.PERMISSION
        reply = await self.ask(Request(kind, entry, message, questions, is_unusual=not questions))
        if reply is None:
            return {"action": "cancel"}
        if reply.allowed:
            return {"action": "accept", "content": acp_forms.content(fields, reply.answers)}
        return {"action": "decline", **(self.pass_on(reply.note, params) if reply.note else {})}
