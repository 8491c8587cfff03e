"""The HTTP API: search against agentsview, and the state and its stream in the window."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from urllib.parse import quote

from benchmarks import live_session, report
from benchmarks.agentsview_server import listening
from benchmarks.answers import require
from benchmarks.api_probe import CARDS, CLIENTS, TOKEN, ask, connect
from benchmarks.field import Field
from benchmarks.measure import Command, probe_environ, take_turns, tree
from okami_desktop.runtime.agents import KINDS
from tools.virtual_display import virtual_display

LIMIT = 50
# The state asks programs for their versions and jobs. None may be this machine's own.
ENVIRON = {
    "PATH": "/usr/bin:/bin",
    "SHELL": "/bin/false",
    "OKAMI_API_TOKEN": TOKEN,
    "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    **{f"OKAMI_{name.upper()}_COMMAND": "true" for name in (*KINDS, "crontab", "systemctl")},
}
FIGURES = {
    "size": ("Size of the state", "kB"),
    "state": ("State", "ms"),
    "written": ("State straight after a write", "ms"),
    "card": (f"Renamed card to the last of {CLIENTS} stream clients", "ms"),
    "line": (f"Appended transcript line to the last of {CLIENTS} stream clients", "ms"),
    "stall": ("Longest stall meanwhile", "ms"),
}


def compare(field: Field, rounds: int, peers: list[str]) -> None:
    (field.okami + "search anything").run()  # Fills the store, if it is empty.
    search(field, rounds, peers)
    state(field)


def search(field: Field, rounds: int, peers: list[str]) -> None:
    """Each on a connection that stays open, and for the same number of results."""
    serve = Command(field.okami.argv, field.okami.environ | ENVIRON) + "serve --port 0"
    with ExitStack() as stack:
        server = stack.enter_context(serve.start(stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        ours, theirs = connect(server.stdout.readline().split()[-1]), None
        if "agentsview" in peers:
            if not (field.data["agentsview"] / "sessions.db").exists():
                (field.agentsview + "sync").run()
            theirs = HTTPConnection("127.0.0.1", stack.enter_context(listening(field)))
            _wait_for(theirs)
            _wait_for_rest()
        for word, sessions in field.expected["words"].items():
            query = f"search?q={quote(word)}&limit={LIMIT}"
            path, rival = f"/api/{query}&in=conversation", f"/api/v1/{query}"
            require(f"okami's search for {word}", json.loads(ask(ours, path))["total"], sessions)
            contestants = {"okami": partial(_search_ms, ours, path)}
            # It misses a word inside a run of CJK text, and a wrong answer has no time.
            if theirs and len(json.loads(ask(theirs, rival))["results"]) >= min(sessions, LIMIT):
                contestants["agentsview"] = partial(_search_ms, theirs, rival)
            what = f"Search over HTTP for a word in {sessions:,} conversations"
            report.line(what, "ms", **take_turns(5 * rounds, **contestants))
            wider = take_turns(rounds, okami=partial(_search_ms, ours, f"/api/{query}"))
            report.line(f"{what}, and in thinking and tool calls", "ms", **wider)


def state(field: Field) -> None:
    data = field.work / "api-data"
    shutil.rmtree(data, ignore_errors=True)
    shutil.copytree(field.data["okami"], data, ignore=shutil.ignore_patterns("state.db*", "*.sock"))
    (data / "config.toml").write_text("[api]\nenabled = true\nport = 0\n")
    live_session.write(field.home)
    try:
        with virtual_display() as display:
            environ = field.python.environ | ENVIRON | probe_environ(field.work, display)
            python = Command(field.python.argv, environ | {"OKAMI_DATA_DIR": str(data)})
            output = (python + "-P -m benchmarks.probe api_probe.serve").run()[1]
    finally:
        live_session.path(field.home).unlink()
        shutil.rmtree(data)
    figures = defaultdict(list)
    for name, value in map(str.split, output.splitlines()):
        figures[name].append(float(value))
    if f"{CARDS[-1]}:stall" not in figures:
        raise SystemExit(f"The scenario did not finish after:\n{output}")
    report.line("First state since the start", "ms", figures["first"][0])
    for cards in CARDS:
        for name, (what, unit) in FIGURES.items():
            median = statistics.median(figures[f"{cards}:{name}"])
            report.line(f"{what}, with {cards:,} cards", unit, median)


def _search_ms(connection: HTTPConnection, path: str) -> float:
    started = time.perf_counter()
    ask(connection, path)
    return 1000 * (time.perf_counter() - started)


def _wait_for_rest() -> None:
    """Both look through the files when they start, which would slow the other down."""
    servers, deadline = tree(os.getpid())[1:], time.monotonic() + 30
    while sum(each.cpu_percent(0.2) for each in servers) > 5 and time.monotonic() < deadline:
        continue


def _wait_for(connection: HTTPConnection) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            ask(connection, "/api/v1/search?q=anything")
        except OSError:
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(0.05)
        else:
            return
