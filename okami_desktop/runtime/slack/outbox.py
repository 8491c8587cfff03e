"""What Okami says in threads by itself. It is stored until Slack has taken it."""

import asyncio
from collections.abc import Iterable

from okami_desktop.domain.slack import SlackDownError, SlackError, SlackRefusedError, Thread
from okami_desktop.domain.slack_text import from_slack, to_messages
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.slack.journal import Journal
from okami_desktop.runtime.slack.memory import Kept, Letter
from okami_desktop.runtime.slack.sockets import retry_delays
from okami_desktop.runtime.slack.web import Web

MOST_MESSAGES = 20


class Outbox:
    def __init__(
        self, web: Web, unsent: Kept[tuple[Letter, ...]], journal: Journal, work: Background
    ) -> None:
        self._web, self._unsent, self._journal, self._work = web, unsent, journal, work
        self._busy: set[str] = set()  # Channels.
        self.add([], [])

    def say(self, threads: Iterable[Thread], markdown: str) -> None:
        self.add(threads, messages_of(markdown))

    def add(self, threads: Iterable[Thread], messages: list[str]) -> None:
        letters = (Letter(thread, text) for thread in threads for text in messages)
        self._unsent.set((*self._unsent.value, *letters))
        for channel in {each.thread.channel for each in self._unsent.value} - self._busy:
            self._busy.add(channel)
            self._work.start(self._send_all(channel))

    async def _send_all(self, channel: str) -> None:
        delays = retry_delays()
        while letter := next((e for e in self._unsent.value if e.thread.channel == channel), None):
            try:
                await self._web.post(letter.thread, (letter.text, None))
                self._journal.note("out", channel, from_slack(letter.text, ""))
            except SlackRefusedError:
                return  # It goes out with the next tokens.
            except SlackDownError:
                await asyncio.sleep(next(delays))
                continue
            except SlackError as error:
                self._journal.note("failed", channel, str(error))
            self._unsent.set(tuple(each for each in self._unsent.value if each is not letter))
            delays = retry_delays()
        self._busy.remove(channel)


def messages_of(markdown: str) -> list[str]:
    """Slow for a long text: call it on a thread then."""
    messages = to_messages(markdown)
    if len(messages) > MOST_MESSAGES:
        messages[MOST_MESSAGES:] = [_("The rest is too long for Slack. Read it in Okami.")]
    return messages
