import asyncio
import os
import pty
import subprocess
import sys

import psutil
import pytest
from msgspec.structs import replace

from okami_desktop.domain.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
)
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.settings import HealthRules
from okami_desktop.domain.terminals import Health
from okami_desktop.runtime.hosts.children import end_marked
from okami_desktop.runtime.hosts.programs import OWN_TOKENS
from okami_desktop.runtime.terminals import processes, server
from okami_desktop.runtime.terminals.pane import Pane
from tests.sandbox import ROOT, eventually
from tests.ssh.server import SshServer
from tests.terminals.rig import SHELL, becomes, running, shows

CRASHING_APP = """
import asyncio, os
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.children import own_mark
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.terminals.service import Terminals
async def main():
    runtime = Runtime(DataFolder.find(), LocalHost())
    runtime.start()
    await runtime.service(Terminals).start("build", "seq 200000; exec cat", "~", parent="lead")
    print(own_mark(), flush=True)
    os.kill(os.getpid(), 9)
asyncio.run(main())
"""


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_survives_kill_9_and_quitting_and_is_found_again(sandbox, tmux):
    argv = [sys.executable, "-c", CRASHING_APP]
    crashed = subprocess.run(argv, env=sandbox.environ, cwd=ROOT, capture_output=True, timeout=60)
    assert crashed.returncode == -9, crashed.stderr
    end_marked([crashed.stdout.decode().strip()])
    for word in ("first", "second"):
        async with running(sandbox) as terminals:
            assert terminals.agents.value["build"].health is Health.UNKNOWN
            await shows(terminals, "build", "200000")
            await terminals.send("build", word, enter=True)
            await shows(terminals, "build", f"{word}\n{word}")
            assert terminals.agents.value["build"].parent == "lead"
    assert tmux.sessions() == ["build"]
    async with running(sandbox) as terminals:
        await terminals.kill("build")
        server_pid = int(tmux.run("display", "-p", "#{pid}"))
    await eventually(lambda: not is_alive(server_pid))


async def test_an_exit_and_a_lost_server_show_with_the_last_output(sandbox, tmux):
    async with running(sandbox) as terminals:
        await terminals.start("fails", "echo no such file; exit 3", "~")
        await terminals.start("server", "echo TOKEN=hunter2hunter2; echo listening; cat", "~")
        await terminals.start("closed", "cat", "~")
        await becomes(terminals, "fails", health=Health.ENDED, exit_code=3)
        await shows(terminals, "server", "listening")
        tmux.run("kill-session", "-t", "=closed")
        assert "session" in (await becomes(terminals, "closed", health=Health.LOST)).cause
        tmux.crash()
        await becomes(terminals, "server", health=Health.LOST)
    assert b"hunter2" not in b"".join(f.read_bytes() for f in sandbox.data.glob("state.db*"))
    async with running(sandbox) as terminals:
        await becomes(terminals, "server", health=Health.LOST, last_output="listening")
        await becomes(terminals, "fails", exit_code=3, last_output="no such file")
        assert await terminals.capture("server", 2) == "TOKEN=••••••\nlistening"
        with pytest.raises(ConflictError, match="has ended"):
            await terminals.deliver("server", "hello")
        with pytest.raises(ConflictError, match="secret"):
            await terminals.restart("server")
        assert (await terminals.restart("closed")).health is Health.RUNNING


async def test_takes_todays_environment_but_no_token_of_ours_and_no_tmux_conf(sandbox, tmux):
    (sandbox.home / ".tmux.conf").write_text("set-environment -g FROM_CONF 1\n")
    (folder := sandbox.home / "a #{b} $c 'é\";").mkdir()
    sandbox.environ |= dict.fromkeys((*OWN_TOKENS, "OKAMI_STARTED_BY", "TMUX"), "withheld")
    for run in ("old", "new"):
        async with running(sandbox, sandbox.environ | {"RUN": run, run: "1"}) as terminals:
            await terminals.start(run, f"env > {run}; echo done; cat", str(folder))
            await shows(terminals, run, "done")
    seen = (folder / "new").read_text()
    assert {"RUN=new", "new=1", "COLORTERM=truecolor"} <= set(seen.splitlines())
    assert not [w for w in ("withheld", "FROM_CONF", "STARTED_BY", "old=", "TMUX=") if w in seen]
    assert "withheld" not in str(psutil.Process(int(tmux.run("display", "-p", "#{pid}"))).environ())
    assert not list(sandbox.home.glob("tmux-*"))


