"""A Slack workspace on loopback: the Web API and Socket Mode, as Slack documents them."""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from itertools import count

from aiohttp import WSMsgType, web

from tests.sandbox import eventually

BOT_TOKEN, APP_TOKEN = "xoxb-0000-dummy-bot-token", "xapp-1-A000-dummy-app-token"
BOT, ANA, STRANGER = "U0OKAMI000", "U0ANA00000", "U0STRANGER"
LONGEST = {"section": 3000, "context": 3000, "input": 2000, "button": 75, "option": 75}


class Workspace:
    def __init__(self):
        self.posts, self.updates, self.whispers, self.calls = [], [], [], []
        self.sockets, self.acks = [], []
        self.open_at_hello = []  # How many other sockets were open each time.
        self.faults = defaultdict(list)  # By method: an error's code or a status, for a call each.
        self.tokens = {BOT_TOKEN, APP_TOKEN}
        self.deaf = []  # Sockets that answer no ping.
        self.on_ack = lambda: None
        self._numbers, self._tickets, self._transports = count(1), set(), {}

    def texts(self, thread_ts):
        return [post["text"] for post in self.posts if post["thread_ts"] == thread_ts]

    def message(self, text, channel="D1", user=ANA, **more):
        kind = "im" if channel.startswith("D") else "channel"
        event = {"type": "message", "channel": channel, "channel_type": kind, "user": user}
        return event | {"text": text, "ts": self._ts()} | more

    async def say(self, text, **more):
        """Returns the message's id once it is acknowledged."""
        await self.deliver(event := self.message(text, **more))
        return event["ts"]

    async def deliver(self, event, **more):
        await self.acked(await self.offer(event, **more))

    async def offer(self, event, **more):
        payload = {"type": "event_callback", "event_id": f"Ev{next(self._numbers)}", "event": event}
        return await self._send("events_api", payload, **more)

    async def press(self, post, action_id, user=ANA, **entered):
        payload = {
            "type": "block_actions",
            "user": {"id": user},
            "channel": {"id": post["channel"]},
            "message": {"ts": post["ts"], "thread_ts": post["thread_ts"]},
            "state": {"values": {f"b{name}": {name: value} for name, value in entered.items()}},
            "actions": [{"action_id": action_id, "value": buttons(post)["deny"]["value"]}],
        }
        await self.acked(await self._send("interactive", payload))

    async def acked(self, envelope_id):
        await eventually(lambda: envelope_id in self.acks)

    async def disconnect(self, reason):
        await self.sockets[-1].send_json({"type": "disconnect", "reason": reason})

    def cut(self):
        self._transports[self.sockets[-1]].abort()

    async def _send(self, kind, payload, **more):
        await eventually(lambda: self.sockets)
        envelope = {"envelope_id": f"e{next(self._numbers)}", "type": kind, "payload": payload}
        await self.sockets[-1].send_json(envelope | {"accepts_response_payload": False} | more)
        return envelope["envelope_id"]

    def _ts(self):
        return f"1700000000.{next(self._numbers):05}0"  # A float would lose the last zero.

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        body = await request.json() if is_json else {**request.query, **await request.post()}
        token = request.headers["Authorization"].removeprefix("Bearer ")
        self.calls.append((method, time.monotonic()))
        fault = self.faults[method].pop(0) if self.faults[method] else None
        if fault == 429:
            limited = {"ok": False, "error": "ratelimited"}
            return web.json_response(limited, status=429, headers={"Retry-After": "1"})
        if isinstance(fault, int):
            return web.Response(status=fault, text="<html>Down</html>", content_type="text/html")
        if token not in self.tokens:
            fault = "invalid_auth"
        elif (token == APP_TOKEN) != (method == "apps.connections.open"):
            fault = "not_allowed_token_type"
        elif not are_valid(body.get("blocks", [])):
            fault = "invalid_blocks"
        answer = {"error": fault} if fault else self._answer(method, body, request.host)
        return web.json_response({"ok": not fault} | answer)

    def _answer(self, method, body, host):
        if method == "auth.test":
            return {"team": "Acme", "user": "okami", "user_id": BOT, "bot_id": "B1"}
        if method == "apps.connections.open":
            self._tickets.add(ticket := str(next(self._numbers)))
            return {"url": f"ws://{host}/link/?ticket={ticket}"}
        if method == "users.info":
            return {"user": {"id": body["user"], "name": "ana", "real_name": "Ana Souza"}}
        kept = {
            "chat.postMessage": self.posts,
            "chat.update": self.updates,
            "chat.postEphemeral": self.whispers,
        }[method]
        kept.append({"ts": self._ts()} | body)
        return {"channel": body["channel"], "ts": kept[-1]["ts"]}

    async def _link(self, request):
        self._tickets.remove(request.query["ticket"])  # Good for one connection.
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        self._transports[socket] = request.transport
        self.open_at_hello.append(len(self.sockets))
        self.sockets.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    self.on_ack()
                    self.acks.append(json.loads(frame.data)["envelope_id"])
                elif frame.type is WSMsgType.PING and socket not in self.deaf:
                    await socket.pong(frame.data)
        except (ConnectionError, asyncio.CancelledError):
            pass
        self.sockets.remove(socket)
        return socket


def buttons(post):
    actions = (block for block in post.get("blocks", ()) if block["type"] == "actions")
    return {each["action_id"]: each for block in actions for each in block["elements"]}


def verbatim(*posts):
    """The text of their code blocks."""
    blocks = (block for post in posts for block in post["blocks"] if block["type"] == "rich_text")
    return "".join(block["elements"][0]["elements"][0]["text"] for block in blocks)


def are_valid(blocks):
    def texts(block):
        element = block.get("element", {})
        yield from (("option", each["text"]) for each in element.get("options", ()))
        for part in (block.get("text"), block.get("label"), *block.get("elements", ())):
            if part and part["type"] == "plain_text":
                yield block["type"], part
            elif part and part["type"] == "button":
                yield "button", part["text"]

    found = (each for block in blocks for each in texts(block))
    return len(blocks) <= 50 and all(0 < len(text["text"]) <= LONGEST[kind] for kind, text in found)


@asynccontextmanager
async def workspace():
    slack, app = Workspace(), web.Application()
    app.router.add_route("*", "/api/{method}", slack._api)
    app.router.add_get("/link/", slack._link)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    slack.environ = {"OKAMI_SLACK_API_URL": f"http://127.0.0.1:{runner.addresses[0][1]}/api/"}
    try:
        yield slack
    finally:
        await runner.cleanup()
