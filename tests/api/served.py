"""An owner with its HTTP server on, and a client for it."""

import asyncio
import json
import subprocess
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import NamedTuple

import aiohttp

from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.owning import owning
from okami_desktop.runtime.api.standing import Address, Listener
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.owner import try_to_own
from tests.sandbox import NO_AGENTS, OKAMI, eventually

TOKEN = "dummy-token-0123456789"
PATIENCE_S = 60
NO_TOTAL = aiohttp.ClientTimeout(sock_read=PATIENCE_S)  # A stream may stay open for hours.


class Reply(NamedTuple):
    status: int
    body: object
    headers: object

    @property
    def problem(self):
        return self.status, self.body["error"]["code"]


class Frame(NamedTuple):
    event: str
    data: object
    id: str


class Events:
    def __init__(self, response):
        self.response = response

    async def next(self) -> Frame | None:
        """None at the end of the stream."""
        async with asyncio.timeout(PATIENCE_S):
            while block := await self.response.content.readuntil(b"\n\n"):
                fields = dict(line.split(": ", 1) for line in block.decode().strip().split("\n"))
                if "event" in fields:
                    return Frame(fields["event"], json.loads(fields["data"]), fields.get("id", ""))
        return None

    async def until(self, condition) -> list[Frame]:
        """Up to and including the first frame that meets the condition."""
        frames = [await self.next()]
        while not condition(frames[-1]):
            frames.append(await self.next())
        return frames


class Client:
    """`await api("POST", "/api/tasks", {...})`. Options go on to aiohttp."""

    def __init__(self, session, url, token):
        self.session, self.url, self.token = session, url, token

    async def __call__(self, method, path, body=None, **options) -> Reply:
        async with self._request(method, path, json=body, **options) as response:
            content = await response.read()
            return Reply(response.status, json.loads(content or "null"), response.headers)

    async def get(self, path, **params):
        reply = await self("GET", path, params=params)
        assert reply.status == 200, reply.body
        return reply.body

    @asynccontextmanager
    async def stream(self, path, **options):
        async with self._request("GET", path, **options) as response:
            assert response.status == 200, await response.text()
            yield Events(response)

    def _request(self, method, path, *, token=None, headers=None, **options):
        token = self.token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        return self.session.request(method, self.url + path, headers=headers, **options)


@asynccontextmanager
async def client(url, token=TOKEN):
    async with aiohttp.ClientSession(read_bufsize=2**24, timeout=NO_TOTAL) as session:
        yield Client(session, url, token)


@asynccontextmanager
async def served(environ):
    """In the test's own process. The client also has `runtime` and `failures`."""
    folder = DataFolder.find(environ)
    with ExitStack() as stack:
        assert stack.enter_context(try_to_own(folder))
        runtime, failures = Runtime(folder, LocalHost(environ)), []
        runtime.background.failures.subscribe(failures.append)
        listener = runtime.service(Listener)
        listener.insisted = Address("127.0.0.1", 0)
        token, _key = await runtime.service(Keys).create("tests", ["admin"], "tests")
        runtime.start()
        try:
            async with owning(runtime, print):
                await runtime.open_tasks()
                await eventually(lambda: listener.url.value or failures)
                assert not failures
                async with client(listener.url.value, token) as api:
                    api.runtime, api.failures = runtime, failures
                    yield api
        finally:
            await runtime.stop()


@contextmanager
def serving(environ, *arguments):
    """`okami serve` as a process, which takes `TOKEN`. It also has `url`."""
    with subprocess.Popen(
        [*OKAMI, "serve", *(arguments or ("--port", "0"))],
        env={"OKAMI_API_TOKEN": TOKEN} | environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.terminate()


def without_agents(sandbox):
    return NO_AGENTS | sandbox.environ