async def test_health_follows_the_screen_and_the_rules(terminals):
    settings = terminals.runtime.settings
    await terminals.start("job", "echo 'Build FAILED: 2 tests'; echo retrying; cat", "~")
    await becomes(terminals, "job", last_output="retrying", error_hint="Build FAILED: 2 tests")
    settings.set(replace(settings.value, health=HealthRules(1, error_patterns=("retry",))))
    idle = await becomes(terminals, "job", health=Health.IDLE, error_hint="retrying")
    await terminals.capture("job", 50)
    assert terminals.agents.value["job"] == idle
    await terminals.send("job", "more")
    await becomes(terminals, "job", health=Health.RUNNING)


async def test_kill_ends_what_ignores_a_hang_up_but_no_daemon_and_no_longer_name(
    terminals, tmux, monkeypatch
):
    monkeypatch.setattr(processes, "GRACE_S", 0.05)
    await terminals.start("web-2", "cat", "~")
    await terminals.start(
        "web", "trap '' HUP; sleep 99 & a=$!; setsid sleep 99 & echo $$ $a $! up; wait", "~"
    )
    *pids, daemon = map(int, (await shows(terminals, "web", "up")).text.split()[:3])
    await eventually(lambda: os.getsid(daemon) == daemon)
    await terminals.kill("web")
    await eventually(lambda: not any(map(is_alive, pids)))
    assert is_alive(daemon)
    os.kill(daemon, 9)
    assert tmux.sessions() == list(terminals.agents.value) == ["web-2"]
    with pytest.raises(NotFoundError):
        await terminals.send("web", "x")


async def test_no_exit_and_no_last_word_is_missed_when_many_end_at_once(terminals):
    names = [f"job{number}" for number in range(30)]
    await asyncio.gather(*(terminals.start(name, f"echo {name}; exit 3", "~") for name in names))
    for name in names:
        await becomes(terminals, name, health=Health.ENDED, exit_code=3, last_output=name)


async def test_no_hook_can_speak_while_a_client_connects(terminals, tmux, monkeypatch):
    await terminals.start("job", "cat", "~")
    host, hooks = terminals.runtime.host, []

    def spawn(*arguments, spawn=host.spawn):
        hooks.append(tmux.run("show-hooks", "-g", ";", "show-hooks", "-gw"))
        return spawn(*arguments)

    monkeypatch.setattr(host, "spawn", spawn)
    await terminals.send("job", "before")
    await shows(terminals, "job", "before")
    os.kill(int(tmux.run("list-clients", "-F", "#{client_pid}")), 9)
    await eventually(lambda: hooks)
    assert "alert-activity" in hooks[0] and "run-shell" not in hooks[0]
    await terminals.send("job", " after")
    await shows(terminals, "job", "before after")


async def test_what_suspends_itself_goes_on(terminals):
    waits = "trap 'echo back; exit' CONT; kill -TSTP 0; while sleep 0.05; do :; done"
    await terminals.start("tui", waits, "~")
    await shows(terminals, "tui", "back")


async def test_bad_input_is_refused_and_leaves_nothing(terminals, tmux):
    assert [(await terminals.start("", "A=1 /bin/cat", "")).name for _ in "12"] == ["cat", "cat-2"]
    for name, cwd, host, error in [
        ("ea", "~", "local", InvalidInputError),
        ("User", "~", "local", InvalidInputError),
        ("a.b", "~", "local", InvalidInputError),
        ("x" * 65, "~", "local", InvalidInputError),
        ("ok", "~/missing", "local", InvalidInputError),
        ("ok", "~", "nowhere", InvalidInputError),
        ("cat", "~", "local", ConflictError),
    ]:
        with pytest.raises(error):
            await terminals.start(name, "cat", cwd, host)
    assert tmux.sessions() == list(terminals.agents.value) == ["cat", "cat-2"]


