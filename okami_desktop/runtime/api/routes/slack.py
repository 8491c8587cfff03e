from typing import Literal

from msgspec import Struct

from okami_desktop.domain.access import Scope
from okami_desktop.domain.slack import Link, SlackError, Thread, ThreadReply
from okami_desktop.runtime.api.routing import ApiError, Call, Routes
from okami_desktop.runtime.slack.service import Slack

ROUTES = Routes("Slack")


class SlackHealth(Struct):
    ok: bool
    service: Literal["slack-bridge"]
    state: Link
    cause: str
    workspace: str


class Replied(Struct):
    ok: bool
    messages: int


@ROUTES.add("GET", "/api/slack/health", Scope.READ)
async def slack_health(call: Call) -> SlackHealth:
    """`ok` while connected to Slack. Otherwise `state` and `cause` say what is the matter."""
    now = call.runtime.service(Slack).connection.value
    is_up = now.link is Link.CONNECTED
    return SlackHealth(is_up, "slack-bridge", now.link, now.cause, now.workspace)


@ROUTES.add("POST", "/api/slack/reply", Scope.TASKS, errors=(403, 409, 502))
async def reply_in_slack(call: Call, body: ThreadReply) -> Replied:
    """Post Markdown in a thread, split as needed. It answers once Slack has taken all of it.

    403 unless an allowed person addressed the assistant in that thread; 409 while Slack is off;
    502 with Slack's reason if it refuses.
    """
    thread = Thread(body.channel, body.thread_ts)
    try:
        return Replied(True, await call.runtime.service(Slack).reply(thread, body.text))
    except SlackError as error:
        raise ApiError(502, error.api_code, str(error), ok=False) from error
