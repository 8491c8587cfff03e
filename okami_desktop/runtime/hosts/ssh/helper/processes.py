"""The host's processes, from /proc. Without it, only a process whose id is known can be seen."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial

from okami_desktop.runtime.hosts import files
from okami_desktop.runtime.hosts.base import Process
from okami_desktop.runtime.hosts.programs import program_name, run

HAS_PROC = os.path.exists("/proc/self/stat")
PS_TIMEOUT_S = 10


def get(pid: int) -> Process | None:
    if not HAS_PROC:
        return _ask_ps(pid)
    fields = _status(pid)[1]
    if not fields or fields[0] == "Z":
        return None
    started_s = _boot_s() + int(fields[19]) / os.sysconf("SC_CLK_TCK")
    return Process(pid, _argv(pid), _cwd(pid), round(started_s * 1000), fields[19])


def named(program: str, home: str, variable: str, mark: str) -> list[Process]:
    """Less those that this Okami started, and the binaries that launchers started."""
    parents = {}
    for pid in pids():
        name, fields = _status(pid)
        if fields and program_name(name, partial(_argv, pid)) == program:
            parents[pid] = int(fields[1])
    found = _existing([pid for pid, parent in parents.items() if parent not in parents])
    others = (p for p in found if p.cwd and not label(p.pid, variable).startswith(mark + "/"))
    home = os.path.realpath(home)
    return [p for p in others if os.path.realpath(label(p.pid, "HOME") or home) == home]


def children(parent: int) -> list[Process]:
    return _existing([pid for pid in pids() if _status(pid)[1][1:2] == [str(parent)]])


def working_in(folder: str) -> list[Process]:
    folder = os.path.realpath(folder)
    return _existing([pid for pid in pids() if files.is_within(_cwd(pid), folder)])


def label(pid: int, variable: str) -> str:
    return dict(variables(_read(pid, "environ"))).get(variable, "")


def variables(block: str) -> Iterator[tuple[str, str]]:
    for entry in block.split("\0"):
        name, equals, value = entry.partition("=")
        if name and equals:
            yield name, value


def pids() -> list[int]:
    return [int(name) for name in files.names("/proc") if name.isdecimal()]


def _ask_ps(pid: int) -> Process | None:
    argv = ["/bin/ps", "-ww", "-o", "stat=", "-o", "lstart=", "-o", "command=", "-p", str(pid)]
    words = os.fsdecode(run(argv, {**os.environ, "LC_ALL": "C"}, PS_TIMEOUT_S).data).split()
    if not words or words[0].startswith("Z"):
        return None
    started_s = time.mktime(time.strptime(" ".join(words[1:6])))
    return Process(pid, words[6:], "", round(started_s * 1000))


def _existing(pids: list[int]) -> list[Process]:
    return [process for process in map(get, pids) if process]


def _status(pid: int) -> tuple[str, list[str]]:
    before, _, after = _read(pid, "stat").rpartition(")")
    return before.partition("(")[2], after.split()


def _argv(pid: int) -> list[str]:
    line = _read(pid, "cmdline")
    words = (line[:-1] if line.endswith("\0") else line).split("\0")
    return words[0].split() if len(words) == 1 else words  # A program may set its own title.


def _cwd(pid: int) -> str:
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/cwd")
    return ""


def _read(pid: int, name: str) -> str:
    with suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
        return os.fsdecode(file.read())
    return ""


@lru_cache(maxsize=1)
def _boot_s() -> int:
    with open("/proc/stat", "rb") as file:
        return next(int(line.split()[1]) for line in file if line.startswith(b"btime"))
