"""Real tmux, only ever on the sandbox's own socket."""

import os
import shutil
import subprocess
from contextlib import asynccontextmanager, suppress

import psutil
import pytest

from okami_desktop.runtime import system
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.terminals.service import Terminals
from tests.sandbox import NO_AGENTS, eventually

# Name another build to test that one.
TMUX = os.environ.get("OKAMI_TMUX_COMMAND") or shutil.which("tmux", path="/usr/bin:/bin")
SHELL = "PS1='$ ' exec bash --norc --noprofile"
# Shows each byte that it is given, in hex. Put the modes that it asks for in the braces.
ECHO_BYTES = (
    "stty raw -echo; printf '{}ready\\r\\n'; exec python3 -c '"
    "import os\nwhile data := os.read(0, 4096): os.write(1, data.hex().encode())'"
)


class Tmux:
    """The user's own way to the server that Okami starts."""

    def __init__(self, sandbox):
        if not TMUX:
            pytest.fail("These tests need tmux. Run `make test`.", pytrace=False)
        sandbox.environ |= {"OKAMI_TMUX_COMMAND": TMUX, "TMUX_TMPDIR": str(sandbox.home)}
        self.environ = sandbox.environ
        folder = os.path.dirname(system.control_address(sandbox.folder.path))
        self.socket = os.path.join(folder, "tmux.sock")

    def run(self, *arguments):
        argv = [TMUX, "-N", "-S", self.socket, *arguments]
        done = subprocess.run(argv, env=self.environ, capture_output=True, text=True, timeout=20)
        return done.stdout.strip()

    def sessions(self):
        return [name for name in self.run("ls", "-F", "#S").split() if "+" not in name]

    def crash(self):
        if pid := self.run("display", "-p", "#{pid}"):
            server = psutil.Process(int(pid))
            for process in [server, *server.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@asynccontextmanager
async def running(sandbox, environ=None, **options):
    """One run of the app."""
    runtime = Runtime(sandbox.folder, LocalHost(environ or NO_AGENTS | sandbox.environ), **options)
    failures = []
    runtime.background.failures.subscribe(failures.append)
    runtime.start()
    terminals = runtime.service(Terminals)
    terminals.runtime = runtime
    try:
        await terminals.open()
        yield terminals
    finally:
        await runtime.stop()
    assert failures == []


async def shows(terminals, name, text):
    agent = terminals.agent(name)
    with agent.watching():
        try:
            await eventually(lambda: text in agent.screen.value.text)
        except TimeoutError:
            pytest.fail(f"{text!r} is not in:\n{agent.screen.value.text}")
    return agent.screen.value


async def becomes(terminals, name, **fields):
    def matches():
        terminal = terminals.agents.value[name]
        return all(getattr(terminal, key) == value for key, value in fields.items()) and terminal

    try:
        return await eventually(matches)
    except TimeoutError:
        pytest.fail(f"{terminals.agents.value[name]} lacks {fields}")
