"""Gemini CLI over ACP."""

import asyncio
import re
from pathlib import Path

from okami_desktop.domain.driving import Input
from okami_desktop.runtime.agents.driving.acp import AcpDriver
from okami_desktop.runtime.agents.driving.acp_calls import ToolCall
from okami_desktop.runtime.agents.driving.driver import Command, Json
from okami_desktop.runtime.agents.records import text_of

_MODE_UPDATE = re.compile(r"\[MODE_UPDATE\] (\w+)")
_TOOL_NAME = re.compile(r"(\w[\w.:-]*?)(?:__|-\d{13}-)")


class GeminiDriver(AcpDriver):
    commands_wait_s = 5

    def command(self) -> Command:
        return Command(["--acp", "--approval-mode", "default"], super().command().environ)

    def blocks(self, prompt: Input) -> list[Json]:
        if not prompt.mentions:
            return super().blocks(prompt)
        # It does not decode a link's address, and beside a link it keeps only embedded images.
        links = [
            {"type": "resource_link", "uri": f"file://{path}", "name": Path(path).name}
            for path in prompt.mentions
        ]
        images = [
            {"uri": f"image-{number}", "mimeType": image.media_type, "blob": image.data}
            for number, image in enumerate(prompt.images, 1)
        ]
        embedded = [{"type": "resource", "resource": image} for image in images]
        return [*super().blocks(Input(prompt.text)), *links, *embedded]

    def tool_name(self, update: Json) -> str:
        found = _TOOL_NAME.match(update["toolCallId"])
        return found[1] if found else ""

    async def plan_in(self, call: ToolCall) -> str | None:
        if call.name != "exit_plan_mode":
            return None
        plan = call.title.partition(": ")[2]  # The request has no more than its path.
        try:
            return (await asyncio.to_thread(self.link.host.read, plan)).decode(errors="replace")
        except OSError:
            return call.title

    def updated(self, update: Json) -> None:
        kind, text = update["sessionUpdate"], text_of(update.get("content"))
        if kind == "agent_message_chunk" and (mode := _MODE_UPDATE.fullmatch(text)):
            update = {"sessionUpdate": "current_mode_update", "currentModeId": mode[1]}
        elif kind == "agent_thought_chunk":  # Each is a whole thought.
            update["content"] = {"type": "text", "text": f"{text}\n\n"}
        super().updated(update)
