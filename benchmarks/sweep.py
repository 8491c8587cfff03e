"""Every view, command and reading route, to find the slowest. Give it a seed of your own."""

import json
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial

from benchmarks import report
from benchmarks.api import ENVIRON
from benchmarks.api_probe import ask, connect
from benchmarks.field import Field
from benchmarks.measure import Command, probe_environ, take_turns
from tools.virtual_display import virtual_display

COMMANDS = (
    *("--version", "usage", "usage --by session", "sessions", "search the", "show {session}"),
    *("doctor", "hosts list", "keys list", "index", "backup {scratch}"),
)
QUERIES = {"/api/search": "?q=the", "/api/sessions/{session_id}": ""}
# These need a display, or a file to name.
LEFT_OUT = ("stream", "computer/", "files/read")
VISITS = 3


def compare(field: Field, rounds: int) -> None:
    field.empty("okami")
    okami = Command(field.okami.argv, field.okami.environ | ENVIRON)
    session = json.loads((okami + "sessions --json").run()[1])["sessions"][0]["id"]
    _commands(field, okami, session, rounds)
    _routes(okami, session, rounds)
    _views(field)


def _commands(field: Field, okami: Command, session: str, rounds: int) -> None:
    for line in COMMANDS:
        command = okami + line.format(session=session, scratch=field.work)
        times = take_turns(rounds, okami=lambda command=command: command.run()[0])
        report.line(f"`okami {line.partition(' {')[0]}`", "s", **times)
    for backup in field.work.glob("okami-*.zip"):
        backup.unlink()


def _routes(okami: Command, session: str, rounds: int) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(
            (okami + "serve --port 0").start(stdout=subprocess.PIPE, text=True)
        )
        stack.callback(server.terminate)
        connection = connect(server.stdout.readline().split()[-1])

        def milliseconds(path: str) -> float:
            started = time.perf_counter()
            ask(connection, path)
            return 1000 * (time.perf_counter() - started)

        for path, methods in json.loads(ask(connection, "/api/openapi.json"))["paths"].items():
            is_plain = "{" not in path and not any(word in path for word in LEFT_OUT)
            if "get" in methods and (is_plain or path in QUERIES):
                asked = path.format(session_id=session) + QUERIES.get(path, "")
                times = take_turns(rounds, okami=partial(milliseconds, asked))
                report.line(f"`GET {path}`", "ms", **times)


def _views(field: Field) -> None:
    stalls = defaultdict(list)
    with virtual_display() as display:
        environ = field.python.environ | ENVIRON | probe_environ(field.work, display)
        probe = Command(field.python.argv, environ) + "-P -m benchmarks.probe sweep_probe.visit_all"
        for _each in range(VISITS):
            for name, value in map(str.split, probe.run()[1].splitlines()):
                stalls[name].append(float(value))
    for name, figures in stalls.items():
        visit, view = name.split(":")
        what = "first visit to" if visit == "first" else "return to"
        report.line(f"Longest stall: {what} {view}", "ms", statistics.median(figures))