async def test_without_tmux_it_says_how_to_get_it(sandbox, monkeypatch):
    monkeypatch.setattr(server, "locate", lambda *_where: None)
    async with running(sandbox) as terminals:
        with pytest.raises(server.NoTmuxError, match="apt install tmux"):
            await terminals.start("a", "cat", "~")
        assert terminals.agents.value == {}
    async with running(sandbox, is_demo=True) as terminals:
        with pytest.raises(ForbiddenError):
            await terminals.start("a", "cat", "~")


async def test_the_attach_command_works_in_a_shell_whose_draft_is_seen(terminals, sandbox):
    started = await terminals.start("work", SHELL, "~")
    keys, device = pty.openpty()
    environ = sandbox.environ | {"TERM": "xterm-256color"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    argv = ["/bin/sh", "-c", f"exec {started.attach_command}"]
    with subprocess.Popen(argv, env=environ, start_new_session=True, **streams) as shell:
        try:
            asyncio.get_running_loop().add_reader(keys, os.read, keys, 65536)
            with terminals.agent("work").watching():
                await becomes(terminals, "work", is_attached=True)
                os.write(keys, b"echo $((6 * 7))")
                await becomes(terminals, "work", has_draft=True)
                os.write(keys, b"\r")
                await shows(terminals, "work", "\n42")
                os.write(keys, b"\x02d")
                await becomes(terminals, "work", is_attached=False, has_draft=False)
        finally:
            asyncio.get_running_loop().remove_reader(keys)
            shell.kill()
            os.close(keys)
            os.close(device)


async def test_on_an_ssh_host_through_an_outage(sandbox, tmux, tmp_path):
    environ = {key: sandbox.environ[key] for key in ("OKAMI_TMUX_COMMAND", "TMUX_TMPDIR")}
    with SshServer(tmp_path / "server", environ=environ | {"OKAMI_API_TOKEN": "ours"}) as box:
        box.add_to(sandbox)
        async with running(sandbox) as terminals:
            hosts = terminals.runtime.hosts
            await eventually(lambda: not terminals.runtime.outages)
            far = await terminals.start("far", SHELL, "~", "box")
            tmux.socket = far.attach_command.partition(" -S ")[2].split()[0]
            assert far.attach_command.startswith("ssh -t ") and far.cwd == str(box.home)
            await terminals.start("doomed", "cat", "~", "box")
            await terminals.send("far", 'kept="日本$OKAMI_API_TOKEN"; echo $((6 * 7))', enter=True)
            await shows(terminals, "far", "\n42")

            box.stop()
            assert "box" in (await becomes(terminals, "far", health=Health.UNKNOWN)).cause
            with pytest.raises(HostDownError):
                await terminals.deliver("far", "lost?")
            await terminals.kill("doomed")
            assert tmux.sessions() == ["doomed", "far"]

            box.start()
            hosts.reconnect("box")
            await becomes(terminals, "far", health=Health.RUNNING)
            await terminals.deliver("far", "echo [$kept]")
            await shows(terminals, "far", "[日本]")
            assert tmux.sessions() == ["far"]


async def test_output_right_behind_the_first_look_is_not_missed(terminals, sandbox, monkeypatch):
    look, go, is_first = Pane.look, sandbox.home / "go", [True]

    async def overtaken(pane):
        seen = await look(pane)
        if is_first and is_first.pop():
            heard, hear = asyncio.Event(), pane.control._on_notice
            pane.control._on_notice = lambda words: (
                hear(words),
                "rename" in words[0] and heard.set(),
            )
            go.touch()
            await heard.wait()
        return seen

    monkeypatch.setattr(Pane, "look", overtaken)
    await terminals.start("late", "until [ -e go ]; do sleep 0.01; done; echo there; cat", "~")
    await shows(terminals, "late", "there")
