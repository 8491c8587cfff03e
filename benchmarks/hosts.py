"""SSH hosts: real OpenSSH servers on loopback, behind a relay that adds a round trip of 50 ms."""

import json
import shlex
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import live_session, report
from benchmarks.answers import check_usage
from benchmarks.field import corpus
from benchmarks.measure import Command, probe_environ, take_turns
from tests.sandbox import Sandbox
from tests.ssh.server import USER, SshServer, public
from tools.virtual_display import virtual_display

ROUND_TRIP_S = 0.05
FIRST_SYNC_MB = 100
CROWD, CROWD_MB = 10, 10


def compare(work: Path, python: Path, rounds: int, idle_s: int) -> None:
    _first_sync(work, python, rounds)
    with virtual_display() as display:
        environ = probe_environ(work, display)
        _one_host(work, python, environ, idle_s)
        _crowd(work, python, environ)


def _first_sync(work: Path, python: Path, rounds: int) -> None:
    home = corpus(work, FIRST_SYNC_MB, 1)
    expected = json.loads((home / "expected.json").read_text())
    with _hosts([home]) as (client, (server,)):
        okami = Command([python, "-P", "-m", "okami_desktop"], client.environ)

        def sync() -> float:
            for file in client.data.glob("history.db*"):
                file.unlink()
            elapsed_s, output = (okami + "usage --json").run()
            check_usage("okami", output, expected)
            return elapsed_s

        times = take_turns(rounds, okami=sync, tar_through_ssh=partial(_tar_s, server, home))
        report.line(f"First sync of {FIRST_SYNC_MB} MB, with its search index", "s", **times)
        again = take_turns(rounds, okami=lambda: (okami + "usage --json").run()[0])
        report.line("Repeated totals", "s", **again)
        server.stop()
        report.line("Repeated totals, host refusing", "s", (okami + "usage --json").run()[0])


def _tar_s(server: SshServer, home: Path) -> float:
    known, target = server.path / "known_hosts", server.path / "unpacked"
    known.write_text(f"{server.address} {public(server.host_key)}\n")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    ssh = ["ssh", "-C", "-F/dev/null", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={known}"]
    ssh += ["-i", str(server.key), "-p", str(server.port), f"{USER}@127.0.0.1"]
    pack = shlex.join(["tar", "cf", "-", "-C", str(home), ".claude", ".codex"])
    line = f"{shlex.join([*ssh, pack])} | tar xf - -C {shlex.quote(str(target))}"
    return Command(["/bin/sh", "-c", line], {"PATH": "/usr/bin:/bin"}).run()[0]


def _one_host(work: Path, python: Path, environ: dict[str, str], idle_s: int) -> None:
    home = corpus(work, FIRST_SYNC_MB, 1)
    live_session.write(home)
    try:
        with _hosts([home]) as (client, (server,)):
            relay = server.relay

            def bytes_per_s() -> float:
                time.sleep(2)
                before = relay.sent + relay.received
                time.sleep(idle_s)
                return (relay.sent + relay.received - before) / idle_s

            environ = client.environ | environ | {"REMOTE_HOME": str(home)}
            figures = _probe(python, environ, "follow", "idle", bytes_per_s)
            report.line("Remote line to visible", "ms", statistics.median(figures["append"]))
            report.line("Idle host, both ways", "B/s", figures["idle"][0])
            report.line("Logins, over a first sync and all of that", "", server.logins)
    finally:
        live_session.path(home).unlink()


def _crowd(work: Path, python: Path, environ: dict[str, str]) -> None:
    with _hosts([corpus(work, CROWD_MB, seed) for seed in range(2, 2 + CROWD)]) as (client, _all):
        figures = _probe(python, client.environ | environ, "crowd", "keystroke")
    report.line(f"{CROWD} hosts of {CROWD_MB} MB: first sync", "s", figures["synced"][0])
    report.line(f"{CROWD} hosts: longest stall during it", "ms", max(figures["syncing"]))
    later = max(max(figures[name]) for name in ("switch", "filter", "keystroke"))
    report.line(f"{CROWD} hosts: longest stall on a switch, filter or keystroke", "ms", later)


def _probe(
    python: Path,
    environ: dict[str, str],
    scenario: str,
    last: str,
    while_idle: Callable[[], float] = float,
) -> dict[str, list[float]]:
    figures = defaultdict(list)
    command = Command([python, "-P", "-m", "benchmarks.probe", f"host_probe.{scenario}"], environ)
    with command.start(stdout=subprocess.PIPE, text=True) as process:
        for name, value in map(str.split, process.stdout):
            figures[name].append(while_idle() if name == "idle" else float(value))
            if name == "idle":
                process.terminate()
    if last not in figures:
        raise SystemExit(f"The window's scenario “{scenario}” did not finish.")
    return figures


@contextmanager
def _hosts(homes: list[Path]) -> Iterator[tuple[Sandbox, list[SshServer]]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        client, servers = Sandbox(folder / "client"), []
        for number, home in enumerate(homes):
            server = SshServer(folder / f"server-{number}", environ={"HOME": str(home)})
            servers.append(stack.enter_context(server))
            server.relay.round_trip_s = ROUND_TRIP_S
            server.add_to(client, f"host-{number}")
        yield client, servers
