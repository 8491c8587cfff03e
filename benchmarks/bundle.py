"""The bundle's start against the installed package's. Run `make bundle` first."""

import time
from contextlib import suppress
from functools import partial

from benchmarks import report
from benchmarks.field import ROOT, Field
from benchmarks.measure import Command, take_turns
from okami_desktop.runtime.api.control import NoAnswerError, call_owner
from okami_desktop.runtime.data_folder import DataFolder
from tools.virtual_display import virtual_display

BUNDLE = ROOT / "dist/okami/okami"


def compare(field: Field, rounds: int) -> None:
    (field.okami + "search anything").run()  # Fills the store, if it is empty.
    folder = DataFolder(str(field.data["okami"]))
    with virtual_display() as display:
        environ = field.okami.environ | {"DISPLAY": display}
        ways = {"okami": Command([BUNDLE], environ), "package": Command(field.okami.argv, environ)}
        launches = {name: partial(_launch_s, way, folder) for name, way in ways.items()}
        report.line("Bundle: launch to live status", "s", **take_turns(rounds, **launches))
        totals = {name: lambda way=way: (way + "usage").run()[0] for name, way in ways.items()}
        report.line("Bundle: repeated totals", "s", **take_turns(rounds, **totals))


def _launch_s(okami: Command, folder: DataFolder) -> float:
    """Seen from outside: the socket answers once the window is painted and has its live status."""
    started = time.perf_counter()
    with (okami + "--view overview").start() as window:
        while window.poll() is None:
            with suppress(NoAnswerError):
                call_owner(folder, "ping")
                elapsed_s = time.perf_counter() - started
                window.terminate()
                return elapsed_s
            time.sleep(0.003)
    raise SystemExit(f"{okami.argv} did not start")
