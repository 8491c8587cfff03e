"""A backend on loopback, which a test can break in several ways."""

import asyncio
import json

from aiohttp import web

from okami_desktop.runtime.backends import follower, standing
from okami_desktop.runtime.backends.service import Backends
from tests.backends.samples import BAKERY
from tests.sandbox import eventually

TOKEN = "crusty-loaf-8841"


class Server:
    def __init__(self, state=BAKERY, token=TOKEN):
        self.state, self.token, self.port = state, token, 0
        self.has_stream, self.has_state, self.redirect = True, True, ""
        self.requests, self._streams = [], set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    async def __aenter__(self):
        """Again on the same port after `stop`."""
        app = web.Application()
        app.router.add_get("/api/mission-control/{route}", self._answer)
        self._runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def stop(self, *_error):
        self.end_streams()
        if self._runner.server:
            await self._runner.cleanup()

    __aexit__ = stop

    def change(self, state):
        self.state = state
        self.send("state", self._body())

    def send(self, event, data):
        for stream in self._streams:
            stream.put_nowait(f"event: {event}\ndata: {data}\n\n")

    def end_streams(self):
        for stream in self._streams:
            stream.put_nowait("")

    def asked(self, route):
        return sum(each == route for each, _token in self.requests)

    def _body(self):
        return self.state if isinstance(self.state, str) else json.dumps(self.state)

    async def _answer(self, request):
        route, given = request.match_info["route"], request.headers.get("Authorization", "")
        self.requests.append((route, given))
        if self.redirect:
            raise web.HTTPTemporaryRedirect(self.redirect + request.path)
        if self.token and given != f"Bearer {self.token}":
            return web.json_response({"error": f"No such key: {given[7:]}"}, status=401)
        if route == "state" and self.has_state:
            return web.Response(text=self._body(), content_type="application/json")
        if route != "stream" or not self.has_stream:
            raise web.HTTPNotFound
        reply = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._streams.add(stream := asyncio.Queue())
        try:
            await reply.prepare(request)
            text = f": ping\n\nevent: state\ndata: {self._body()}\n\n"
            while text:
                await reply.write(text.encode())
                text = await stream.get()
        finally:
            self._streams.discard(stream)
        return reply


def hurry(monkeypatch):
    waits = {"POLL_S": 0.02, "REST_S": 0, "STREAM_AGAIN_S": (0.02, 0.05), "HEAD_START_S": 10}
    for name, seconds in waits.items():
        monkeypatch.setattr(follower, name, seconds)


def stand(runtime):
    runtime.background.start(standing.run(runtime))
    return runtime.service(Backends)


async def add(backends, url, name="bakery", token=TOKEN):
    book = await backends.book()
    await book.save(await book.test(name, url, token, is_new=True))
    return await seen(backends, lambda state: not state.is_stale, name)


def seen(backends, condition, name="bakery"):
    return eventually(lambda: (state := backends.get(name)) and condition(state) and state)
