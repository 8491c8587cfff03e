"""What the tests of the panel's routes share."""

import asyncio
import json

from okami_desktop.runtime.api.keys import Keys
from tests.api.served import PATIENCE_S

MC, H = "/api/mission-control", "/api/hermes"
SECRET = "sk-ant-api03-Zq81xPlum7Quince4Fig"


async def key_with(api, *scopes):
    return (await api.runtime.service(Keys).create("limited", scopes, "tests"))[0]


async def done(api, method, path, body=None, status=200, **options):
    reply = await api(method, path, body, **options)
    assert reply.status == status, reply.body
    return reply.body


async def state_where(api, condition):
    """The first state on the stream that meets it."""
    async with asyncio.timeout(PATIENCE_S), api.stream(f"{MC}/stream") as events:
        frames = await events.until(lambda frame: frame.event == "state" and condition(frame.data))
    return frames[-1].data


def titles(state):
    return {column: [card["title"] for card in cards] for column, cards in state["kanban"].items()}


def leaks(secret, *replies):
    return secret in json.dumps(replies, ensure_ascii=False)
