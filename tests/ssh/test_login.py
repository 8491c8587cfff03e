"""Finding a host, checking its key and logging in."""

import asyncio
import subprocess

import pytest

from okami_desktop.domain.hosts import NewKey, Secret, Stage
from okami_desktop.domain.settings import Remote
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.ssh.route import find_route
from okami_desktop.runtime.remote_commands import ssh_running
from tests.sandbox import wait_until
from tests.ssh.passwords import PASSWORD, password_server
from tests.ssh.server import USER, SshServer, make_key, public


@pytest.fixture
def dot_ssh(sandbox):
    (folder := sandbox.home / ".ssh").mkdir()
    return folder


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("Example.test", ("me", 22, "example.test")),
        ("a@b@10.0.0.1:2222", ("a@b", 2222, "[10.0.0.1]:2222")),
        ("ssh://you@[::1]:23", ("you", 23, "[::1]:23")),
        ("you@fe80::1", ("you", 22, "fe80::1")),
    ],
)
def test_targets(tmp_path, target, expected):
    (hop,) = find_route(target, LocalHost({"HOME": str(tmp_path), "USER": "me"}))
    assert (hop.user, hop.port, hop.address) == expected


def test_bad_input_names_its_cause(registry, dot_ssh):
    (dot_ssh / "config").write_text("Host loop\n ProxyJump loop\n")
    key = make_key(dot_ssh / "key")
    for remote, words in [
        *(
            (Remote(bad), "USER@HOST")
            for bad in ("", "a b", "-oX=y", "me@", "h:0", "h:99999", "$(x)")
        ),
        (Remote("loop"), "circle"),
        (Remote("h", "~/missing"), "No such file"),
        (Remote("h", f"{key}.pub"), "not a private key"),
    ]:
        trial = registry().try_host(remote)
        assert trial.failed_at == Stage.CONFIG and words in trial.cause


def test_a_new_key_is_shown_and_a_changed_one_refused(registry, server, dot_ssh):
    hosts = registry()
    trial = hosts.try_host(server.remote)
    assert trial.new_key == NewKey(server.address, "ssh-ed25519", server.fingerprint)
    assert server.logins == 0
    assert hosts.try_host(server.remote, trusts=[server.fingerprint]).system.startswith("Linux")
    assert hosts.try_host(server.remote).new_key  # A trial stores nothing.
    hosts.remember("box", server.remote, [server.fingerprint], {})
    assert hosts.try_host(server.remote).latency_ms > 0
    for kind in ("ed25519", "ecdsa"):
        server.stop()
        make_key(server.host_key, kind=kind)
        server.start()
        trial = hosts.try_host(server.remote, trusts=[server.fingerprint])
        assert (trial.failed_at, trial.new_key) == (Stage.HOST_KEY, None)
        assert "has changed" in trial.cause and "remove box" in trial.cause
    assert server.logins == 2
    hosts.forget("box")
    assert hosts.try_host(server.remote).new_key.fingerprint == server.fingerprint
    assert list(dot_ssh.iterdir()) == []


def test_the_users_known_hosts_is_honoured(registry, server, dot_ssh):
    known, hosts, other = dot_ssh / "known_hosts", registry(), public(make_key(dot_ssh / "other"))
    known.write_text(f"{server.address} {public(server.host_key)}\n")
    subprocess.run(["ssh-keygen", "-qHf", known], check=True, capture_output=True)
    known.write_text("broken\r\n" + known.read_text())
    assert not hosts.try_host(server.remote).failed_at
    for line, words in [
        (f"{server.address} {other}", "ssh-keygen -R"),
        (f"@revoked * {public(server.host_key)}", "revoked"),
    ]:
        known.write_text(line)
        trial = hosts.try_host(server.remote, trusts=[server.fingerprint])
        assert trial.failed_at == Stage.HOST_KEY and words in trial.cause
    known.write_text(f"127.0.0.1 {other}")  # Another port is another server.
    assert hosts.try_host(server.remote).new_key


def test_host_certificates(registry, server, dot_ssh):
    authority, hosts, known = make_key(dot_ssh / "ca"), registry(), dot_ssh / "known_hosts"
    known.write_text(f"@cert-authority * {public(authority)}")
    assert hosts.try_host(server.remote).new_key  # It has no certificate yet.
    sign = ["ssh-keygen", "-qhs", authority, "-Ibox", "-n127.0.0.1", f"{server.host_key}.pub"]
    subprocess.run(sign, check=True)
    server.stop()
    server.more_config = f"HostCertificate {server.host_key}-cert.pub"
    server.start()
    assert not hosts.try_host(server.remote).failed_at
    known.unlink()
    assert hosts.try_host(server.remote).new_key.fingerprint == server.fingerprint


def test_a_proxy_command(registry, server, dot_ssh):
    server.authorized_keys.write_text(public(make_key(dot_ssh / "id_rsa", kind="rsa")))
    (dot_ssh / "config").write_text(
        f"Host box\n HostName 127.0.0.1\n Port {server.port}\n User {USER}\n"
        " ProxyCommand bash -c 'exec 3<>/dev/tcp/%h/%p; cat <&3 & exec cat >&3'\n"
    )
    assert not registry().try_host(Remote("box"), trusts=[server.fingerprint]).failed_at


