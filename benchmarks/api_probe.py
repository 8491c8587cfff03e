"""The probe's scenario for the state. Run by itself, it is the clients."""

import asyncio
import json
import selectors
import socket
import subprocess
import sys
import time
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import live_session
from benchmarks.probe import Stalls, say, until

TOKEN = "benchmark-token-0123456789"
STATE, STREAM = "/api/mission-control/state", "/api/mission-control/stream"
CLIENTS = 50
CARDS = 20, 2000
CHANGES = 9


def connect(url: str) -> HTTPConnection:
    return HTTPConnection(urlsplit(url).netloc, timeout=60)


def ask(connection: HTTPConnection, path: str, method: str = "GET", body: object = None) -> bytes:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    connection.request(method, path, body and json.dumps(body).encode(), headers)
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        raise OSError(f"{path} gave {reply.status}: {content[:200]!r}")
    return content


async def serve(window) -> None:
    from okami_desktop.domain.tasks import Column, Prompt, Task
    from okami_desktop.runtime.api.standing import Listener

    runtime = window.runtime
    tasks, listener = await runtime.open_tasks(), runtime.service(Listener)
    await until(lambda: runtime.follower.is_caught_up.value and listener.url.value)
    stalls = Stalls()
    for cards in CARDS:
        for number in range(len(tasks.cards), cards):
            task = Task(
                agent="claude",
                project=str(Path.home()),
                title=f"Make the worker pool retry request {number}",
                brief=Prompt("When a request ends early, the cache keeps half an answer. " * 5),
                column=(Column.BACKLOG, Column.TODO, Column.DONE)[number % 3],
            )
            task_id = tasks.create(task)
        await tasks.book.saved()
        await asyncio.sleep(1)
        argv = [sys.executable, "-P", "-m", __name__, listener.url.value, str(cards), task_id]
        await stalls.during("rest")
        await asyncio.to_thread(subprocess.run, argv, check=True)
        say(f"{cards}:stall", stalls._longest_s * 1000)


class Readers:
    """Each takes all that it is sent, and does no more with it than look for a marker."""

    def __init__(self, url: str) -> None:
        address, self._selector = urlsplit(url), selectors.DefaultSelector()
        request = f"GET {STREAM} HTTP/1.1\r\nHost: {address.netloc}\r\n"
        for _ in range(CLIENTS):
            reader = socket.create_connection((address.hostname, address.port))
            reader.sendall(f"{request}Authorization: Bearer {TOKEN}\r\n\r\n".encode())
            self._selector.register(reader, selectors.EVENT_READ)

    def wait_for(self, marker: bytes) -> None:
        """Until each has the whole of a frame that holds it."""
        tails = dict.fromkeys(self._selector.get_map(), b"")
        marked, deadline = set(), time.monotonic() + 60
        while tails:
            assert time.monotonic() < deadline, f"{marker} did not come"
            for key, _event in self._selector.select(1):
                data = key.fileobj.recv(1 << 20)
                if key.fd not in tails:
                    continue
                data = tails[key.fd] + data
                at = 0 if key.fd in marked else data.find(marker)
                tails[key.fd] = data[-len(marker) :]
                if at >= 0:
                    marked.add(key.fd)
                    if data.find(b"\n\n", at) >= 0:
                        del tails[key.fd]

    def drain(self) -> None:
        while ready := self._selector.select(0.4):
            for key, _event in ready:
                key.fileobj.recv(1 << 20)


def timed(name: str, *steps) -> None:
    started = time.perf_counter()
    for step in steps:
        step()
    say(name, 1000 * (time.perf_counter() - started))


def clients(url: str, cards: str, task_id: str) -> None:
    connection = connect(url)
    get = partial(ask, connection, STATE)

    def rename(title: str) -> None:
        ask(connection, f"/api/tasks/{task_id}", "PATCH", {"title": title})

    timed("first", get)
    state = json.loads(data := get())
    assert sum(map(len, state["kanban"].values())) == int(cards) and state["status"]["healthy"]
    say(f"{cards}:size", len(data) / 1000)
    for _ in range(50):
        timed(f"{cards}:state", get)
    for number in range(CHANGES):
        rename(f"written {number}")
        timed(f"{cards}:written", get)
        assert f"written {number}".encode() in get()

    [live] = (each for each in state["hermes"]["sessions"] if each["id"] == live_session.SESSION)
    readers = Readers(url)
    readers.wait_for(b"event: state")
    for number in range(1, CHANGES + 1):
        readers.drain()
        title = f"streamed {number}"
        timed(f"{cards}:card", partial(rename, title), partial(readers.wait_for, title.encode()))
        readers.drain()
        counted = b'"output_tokens":%d,' % (live["output_tokens"] + 200 * number)
        append = partial(live_session.append, Path.home(), title)
        timed(f"{cards}:line", append, partial(readers.wait_for, counted))


if __name__ == "__main__":
    clients(*sys.argv[1:])
