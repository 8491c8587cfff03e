"""The requests in a Claude Code transcript or call log."""

import re

from msgspec import Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.usage import Request
from okami_desktop.runtime.agents.claude.transcript import Line, TranscriptParser, branch_of
from okami_desktop.runtime.agents.lines import State
from okami_desktop.runtime.agents.reading import Count, Reading, request_key
from okami_desktop.runtime.agents.records import decoder

OPEN_CALLS_KEPT = 64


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


class _Usage(_Tokens, gc=False):
    iterations: list[_Step] | None = None


class _Call(Struct, gc=False, rename="camel"):
    """A reply in a transcript, or what a call log says was sent or came back."""

    id: str | None = None
    request_id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


class _Attachment(Struct, gc=False):
    sent: _Call | None = None
    came: _Call | None = None


class _Line(Line, gc=False):
    uuid: str | None = None
    parent_uuid: str | None = None
    request_id: str | None = None
    request_session_id: str | None = None
    message: _Call | None = None
    attachment: _Attachment | None = None


class _State(State):
    call_models: dict[str, str] = {}  # The model, by the uuid of a call's lines.


class UsageParser(TranscriptParser):
    state_type = _State
    decode = staticmethod(decoder(_Line))
    types = ("assistant",)
    # With no brace before it, a key is the record's own and not one in some tool's arguments.
    is_irrelevant = re.compile(
        rb'\{(?:"type":"(?!assistant"|attachment")|[^{]*+(?:(?<="type":"user","message":)'
        rb'|(?<="attachment":)\{"type":"(?!model_call")))'
    ).match
    _latest: tuple[str, _Usage, Request] | None = None

    def handle(self, record: _Line, position: int) -> None:
        if self.needs_every_line:
            self.identify(record)
        call = record.message if record.type == "assistant" else self._logged_call(record)
        if call is None or (used := call.usage) is None:
            return
        if (latest := self._latest) and call.id == latest[0]:
            # Half of all lines are a reply's next block, with the same usage but for its output.
            _, earlier, request = latest
            earlier.output_tokens = output = used.output_tokens or 0
            if earlier == used and output >= request.output:
                request.output, request.position = output, position
                return
        if call.model == "<synthetic>":
            return
        if record.timestamp:
            self.state.at_ms = to_ms(record.timestamp)
        if self.needs_every_line:
            self.ensure_session()
        identity = call.id or call.request_id or record.request_id or record.uuid
        identity = identity or f"{self.state.session.id}:{position}"
        self._latest = identity, used, self._add(identity, call.model, used, record, position)
        if used.iterations:
            # The top-level figures cover the steps of type "message" only.
            for index, step in enumerate(used.iterations):
                if step.type != "message":
                    model = step.model or call.model
                    self._add(f"{identity}:{index}", model, step, record, position)

    def take(self) -> Reading:
        reading, self._latest = super().take(), None
        return reading

    def _logged_call(self, line: _Line) -> _Call | None:
        """A call's usage and its model are on different lines of one chain."""
        models: dict[str, str] = self.state.call_models
        sent, came = (
            (line.attachment.sent, line.attachment.came) if line.attachment else (None, None)
        )
        model = (sent and sent.model) or models.get(line.parent_uuid or "")
        if came:
            came.model = came.model or model
        elif model and line.uuid:
            models[line.uuid] = model
            if len(models) > OPEN_CALLS_KEPT:
                del models[next(iter(models))]
        return came

    def _add(
        self, identity: str, model: str | None, used: _Tokens, line: _Line, position: int
    ) -> Request:
        written, hour = used.cache_creation_input_tokens or 0, 0
        if lifetimes := used.cache_creation:
            hour = lifetimes.ephemeral_1h_input_tokens or 0
            if (parts := hour + (lifetimes.ephemeral_5m_input_tokens or 0)) > written:
                written = parts
        made_by = line.request_session_id
        return self.out.add_request(
            Request(
                request_key("claude:" + identity),
                self.state.at_ms,
                position,
                model or "",
                used.input_tokens or 0,
                used.output_tokens or 0,
                used.cache_read_input_tokens or 0,
                written,
                hour,
                branch_of(line),
                "fast" if used.speed == "fast" else "",
                (used.server_tool_use.web_search_requests or 0) if used.server_tool_use else 0,
                made_by is not None and made_by != line.session_id,
            )
        )