def test_an_alias_through_a_jump_host(registry, server, dot_ssh, tmp_path):
    with SshServer(tmp_path / "jump") as jump:
        (dot_ssh / "config").write_text("Include ~/.ssh/gate more/*\nHost *\n ForwardAgent yes\n")
        (dot_ssh / "gate").write_text(
            f"Host gate\n HostName 127.0.0.1\n Port {jump.port}\n IdentityFile {jump.key}\n"
        )
        (dot_ssh / "more").mkdir()
        (dot_ssh / "more" / "box").write_text(
            f"Host box\r\n hostname 127.0.0.1\r\n Port={server.port}\r\n User {USER}\r\n"
            f" IdentityFile %d/.ssh/box\r\n ProxyJump {USER}@gate\r\n"
        )
        server.key.rename(dot_ssh / "box")
        hosts, remote, trusts = registry(), Remote("box"), []
        for hop in (jump, server):
            assert hosts.try_host(remote, trusts=trusts).new_key.fingerprint == hop.fingerprint
            trusts.append(hop.fingerprint)
        hosts.remember("box", remote, trusts, {})
        assert not registry().try_host(remote).failed_at
        assert (jump.logins, server.logins) == (3, 2)


def test_a_passphrase_or_an_agent_opens_a_key(registry, server, dot_ssh, tmp_path_factory):
    key = make_key(dot_ssh / "id_ed25519", "sésame")
    hosts, remote, trusts = registry(), Remote(server.target), [server.fingerprint]
    trial = hosts.try_host(remote, trusts=trusts)
    assert (trial.failed_at, trial.needs) == (Stage.LOGIN, None)  # No passphrase would help.
    server.authorized_keys.write_text(public(key))
    for secrets, words in [({}, "needs its"), ({Secret.PASSPHRASE: "no"}, "does not open")]:
        trial = hosts.try_host(remote, trusts=trusts, secrets=secrets)
        assert trial.needs == Secret.PASSPHRASE and words in trial.cause
    hosts.remember("box", remote, trusts, {Secret.PASSPHRASE: "sésame"})
    assert not hosts.try_host(remote, name="box").failed_at

    socket = tmp_path_factory.mktemp("agent") / "s"
    environ = {"SSH_AUTH_SOCK": str(socket)}
    server.authorized_keys.write_text(public(server.key))
    with subprocess.Popen(["ssh-agent", "-Da", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(socket.exists)
            subprocess.run(["ssh-add", "-q", server.key], env=environ, check=True)
            assert not registry(**environ).try_host(remote).failed_at
        finally:
            agent.terminate()


async def test_a_password(registry, sandbox):
    hosts = registry()
    async with password_server(sandbox.home) as server:

        async def attempt(secrets):
            remote, trusts = Remote(server.target), [server.fingerprint]
            return await asyncio.to_thread(hosts.try_host, remote, trusts=trusts, secrets=secrets)

        assert (await attempt({})).needs == Secret.PASSWORD
        trial = await attempt({Secret.PASSWORD: "wrong"})
        assert trial.needs == Secret.PASSWORD and "refused the password" in trial.cause
        assert not (await attempt({Secret.PASSWORD: PASSWORD})).failed_at
        assert server.guesses == ["wrong", PASSWORD]

        (sandbox.home / ".ssh").mkdir()
        (sandbox.home / ".ssh/config").write_text(
            f"Host behind\n HostName 127.0.0.1\n ProxyJump {server.target}"
        )
        server.target = "behind"
        assert "jump host" in (await attempt({Secret.PASSWORD: PASSWORD})).cause
        assert len(server.guesses) == 2


async def test_windows_is_declined(registry, sandbox):
    async with password_server(sandbox.home, server_version="OpenSSH_for_Windows_9.5") as server:
        answers = {"trusts": [server.fingerprint], "secrets": {Secret.PASSWORD: PASSWORD}}
        trial = await asyncio.to_thread(registry().try_host, Remote(server.target), **answers)
    assert "runs Windows" in trial.cause


def test_the_failing_step_is_named(registry, tmp_path):
    with SshServer(tmp_path / "server", environ={"PATH": "/nowhere"}) as server:
        trial = registry().try_host(server.remote, trusts=[server.fingerprint])
        assert trial.failed_at == Stage.PYTHON and "python3: not found" in trial.cause
    trial = registry().try_host(server.remote)
    assert trial.failed_at == Stage.CONNECT and "Connection refused" in trial.cause


@pytest.mark.parametrize(
    ("target", "host", "port"),
    [
        ("ssh://ana@box:2222", "box", 2222),
        ("ana@box", "box", 22),
        ("ana@::1", "::1", 22),
        ("ana@[::1]:23", "::1", 23),
    ],
)
def test_openssh_is_sent_where_the_target_says(target, host, port):
    ssh, *words = ssh_running("ssh", target, "", "true")
    told = subprocess.check_output([ssh, "-F/dev/null", "-G", *words], text=True)  # No connection.
    assert {"user ana", f"hostname {host}", f"port {port}"} <= set(told.splitlines())
