"""Decides which of Slack's messages are for the assistant, and stores each of those once."""

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.slack import SENDER, Thread, for_assistant, member_ids
from okami_desktop.domain.slack_text import from_slack
from okami_desktop.domain.team import ASSISTANT
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.slack.journal import Journal
from okami_desktop.runtime.slack.memory import Memory, remember
from okami_desktop.runtime.slack.outbox import Outbox
from okami_desktop.runtime.slack.web import Web

WRITTEN_BY_HAND = (
    None,
    "thread_broadcast",
    "file_share",
)  # Other subtypes are edits, joins and such.


class File(Struct):
    name: str | None = None


class Message(Struct):
    type: str
    channel: str
    ts: str
    user: str
    text: str = ""
    thread_ts: str | None = None
    channel_type: str = ""
    subtype: str | None = None
    bot_id: str | None = None
    files: list[File] = []


def is_allowed(runtime: Runtime, user: str) -> bool:
    return user in member_ids(runtime.settings.value.slack.allowed_users)


class Inbox:
    def __init__(
        self, runtime: Runtime, web: Web, memory: Memory, outbox: Outbox, journal: Journal
    ) -> None:
        self._runtime, self._web, self._memory = runtime, web, memory
        self._outbox, self._journal = outbox, journal

    async def take(self, message: Message, own_id: str) -> bool:
        """False if it could not be stored, so that Slack should send it again."""
        thread = Thread(message.channel, message.thread_ts or message.ts)
        if not self._addresses_us(message, thread, own_id):
            return True
        if not is_allowed(self._runtime, message.user):
            self._journal.note("ignored", message.user, _("Not on the list of allowed people."))
            return True
        name, seen = await self._web.name_of(message.user), self._memory.seen
        # A mention comes twice, under two event ids. A retry has the same message id too.
        if (key := Thread(message.channel, message.ts)) in seen.value:
            return True
        remember(seen, key)  # In the same write as its event.
        remember(self._memory.threads, thread)
        text = _text_of(message, own_id)
        try:
            payload = for_assistant(thread, f"{name} ({message.user})", text)
            await self._runtime.service(Scheduler).post(SENDER, ASSISTANT, payload, name=name)
        except OkamiError as error:
            self._journal.note("failed", name, str(error))
            if self._runtime.tasks.failure.value:
                seen.set(tuple(each for each in seen.value if each != key))
                return False
            self._outbox.say([thread], not_delivered(str(error)))
        else:
            self._journal.note("in", name, text)
        return True

    def _addresses_us(self, message: Message, thread: Thread, own_id: str) -> bool:
        if message.bot_id or message.user == own_id or message.subtype not in WRITTEN_BY_HAND:
            return False
        return bool(message.text.strip() or message.files) and (
            message.type == "app_mention"
            or message.channel_type == "im"
            or f"<@{own_id}>" in message.text
            or thread in self._memory.threads.value
        )


def not_delivered(cause: str) -> str:
    return _("The assistant did not get this message: {cause}").format(cause=cause)


def _text_of(message: Message, own_id: str) -> str:
    text = from_slack(message.text, own_id)
    if names := ", ".join(each.name or "?" for each in message.files):
        text += f"\n(Attached in Slack, where you cannot open it: {names})"
    return text.strip() or "(They mentioned you, and wrote nothing else.)"
