"""Runs one program, and ends all that it started once it or Okami is gone.

Usage: keeper.py LIFELINE PROGRAM [ARGUMENT...]. LIFELINE is a pipe that only Okami holds open, so
even a kill -9 closes it. This file is run as a script, and the program waits for its imports.
SSH hosts run it too: see ssh/bundle.py.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # Built in. The wrapper around it takes as long as Python's start.

GRACE_S = 2
PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, argv: list[str]) -> None:
    os.set_inheritable(lifeline, False)
    child = _start(argv)
    for descriptor in (0, 1):  # So that each side sees when the other has closed its end.
        os.close(descriptor)
    _adopt_orphans()
    status = _wait(child, lifeline)
    if status is None:
        _send(-child, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_S
        while status is None and time.monotonic() < deadline:
            time.sleep(0.005)
            status = _reap(child)
    _send(-child, signal.SIGKILL)
    # Each death hands us the next generation.
    while True:
        children = [pid for pid in _children() if _send(pid, signal.SIGKILL)]
        if not children:
            break
        for pid in children:
            os.waitpid(pid, 0)
    code: int = -signal.SIGKILL
    if status is not None:
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    if code < 0:
        if code != -signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def _start(argv: list[str]) -> int:
    """Returns once the program runs, in a group of its own."""
    started, starting = os.pipe()
    child = os.fork()
    if not child:
        os.setpgid(0, 0)
        # It would inherit that Python ignores these.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        try:
            os.execv(argv[0], argv)
        except OSError as error:
            sys.exit(f"{argv[0]}: {error.strerror}")
    os.close(starting)
    os.read(started, 1)
    os.close(started)
    return child


def _adopt_orphans() -> None:
    """A tool that leaves the group and outlives its parent then becomes our child."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _wait(child: int, lifeline: int) -> int | None:
    """The child's status, or None if we are to end it."""
    import select

    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda _number, _frame: None)
    poll = select.poll()
    for descriptor in (lifeline, woken):
        poll.register(descriptor, select.POLLIN)
    while True:
        status = _reap(child)
        if status is not None:
            return status
        if lifeline in dict(poll.poll()) or signal.SIGTERM in os.read(woken, 512):
            return None


def _reap(child: int) -> int | None:
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid in (0, child):
            return status if pid else None


def _children() -> list[int]:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return []
    found = []
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def _send(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except OSError:  # It is gone, or has become another user's.
        return False
    return True


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
