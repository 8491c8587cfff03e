"""The installed command, run as a CLI runs it, and what the board makes of its signals."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from okami_desktop.domain.conversation import Action, Step
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result
from okami_desktop.runtime.hooks import signals
from okami_desktop.runtime.hooks.answers import open_call
from okami_desktop.runtime.hooks.setup import HookSetup
from okami_desktop.runtime.hooks.signals import Answer, Request, Signal, read_signals, record
from okami_desktop.runtime.hosts.local import LocalHost
from tests.sandbox import Sandbox, wait_until

KEY = "sk-ant-api03-Abc123Abc123Abc123"
EVENT = {
    "session_id": "s",
    "cwd": "/srv",
    "tool_name": "Bash",
    "tool_input": {"command": f"deploy {KEY} $(touch made) " + "x" * 300_000},
}


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path / 'it\'s "é" $(touch made) `touch made` $HOME')


def install(box):
    path = HookSetup(LocalHost(box.environ), box.folder).install("codex").path
    return json.loads(Path(path).read_text())["hooks"]["PermissionRequest"][0]["hooks"][0][
        "command"
    ]


def run_hook(box, command, shell="sh", **environ):
    done = subprocess.run(
        [shell, "-c", command],
        input=json.dumps(EVENT).encode(),
        env=box.environ | environ,
        cwd=box.home,
        capture_output=True,
        timeout=30,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    def is_ours(process):
        return any(str(box.home.parent) in word for word in process.info["cmdline"] or ())

    wait_until(lambda: not any(map(is_ours, psutil.process_iter(["cmdline"]))))
    assert not (box.home / "made").exists()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_request_leaves_a_small_private_masked_signal(box, shell):
    command = install(box)
    assert "$HOME" not in command  # Gemini CLI would expand it.
    run_hook(box, command, shell)
    wait_until(lambda: list(box.data.glob("signals/*.json")))
    ((path, signal, _),) = read_signals(LocalHost(box.environ), box.folder.signals)
    assert (signal.session_id, signal.pid) == ("s", os.getpid())
    assert signal.headline.startswith("deploy sk-•••••• $(touch made) xx")
    assert len(Path(path).read_bytes()) < 500
    assert [os.stat(p).st_mode & 0o777 for p in (box.folder.signals, path)] == [0o700, 0o600]


def test_it_does_nothing_in_an_agent_that_okami_drives(box):
    run_hook(box, install(box), OKAMI_STARTED_BY="1")
    assert not os.path.exists(box.folder.signals)


def test_it_is_harmless_once_okami_is_gone(box, monkeypatch):
    command = install(box)
    shutil.rmtree(box.data)
    run_hook(box, command)
    monkeypatch.setattr(sys, "executable", "/gone/python")
    run_hook(box, install(box))
    (box.home / ".codex" / "okami-signal.sh").unlink()
    run_hook(box, command)
    assert not box.data.exists()


def test_no_event_is_no_error(sandbox):
    done = sandbox.run("hook", "gemini", sandbox.folder.signals, "1")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_answered_dead_damaged_and_old_signals_go(sandbox, monkeypatch):
    host, folder, pid = LocalHost(sandbox.environ), sandbox.folder.signals, os.getpid()
    with subprocess.Popen(["true"]) as ended:
        pass
    for each, ref in ((pid, "kept"), (pid, "answered"), (ended.pid, "dead")):
        record(host, folder, "opencode", each, Request("s", run(0, "ls").entry, ref=ref))
    Path(folder, "damaged.json").write_text("{")
    record(host, folder, "opencode", pid, Answer("answered"))
    assert [json.loads(path.read_text())["ref"] for path in Path(folder).iterdir()] == ["kept"]
    monkeypatch.setattr(signals, "KEPT_MS", 0)
    assert read_signals(host, folder) == os.listdir(folder) == []


def run(at_ms, command, is_done=False, tool="shell"):
    result = tool_result(at_ms, 0, "", "", False) if is_done else None
    return Step(tool_call(at_ms, 0, "", tool, {"command": command}), result)


@pytest.mark.parametrize(
    ("steps", "asking"),
    [
        ([run(1, "make"), run(2, "ls")], "make"),
        ([run(1, "make", True), run(2, "make")], "make"),
        ([run(1, "make", True), run(2, "ls")], None),
        ([run(1, "make", True), run(9, "make")], None),
        ([run(1, "script", tool="exec"), run(2, "make", True)], "script"),
        ([run(1, "script", tool="exec"), run(9, "make", True)], None),
        ([run(1, "help", tool="invoke_agent")], None),
    ],
)
def test_a_request_stands_until_its_own_call_returns(steps, asking):
    step = open_call(Signal("codex", "s", 1, 5, "", "Bash", Action.RUN, "make", ""), [steps])
    assert (step and step.entry.text) == asking
