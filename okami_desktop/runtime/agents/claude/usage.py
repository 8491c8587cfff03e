"""The requests in a Claude Code transcript."""

import re
from datetime import datetime
from typing import ClassVar

from msgspec import Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.usage import Request
from okami_desktop.runtime.agents.claude.transcript import TranscriptParser, branch_name
from okami_desktop.runtime.agents.reading import Count, Reading, request_key
from okami_desktop.runtime.agents.records import decoder


class _CacheWrites(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class _Tokens(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_creation: _CacheWrites | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None


class _Step(_Tokens, gc=False):
    type: str = "message"
    model: str | None = None


class Usage(_Tokens, gc=False):
    iterations: list[_Step] | None = None


class Reply(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None


class ReplyLine(Struct, gc=False, rename="camel"):
    """Each field costs time on every line, so this has only what a request needs."""

    type: str = ""
    timestamp: datetime | None = None
    git_branch: str | None = None
    request_id: str | None = None
    request_session_id: str | None = None
    message: Reply | None = None


class UsageParser(TranscriptParser):
    decode = staticmethod(decoder(ReplyLine))
    types: ClassVar[tuple[str, ...]] = ("assistant",)
    # With no brace before it, a key is the record's own and not one in some tool's arguments.
    is_irrelevant = re.compile(
        rb'\{(?:"type":"(?!assistant")|[^{]*+(?:(?<="type":"user","message":)|(?<="attachment":)))'
    ).match
    _latest: tuple[str, Usage, Request] | None = None

    def handle(self, record: ReplyLine, position: int) -> None:
        reply = record.message
        if reply is None or (used := reply.usage) is None or record.type != "assistant":
            return
        if (latest := self._latest) and reply.id == latest[0]:
            # Half of all lines are a reply's next block, with the same usage but for its output.
            _, earlier, request = latest
            earlier.output_tokens = output = used.output_tokens or 0
            if earlier == used and output >= request.output:
                request.output, request.position = output, position
                return
        if reply.model == "<synthetic>":
            return
        if record.timestamp:
            self.state.at_ms = to_ms(record.timestamp)
        if self.needs_every_line:
            self.ensure_session()
        identity = reply.id or record.request_id or self._stand_in_id(record, used, position)
        self._latest = identity, used, self._add(identity, reply.model, used, record, position)
        if used.iterations:
            # The top-level figures cover the steps of type "message" only.
            for index, step in enumerate(used.iterations):
                if step.type != "message":
                    model = step.model or reply.model
                    self._add(f"{identity}:{index}", model, step, record, position)

    def take(self) -> Reading:
        reading, self._latest = super().take(), None
        return reading

    def _stand_in_id(self, line: ReplyLine, used: Usage, position: int) -> str:
        """A copy of a line without ids still has its time and its figures."""
        counts = used.input_tokens, used.output_tokens, used.cache_read_input_tokens
        return f"{line.timestamp or (self.state.session.id, position)}:{counts}"

    def _add(
        self, identity: str, model: str | None, used: _Tokens, line: ReplyLine, position: int
    ) -> Request:
        written, hour = used.cache_creation_input_tokens or 0, 0
        if lifetimes := used.cache_creation:
            hour = lifetimes.ephemeral_1h_input_tokens or 0
            if (parts := hour + (lifetimes.ephemeral_5m_input_tokens or 0)) > written:
                written = parts
        request = Request(
            request_key("claude:" + identity),
            self.state.at_ms,
            position,
            model or "",
            used.input_tokens or 0,
            used.output_tokens or 0,
            used.cache_read_input_tokens or 0,
            written,
            hour,
            branch_name(line.git_branch),
        )
        if used.speed == "fast":
            request.service_tier = "fast"
        if used.server_tool_use:
            request.web_searches = used.server_tool_use.web_search_requests or 0
        if made_by := line.request_session_id:
            request.copied = made_by not in (self.state.session.id, self.state.session.parent)
        return self.out.add_request(request)
