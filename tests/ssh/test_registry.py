"""Keeping hosts connected, and the command that adds them."""

import asyncio
import os
import pty
import subprocess
import sys

import pytest
from msgspec.structs import replace

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import HostDownError, Link
from okami_desktop.runtime.hosts.ssh import bundle, keeping
from tests.sandbox import OKAMI, eventually
from tests.ssh.passwords import PASSWORD, password_server
from tests.ssh.server import SshServer


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(keeping, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(keeping, "LONGEST_RETRY_S", 0.05)


async def test_a_host_goes_down_comes_back_and_is_removed(registry, sandbox, server):
    server.add_to(sandbox)
    hosts, links = registry(), []
    hosts.states.subscribe(lambda states: links.append(states[-1].link))
    hosts.start()
    await eventually(lambda: links == [Link.CONNECTING, Link.UP])
    assert hosts.get("box").home == str(server.home) and server.logins == 1
    server.stop()
    await eventually(lambda: "refused" in hosts.states.value[1].cause)
    with pytest.raises(HostDownError, match="refused"):
        hosts.get("box")
    assert registry().states.value[1].seen_ms == hosts.states.value[1].seen_ms > 0
    server.start()
    await eventually(lambda: links[-1] == Link.UP)
    host = hosts.get("box")
    assert host.is_folder(host.home) and server.logins == 2
    hosts._settings.set(replace(hosts._settings.value, hosts={}))
    assert [state.name for state in hosts.states.value] == hosts.names == ["local"]
    with pytest.raises(HostDownError):
        host.is_folder(host.home)
    await hosts.stop()


async def test_a_refused_login_waits_for_the_user(registry, sandbox, server, tmp_path):
    server.add_to(sandbox)
    allowed = server.authorized_keys.read_text()
    server.authorized_keys.write_text("")
    with SshServer(tmp_path / "other") as other:
        other.add_to(sandbox, "other")
        hosts = registry()
        hosts.start()
        await eventually(lambda: "refused the login" in hosts.states.value[1].cause)
        server.authorized_keys.write_text(allowed)
        await eventually(lambda: hosts.states.value[2].link == Link.UP)
        other.relay.cut()  # Its way back takes longer than a retry of the first would.
        await eventually(lambda: other.logins == 2 and hosts.states.value[2].link == Link.UP)
        assert server.logins == 0
        hosts.reconnect("box")
        await eventually(lambda: hosts.states.value[1].link == Link.UP)
        await hosts.stop()


def test_a_silent_host_is_down_in_time(registry, sandbox, server):
    server.add_to(sandbox)
    server.relay.freeze()
    local, box = registry().connect_all(0.1)
    assert (local.link, box.link, box.seen_ms) == (Link.UP, Link.DOWN, 0)


def test_hosts_that_connect_together_pack_the_helper_once(registry, sandbox, server):
    for name in "abc":
        server.add_to(sandbox, name)
    bundle.script.cache_clear()
    assert {state.link for state in registry().connect_all(20)} == {Link.UP}
    assert bundle.script.cache_info().misses == 1


def test_names(registry, sandbox, server):
    server.add_to(sandbox)
    registry().check_name("Build-2.café")
    for name in ("", "a b", "a/b", "a:b", "..", "-x", "x\n", "x" * 41, "LOCAL", "Box"):
        with pytest.raises(InvalidInputError):
            registry().check_name(name)


def test_without_hosts_the_network_stack_is_not_imported(sandbox):
    script = "from okami_desktop.cli.main import main; main(['hosts']); print(*sys.modules)"
    command = [sys.executable, "-c", f"import sys; {script}"]
    output = subprocess.check_output(command, env=sandbox.environ, text=True, timeout=60)
    assert "no SSH hosts" in output and "asyncssh" not in output


def test_the_command(sandbox, server):
    add = "hosts", "add", "box", server.target, "--key", str(server.key)
    for extra in ((), ("--fingerprint", "SHA256:" + "A" * 43)):
        failed = sandbox.run(*add, *extra)
        assert failed.returncode == 1 and server.fingerprint in failed.stderr
        assert list(sandbox.data.iterdir()) == []
    assert sandbox.run(*add, "--fingerprint", server.fingerprint).returncode == 0
    assert sandbox.run(*add).returncode == 2
    (listed,) = sandbox.json("hosts", "list")["hosts"]
    assert (listed["name"], listed["target"], listed["status"]) == ("box", server.target, "up")
    server.stop()
    failed = sandbox.run("hosts", "test", "box")
    assert failed.returncode == 1 and "Connecting failed" in failed.stderr
    assert sandbox.run("hosts", "remove", "box").returncode == 0
    assert not any("box" in path.read_text() for path in sandbox.data.iterdir())


async def test_the_command_asks_on_a_terminal(sandbox):
    def converse(target):
        ours, theirs = pty.openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [*OKAMI, "hosts", "add", "box", target]
        with subprocess.Popen(
            command, env=sandbox.environ, start_new_session=True, **ends
        ) as asking:
            os.close(theirs)
            shown = b""
            for prompt, answer in ((b"[y/N]", "Y"), (b"Password:", PASSWORD), (b"Added", "")):
                while prompt not in shown:
                    shown += os.read(ours, 4096)
                os.write(ours, f"{answer}\n".encode())
        os.close(ours)
        return asking.returncode, shown.decode()

    async with password_server(sandbox.home) as server:
        code, shown = await asyncio.to_thread(converse, server.target)
        assert code == 0 and server.fingerprint in shown and PASSWORD not in shown
        assert "answers in" in (await asyncio.to_thread(sandbox.run, "hosts", "test", "box")).stdout
    holders = [path.name for path in sandbox.data.iterdir() if PASSWORD in path.read_text()]
    assert holders == ["secrets.json"]
