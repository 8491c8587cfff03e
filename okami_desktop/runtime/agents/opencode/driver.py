"""OpenCode over ACP, with the plug-in beside this file for what ACP does not reach."""

import asyncio
import json
import re
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.driving import Ask, Choices, Input, Mode, Request
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.acp import REFUSED, AcpDriver
from okami_desktop.runtime.agents.driving.acp_calls import ToolCall
from okami_desktop.runtime.agents.driving.driver import Command, Json
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.paths import file_uri
from okami_desktop.runtime.private_folder import make_private

PLUGIN = Path(__file__).with_name("plugin.js")
CONFIG, PASSWORD = "OPENCODE_CONFIG_CONTENT", "OPENCODE_SERVER_PASSWORD"
HAS_ROLE = "OKAMI_HAS_ROLE"
RETRIES = "npm_config_fetch_retries"
ARGUMENTS_WAIT_S = 2
APPROVED = "I approve the plan. Carry it out."  # For the model, so not translated.
_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


class OpenCodeDriver(AcpDriver):
    commands_wait_s = 5
    prefers_resume = True
    _will_ask = False
    _plugin = str(PLUGIN)

    async def prepare(self) -> None:
        self.untold_role = ""  # The plug-in fetches it for the system prompt.
        if self.link.host.name != LOCAL:
            self._plugin = await asyncio.to_thread(_put_plugin, self.link.host)

    def command(self) -> Command:
        environ = {
            CONFIG: _with_plugin(
                self.link.environ.get(CONFIG, ""), file_uri(self.link.host, self._plugin)
            ),
            # It also serves HTTP on loopback, where any local account could otherwise use it.
            PASSWORD: self.link.environ.get(PASSWORD) or secrets.token_urlsafe(),
            "OPENCODE_ENABLE_QUESTION_TOOL": "1",
            HAS_ROLE: "1" if self.launch.role else "",
            # With a plug-in, it starts only after an npm install that offline retries for minutes.
            RETRIES: self.link.environ.get(RETRIES, "0"),
        }
        return Command(["acp"], environ)

    async def open(self) -> None:
        await super().open()
        if not self._will_ask:
            message = _(
                "OpenCode did not load Okami's plug-in, so it would act without asking. "
                "Unset OPENCODE_PURE if it is set, or update OpenCode."
            )
            raise AgentError(message, Fault.SETUP)

    async def converse(self, prompt: Input, choices: Choices) -> str:
        """Over ACP it has no plan approval, so the plan agent's last answer is put to the user."""
        reason = await super().converse(prompt, choices)
        is_plan = self.settings.is_planning and self.answer and not self._is_command(prompt.text)
        if reason != "end_turn" or not is_plan:
            return reason
        plan = Entry(Role.TOOL_CALL, now_ms(), 0, "".join(self.answer), uuid4().hex, "plan")
        reply = await self.ask(Request(Ask.PLAN, replace(plan, action=Action.ASK)))
        if reply is None:
            return "cancelled"
        if reply.allowed:
            await self.choose(replace(choices, mode=Mode.ASK))
            return await super().converse(Input(APPROVED), choices)
        if reply.note:
            return await self.converse(Input(REFUSED.format(note=reply.note)), choices)
        return reason

    def blocks(self, prompt: Input) -> list[Json]:
        if prompt.text.lstrip().startswith("/") and not self._is_command(prompt.text):
            # It would take "/etc/hosts is wrong" for an unknown command, and drop it in silence.
            prompt = replace(prompt, text="\N{ZERO WIDTH SPACE}" + prompt.text)
        return super().blocks(prompt)

    def tool_name(self, update: Json) -> str:
        if update.get("sessionUpdate") != "tool_call":
            return ""
        return "bash" if update.get("kind") == "execute" else str(update["title"])

    async def request_for(self, call: ToolCall) -> Request:
        # Its own request can overtake the update with the arguments. The plug-in's is complete.
        if call.shown or not call.name:
            with suppress(TimeoutError):
                async with asyncio.timeout(ARGUMENTS_WAIT_S):
                    await call.started.wait()
        return await super().request_for(call)

    def pass_on(self, note: str, params: Json) -> Json:
        if params["sessionId"] != self.session_id and "toolCall" in params:
            return {"_meta": {"note": note}}  # The plug-in hands it to the subagent.
        self.notes.append(note)  # The refusal itself ends the prompt.
        return {}

    def notified(self, method: str, params: Json) -> None:
        if method == "_okami/asking":
            self._will_ask = True
            # A resumed session starts with the model that it used last.
            self.settings.default_model = params.get("defaultModel") or self.settings.default_model
        else:
            super().notified(method, params)

    def updated(self, update: Json) -> None:
        listed = update.get("availableCommands")
        if listed is not None and all(each["name"] != "compact" for each in listed):
            listed.append({"name": "compact", "description": _("Summarise the conversation")})
        super().updated(update)

    async def serve(self, method: str, params: Json) -> object:
        if method == "_okami/role":
            return {"text": self.launch.role}
        # It only tells an editor of an edit that it makes itself.
        return {} if method == "fs/write_text_file" else await super().serve(method, params)

    def _is_command(self, text: str) -> bool:
        return any(text.split(maxsplit=1)[:1] == [f"/{each.value}"] for each in self.commands)


def _put_plugin(host: Host) -> str:
    """Named by its content, since another version of Okami may use the host too. Blocks."""
    code = PLUGIN.read_bytes()
    path = host.join(make_private(host, "opencode"), f"{sha256(code).hexdigest()[:16]}.js")
    host.write(path, code)
    return path


def _with_plugin(own: str, plugin: str) -> str:
    """The user's own settings from the environment, which may have comments, and our plug-in."""
    try:
        config = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", own)).strip() or "{}")
        plugins = [*config.get("plugin", ()), plugin]
    except (ValueError, AttributeError, TypeError) as error:
        message = _("{name} is not a valid JSON object: {cause}. Correct it or unset it.")
        raise AgentError(message.format(name=CONFIG, cause=error), Fault.SETUP) from error
    return json.dumps(config | {"plugin": plugins}, ensure_ascii=False)
