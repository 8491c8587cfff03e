"""agentsview's search and live updates, which need its server."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

from benchmarks.field import Field

Search = Callable[[str], int]
_open = build_opener(ProxyHandler({})).open


@contextmanager
def listening(field: Field) -> Iterator[int]:
    """Its port, on which it answers a moment later."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = field.agentsview + f"serve --port {port} --no-browser --no-update-check"
    with command.start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield port
        finally:
            server.kill()


@contextmanager
def serving(field: Field) -> Iterator[Search]:
    def search(word: str) -> int:
        with _open(
            f"http://127.0.0.1:{port}/api/v1/search?q={word}&limit=500", timeout=60
        ) as reply:
            return len(json.load(reply)["results"] or ())

    with listening(field) as port:
        yield search


def seconds_until_found(search: Search, word: str, sessions: int = 1) -> float:
    started = time.perf_counter()
    while time.perf_counter() - started < 120:
        with suppress(OSError):  # It is still starting.
            if search(word) >= sessions:
                return time.perf_counter() - started
        time.sleep(0.01)
    raise SystemExit(f"agentsview did not find {word}")
