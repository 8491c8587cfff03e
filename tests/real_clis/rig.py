"""One real CLI in a scratch home, with a model server of its own."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path
from string import Template

import psutil
import pytest

from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.runtime.status.board import read_board
from tests.real_clis.clis import Cli
from tests.sandbox import ROOT, Sandbox
from tools.fake_model import offered_tools

PROGRAMS = ROOT / ".agents" / "node_modules" / ".bin"
HERMES_PROGRAM = ROOT / ".agents" / "hermes" / "bin" / "hermes"
PINS = ROOT / "tools" / "agents" / "package.json"
PATIENCE_S = 90
# A terminal UI waits to hear where the cursor is, and what kind of terminal it has.
REPLIES = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Rig:
    def __init__(self, path: Path, cli: Cli):
        node, self.program = (
            shutil.which("node", path=PROGRAMS) or shutil.which("node"),
            HERMES_PROGRAM if cli.kind == "hermes" else PROGRAMS / cli.kind,
        )
        if not node or not self.program.exists():
            pytest.fail(
                f"These tests need Node.js and {self.program}. Run `make test`, "
                f"which installs what {PINS.parent} names.",
                pytrace=False,
            )
        self.cli, self.kind, self.box = cli, cli.kind, Sandbox(path)
        self.project, self._log = path / "my project.é", path / "requests.jsonl"
        self._dump = path / "bodies.jsonl"
        self._output, self._started = path / "output.txt", []
        self._log.touch()
        # A folder with Node alone: the one that it is in may hold the user's own agents.
        for folder in ("bin", "tmp", self.project):
            (path / folder).mkdir()
        (path / "bin" / "node").symlink_to(node)
        if cli.kind == "hermes":
            (path / "bin" / "hermes").symlink_to(self.program)
        self.box.environ["PATH"] = f"{PROGRAMS}:{path / 'bin'}:/usr/bin:/bin"
        subprocess.run(
            ["git", "init", "-qb", "trunk", self.project], env=self.box.environ, check=True
        )
        server = [sys.executable, ROOT / "tools" / "fake_model.py", "--log", self._log]
        server += ["--dump", self._dump]
        self._server = subprocess.Popen(server, stdout=subprocess.PIPE, text=True)
        url = f"http://127.0.0.1:{int(self._server.stdout.readline())}"
        words = {"url": url, "project": self.project}
        self.environ = self.box.environ | {
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(path / "tmp")),
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            # The server refuses to be a proxy, so a CLI that tries the internet gets nowhere.
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1",
            **{name: Template(value).substitute(words) for name, value in cli.environ.items()},
        }
        for name, text in cli.files.items():
            (self.box.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.box.home / name).write_text(Template(text).substitute(words), "utf-8")

    def start(self, *arguments: str, **streams) -> psutil.Popen:
        with self._output.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output} | streams
            process = psutil.Popen(
                [self.program, *arguments],
                cwd=self.project,
                env=self.environ,
                start_new_session=True,
                **streams,
            )
        self._started.append(process)
        return process

    def start_in_terminal(self, *arguments: str) -> psutil.Popen:
        screen, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        process = self.start(*arguments, stdin=device, stdout=device, stderr=device)
        os.close(device)
        self._screen = screen
        threading.Thread(target=self._be_terminal, args=[screen], daemon=True).start()
        return process

    def type_after(self, shown: str, line: str) -> None:
        for awaited, keys in ((shown, line), (line, "\r")):
            self.wait_for(lambda _, text=awaited: text.encode() in self._output.read_bytes())
            os.write(self._screen, keys.encode())

    def _be_terminal(self, screen: int) -> None:
        with suppress(OSError), open(screen, "r+b", 0) as file, self._output.open("ab", 0) as log:
            while shown := file.read(65536):
                log.write(shown)
                file.writelines(reply for query, reply in REPLIES.items() if query in shown)

    def start_turn(self, prompt: str, *options: str) -> psutil.Popen:
        arguments = self.cli.one_turn.split()
        at = 0 if arguments[0].startswith("-") else 1  # After the subcommand.
        return self.start(*arguments[:at], *options, *arguments[at:], prompt)

    def turn(self, prompt: str, *options: str) -> None:
        assert self.start_turn(prompt, *options).wait(PATIENCE_S) == 0, self.output

    @property
    def output(self) -> str:
        plain = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", " ", self._output.read_text("utf-8", "replace"))
        return " ".join(plain.split())[-2000:]

    def requests(self) -> list[dict]:
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def bodies(self) -> list[dict]:
        """What the CLI sent to the model, for each request that offered tools."""
        bodies = [json.loads(line)["body"] for line in self._dump.read_bytes().splitlines()]
        return [body for body in bodies if offered_tools(body)]

    def sessions(self):
        self.box.history.catch_up()
        hits = self.box.history.sessions.page(SessionFilter(), None).hits
        return [hit.session for hit in hits]

    def board(self):
        self.box.history.catch_up()
        return read_board(self.box.history, {})

    def wait_for(self, condition):
        """The first board that meets the condition."""
        deadline = time.monotonic() + PATIENCE_S
        while not condition(board := self.board()):
            assert time.monotonic() < deadline, f"{board}\n{self.output}"
            time.sleep(0.1)
        return board

    def kill_all(self) -> None:
        """kill -9 for the CLIs that this rig started, and all that they started."""
        while self._started:
            process = self._started.pop()
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.communicate()

    def close(self) -> None:
        self.kill_all()
        self._server.kill()
        self._server.communicate()
        self.box.close()


def only(*kinds: str):
    return pytest.mark.parametrize("rig", kinds, indirect=True)


def call(name: str, arguments) -> str:
    """The keyword that makes the model call a tool."""
    return "FAKE_CALL:" + json.dumps({"name": name, "args": arguments}).encode().hex()


def okami(tool: str, **arguments) -> str:
    """The keyword that makes the model call a tool of `okami mcp`."""
    return call(tool, arguments).replace("FAKE_CALL", "FAKE_OKAMI")


def say(text: str) -> str:
    return "FAKE_SAY:" + text.encode().hex()
