"""The requests that Claude Code makes beside a conversation, such as compactions."""

from msgspec import Struct

from okami_desktop.runtime.agents.claude.usage import Reply, ReplyLine, UsageParser
from okami_desktop.runtime.agents.lines import State
from okami_desktop.runtime.agents.records import decoder

OPEN_CALLS_KEPT = 64


class _Call(Reply, rename="camel"):
    request_id: str | None = None


class _Attachment(Struct):
    sent: _Call | None = None
    came: _Call | None = None


class _Line(ReplyLine):
    uuid: str | None = None
    parent_uuid: str | None = None
    attachment: _Attachment | None = None


class _State(State):
    models: dict[str, str] = {}  # By the uuid of each of a call's lines.


class CallLogParser(UsageParser):
    state_type = _State
    decode = staticmethod(decoder(_Line))
    types = ("assistant", "attachment")

    def handle(self, record: ReplyLine, position: int) -> None:
        """A call's model and its usage are on different lines of one chain."""
        assert isinstance(record, _Line)
        models, attachment = self.state.models, record.attachment or _Attachment()
        model = (attachment.sent and attachment.sent.model) or models.get(record.parent_uuid or "")
        if came := attachment.came:
            record.type, record.request_id = "assistant", came.request_id or record.uuid
            record.message = Reply(came.id, came.model or model, came.usage)
        elif model and record.uuid:
            models[record.uuid] = model
            if len(models) > OPEN_CALLS_KEPT:
                del models[next(iter(models))]
        super().handle(record, position)
