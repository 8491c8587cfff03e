"""The conversation in a Claude Code transcript."""

import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from okami_desktop.domain.conversation import Notice, Role
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.sessions import Turn
from okami_desktop.runtime.agents.claude import meta_path
from okami_desktop.runtime.agents.claude.transcript import Line, TranscriptParser, branch_name
from okami_desktop.runtime.agents.lines import State
from okami_desktop.runtime.agents.reading import TitleRank
from okami_desktop.runtime.agents.records import BAD_RECORD, decode_leniently, decoder, text_of
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result

_INJECTED = ("<local-command-", "<system-reminder>", "<ide_", "<bash-stdout>", "<bash-stderr>")
_PREAMBLE = re.compile(r"(?:\s*<(system-reminder|ide_\w+)>.*?</\1>)*\s*", re.DOTALL)
_COMMANDS = ("<command-name>", "<command-message>", "<bash-input>")
_COMMAND_WORDS = re.compile(r"<(?:command-name|command-args|bash-input)>(.*?)</", re.DOTALL)
_TAG = re.compile(r"</?[\w-]+>")


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    content: str | list[_Block] | None = None
    model: str | None = None
    stop_reason: str | None = None


class _Attachment(Struct, gc=False):
    type: str = ""
    prompt: Any = None


class _Line(Line, gc=False):
    subtype: str | None = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None


class _SubagentMeta(Struct):
    description: str = ""


class _State(State):
    has_spoken: bool = False


class TextParser(TranscriptParser):
    state_type = _State
    decode = staticmethod(decoder(_Line))
    types = ("user", "assistant")
    checks_every_line = True
    is_irrelevant = re.compile(
        rb'\{(?:"type":"(?:api-request|file-history)'
        rb'|[^{]*+(?<="attachment":)\{"type":"(?!queued_command"))'
    ).match

    def handle(self, record: _Line, position: int) -> None:
        if self.is_call_log:
            return
        if record.timestamp:
            self.state.at_ms = to_ms(record.timestamp)
        if record.message and record.type in self.types:
            if not self.state.has_spoken:
                self._begin()
            self.out.branch = branch_name(record.git_branch)
            if record.type == "assistant":
                self._reply(record, record.message, position)
            elif not record.is_meta and not record.is_compact_summary:
                self._user(_blocks(record.message), position)
        elif record.attachment and record.attachment.type == "queued_command":
            self._user([_Block("text", text_of(record.attachment.prompt))], position)
        elif record.subtype == "compact_boundary":
            self.out.note(Notice.COMPACTED, self.state.at_ms, position)
        elif record.custom_title:
            self.out.set_title(TitleRank.CHOSEN, record.custom_title)
        elif record.ai_title:
            self.out.set_title(TitleRank.GENERATED, record.ai_title)
        elif record.type == "summary" and record.summary and self.state.has_spoken:
            # Summaries at the top of a file describe other sessions.
            self.out.set_title(TitleRank.GENERATED, record.summary)

    def _begin(self) -> None:
        self.state.has_spoken = True
        self.ensure_session()
        if self.state.session.parent:
            with suppress(OSError, *BAD_RECORD):
                data = self.host.read(meta_path(self.source.path))
                meta = decode_leniently(_decode_meta, data)
                self.out.set_title(TitleRank.GENERATED, meta.description)

    def _user(self, blocks: list[_Block], position: int) -> None:
        out, at_ms, said = self.out, self.state.at_ms, []
        for block in blocks:
            text = _PREAMBLE.sub("", block.text or "", count=1)
            if block.type == "tool_result":
                output, failed = text_of(block.content), bool(block.is_error)
                out.entries.append(tool_result(at_ms, position, block.tool_use_id, output, failed))
            elif block.type == "image":
                said.append("[image]")
            elif text.startswith("[Request interrupted"):
                out.note(Notice.INTERRUPTED, at_ms, position)
                out.set_turn(Turn.INTERRUPTED, at_ms)
            elif text.startswith(_COMMANDS):
                out.note(Notice.COMMAND, at_ms, position, " ".join(_COMMAND_WORDS.findall(text)))
            elif text.startswith("<task-notification>"):
                out.note(Notice.INFO, at_ms, position, " ".join(_TAG.sub(" ", text).split()))
            elif text and not text.startswith(_INJECTED):
                said.append(text)
        if said and not any(block.type == "tool_result" for block in blocks):
            said.sort(key="[image]".__eq__)  # The words make the better title.
            out.say(Role.PROMPT, at_ms, position, "\n".join(said))
            out.set_turn(Turn.OPEN, at_ms)

    def _reply(self, line: _Line, message: _Message, position: int) -> None:
        out, at_ms, blocks = self.out, self.state.at_ms, _blocks(message)
        if line.is_api_error_message:
            out.note(Notice.ERROR, at_ms, position, "\n".join(b.text or "" for b in blocks))
            out.set_turn(Turn.FAILED, at_ms)
            return
        if message.model == "<synthetic>":
            return
        for block in blocks:
            if block.type == "text":
                out.say(Role.ANSWER, at_ms, position, block.text or "")
            elif block.type == "thinking":
                out.say(Role.THINKING, at_ms, position, block.thinking or "")
            elif block.type.endswith("tool_use"):
                out.entries.append(tool_call(at_ms, position, block.id, block.name, block.input))
        if message.stop_reason is None:
            # Older versions give no reason; a subagent's last word is then all there is to go by.
            done = bool(self.state.session.parent and blocks and blocks[-1].type == "text")
        else:
            done = message.stop_reason not in ("tool_use", "pause_turn")
        out.set_turn(Turn.DONE if done else Turn.OPEN, at_ms)


_decode_meta = decoder(_SubagentMeta)


def _blocks(message: _Message) -> list[_Block]:
    content = message.content
    return [_Block("text", content)] if isinstance(content, str) else content or []
