"""Slack's Web API, at the pace that Slack allows, with its failures in the user's words."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Sequence
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.slack import (
    SlackDownError,
    SlackError,
    SlackRefusedError,
    Thread,
    Tokens,
)
from okami_desktop.domain.slack_forms import Block
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Observable

POST_EVERY_S = 1  # In one channel.
TIMEOUT_S = 15
NAME_WITHIN_S = 1  # A message has to be acknowledged within three.
REVOKED = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")

# The SDK logs tickets, and each failure that we report ourselves.
quiet = logging.Logger("slack_sdk", logging.CRITICAL)


class Web:
    def __init__(self, tokens: Tokens, base_url: str) -> None:
        self.tokens = tokens
        self.refusal = Observable("")  # Why nothing works any more.
        self.client = AsyncWebClient(
            tokens.bot,
            base_url or AsyncWebClient.BASE_URL,
            TIMEOUT_S,
            logger=quiet,
            retry_handlers=[AsyncRateLimitErrorRetryHandler(max_retry_count=3)],
        )
        if proxy_bypass_environment(urlsplit(self.client.base_url).netloc):
            self.client.proxy = None  # The SDK reads HTTPS_PROXY, but not NO_PROXY.
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._posted_at: dict[str, float] = {}
        self._names: dict[str, asyncio.Task[str]] = {}

    async def identity(self) -> dict[str, Any]:
        return await self._call(self.client.auth_test())

    async def socket_address(self) -> str:
        """Good for one connection."""
        opening = self.client.apps_connections_open(app_token=self.tokens.app)
        return str((await self._call(opening, _("the app token")))["url"])

    async def name_of(self, user: str) -> str:
        """Its id, if Slack does not say in time."""
        if user not in self._names:
            self._names[user] = asyncio.ensure_future(self._look_up(user))
        done, _late = await asyncio.wait([self._names[user]], timeout=NAME_WITHIN_S)
        return done.pop().result() if done else user

    async def post(
        self, thread: Thread, *messages: tuple[str, Sequence[Block] | None]
    ) -> list[str]:
        """Each is mrkdwn, with its blocks. They stay together and in order. Gives their ids."""
        ids: list[str] = []
        async with self._turns[thread.channel]:
            for text, blocks in messages:
                last = self._posted_at.get(thread.channel, -POST_EVERY_S)
                await asyncio.sleep(last + POST_EVERY_S - time.monotonic())
                posting = self.client.chat_postMessage(
                    channel=thread.channel,
                    thread_ts=thread.ts,
                    text=text,
                    blocks=blocks,
                    parse="none",
                    unfurl_links=False,  # Slack would fetch whatever address an agent wrote.
                    unfurl_media=False,
                )
                try:
                    ids.append((await self._call(posting))["ts"])
                except SlackError as error:
                    sent = _("{done} of {count} messages had been sent.")
                    if ids:
                        error.args = (f"{error} {sent.format(done=len(ids), count=len(messages))}",)
                    raise
                finally:
                    self._posted_at[thread.channel] = time.monotonic()
        return ids

    async def rewrite(self, channel: str, ts: str, text: str, blocks: Sequence[Block]) -> None:
        await self._call(
            self.client.chat_update(channel=channel, ts=ts, text=text, blocks=blocks, parse="none")
        )

    async def whisper(self, thread: Thread, user: str, text: str) -> None:
        await self._call(
            self.client.chat_postEphemeral(
                channel=thread.channel, thread_ts=thread.ts, user=user, text=text
            )
        )

    def close(self) -> None:
        for lookup in self._names.values():
            lookup.cancel()

    async def _look_up(self, user: str) -> str:
        try:
            found = (await self._call(self.client.users_info(user=user)))["user"]
        except SlackError:
            del self._names[user]
            return user
        return one_line(found.get("real_name") or found.get("name") or user, 80)

    async def _call(self, call: Awaitable[AsyncSlackResponse], token: str = "") -> dict[str, Any]:
        try:
            data = (await call).data
        except (aiohttp.ClientError, OSError, TimeoutError, ValueError) as error:
            cause = one_line(str(error)) or _("no answer in time")
            raise SlackDownError(_("Cannot reach Slack: {cause}").format(cause=cause)) from error
        except SlackApiError as error:
            raise self._explained(getattr(error.response, "data", None), token) from error
        if not isinstance(data, dict):
            raise self._explained(None, token)
        return data

    def _explained(self, data: object, token: str) -> SlackError:
        code = data.get("error") if isinstance(data, dict) else None
        if not code or code in PASSING:
            cause = code or _("its answer cannot be read")
            return SlackDownError(_("Cannot reach Slack: {cause}").format(cause=cause))
        if code in REVOKED or token:
            message = _("Slack refused {token} ({code}). Give Okami a new one.")
            self.refusal.set(message.format(token=token or _("the bot token"), code=code))
            return SlackRefusedError(self.refusal.value)
        advice = {
            "not_in_channel": _("Invite the app to the channel."),
            "missing_scope": _("Update the app from the manifest, and install it again."),
        }.get(code, "")
        return SlackError(f"{_('Slack refused: {code}.').format(code=code)} {advice}".strip())
