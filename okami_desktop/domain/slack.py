"""Slack's threads and members, and the state of our connection."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.i18n import _

SENDER = "Slack bridge"  # Of its events. No member of a team can have a space in its name.
TrafficKind = Literal["in", "out", "asked", "answered", "ignored", "failed"]
_MEMBER = re.compile(r"[UW][A-Z0-9]{8,}")
_HEADING = re.compile(r"\[SLACK MESSAGE\] channel (\S+), thread_ts (\S+),")


class SlackError(OkamiError):
    """Slack would not do this one thing."""

    api_code = "SLACK_FAILED"


class SlackDownError(SlackError):
    """It may work later."""


class SlackRefusedError(SlackError):
    """Nothing works until the user changes the app or its tokens."""


class Thread(Struct, frozen=True, array_like=True):
    channel: str
    ts: str  # Looks like a number, but is an id.

    @property
    def is_direct(self) -> bool:
        return self.channel.startswith("D")


class ThreadReply(Struct, frozen=True):
    channel: Annotated[str, Meta(min_length=1, max_length=64)]
    thread_ts: Annotated[str, Meta(min_length=1, max_length=64)]
    text: Annotated[str, Meta(min_length=1, max_length=60_000, description="Markdown")]


class Tokens(Struct, frozen=True):
    bot: str = ""
    app: str = ""

    def check(self) -> None:
        if not re.fullmatch(r"xoxb-[\w-]+", self.bot, re.ASCII):
            raise InvalidInputError(
                _("The bot token begins with xoxb-. Copy it from OAuth & Permissions.")
            )
        if not re.fullmatch(r"xapp-[\w-]+", self.app, re.ASCII):
            raise InvalidInputError(
                _("The app token begins with xapp-. Make one under Basic Information.")
            )


class Link(StrEnum):
    OFF = "off"
    CONNECTING = "connecting"
    CONNECTED = "connected"
    RETRYING = "retrying"
    STOPPED = "stopped"  # Until the user acts.


class Connection(Struct, frozen=True):
    link: Link = Link.OFF
    cause: str = ""
    workspace: str = ""
    bot: str = ""
    is_shared: bool = False  # Another program has the app's socket too, and takes some messages.


class Traffic(Struct, frozen=True):
    number: int
    at_ms: int
    kind: TrafficKind
    who: str
    text: str


def member_ids(typed: Iterable[str]) -> tuple[str, ...]:
    """However they were pasted: with commas, in any case, or as <@U123>."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;<>@]+", " ".join(typed).upper())))


def checked_member_ids(typed: str) -> tuple[str, ...]:
    for each in (ids := member_ids([typed])):
        if not _MEMBER.fullmatch(each):
            message = _("“{text}” is not a member id. One looks like U012AB3CDE.")
            raise InvalidInputError(message.format(text=each[:40]))
    return ids


def for_assistant(thread: Thread, sender: str, text: str) -> str:
    place = "a direct message" if thread.is_direct else "a channel, where others read along"
    return (
        f"{_heading(thread)} from {sender}, in {place}\n{text}\n\n"
        "(Answer with the slack_reply tool. Without it, your last message goes to the thread.)"
    )


def reminder(thread: Thread) -> str:
    return (
        f"{_heading(thread)} still has no answer.\n"
        "Write the answer for this thread alone now. Your last message goes there."
    )


def thread_of(payload: str) -> Thread | None:
    found = _HEADING.match(payload)
    return Thread(found[1], found[2]) if found else None


def _heading(thread: Thread) -> str:
    return f"[SLACK MESSAGE] channel {thread.channel}, thread_ts {thread.ts},"
