"""The processes on a terminal's device, such as /dev/pts/3. All of it blocks."""

import time

from okami_desktop.runtime.hosts.base import Host, Process
from okami_desktop.runtime.terminals.server import TIMEOUT_S

GRACE_S = 2


def devices_of(host: Host, pids: list[int]) -> dict[int, str]:
    return _ps(host, "-p", [str(pid) for pid in pids])


def running_on(host: Host, devices: list[str]) -> list[Process]:
    pids = _ps(host, "-t", [device.removeprefix("/dev/") for device in devices])
    return [process for pid in pids if (process := host.process(pid))]


def kill_stragglers(host: Host, processes: list[Process]) -> None:
    def lives(process: Process) -> bool:
        found = host.process(process.pid)
        return found is not None and abs(found.started_ms - process.started_ms) < 1000

    deadline = time.monotonic() + GRACE_S
    while (processes := list(filter(lives, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    if pids := [str(process.pid) for process in processes]:
        host.run(["/bin/sh", "-c", 'kill -KILL "$@"', "sh", *pids], TIMEOUT_S)


def _ps(host: Host, option: str, wanted: list[str]) -> dict[int, str]:
    if not (wanted and (ps := host.which("ps"))):
        return {}
    listed = host.run([ps, "-o", "pid=", "-o", "tty=", option, ",".join(wanted)], TIMEOUT_S)
    return {int(pid): f"/dev/{tty}" for pid, tty in map(str.split, listed.text.splitlines())}
