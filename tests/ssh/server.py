"""A real OpenSSH server on loopback, with scratch keys, a scratch home and no other environment.

with SshServer(tmp_path / "server") as server:  # It runs from the start.
    server.add_to(sandbox, "box")  # For the runtime and the okami command.
    host = server.connect()  # Or a Host, directly.
    server.relay.round_trip_s = 0.05
"""

import os
import pwd
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from okami_desktop.domain.settings import Remote
from okami_desktop.runtime.hosts.ssh.known_keys import KnownKeys
from okami_desktop.runtime.settings import load_settings, save_settings
from tests.sandbox import NO_SCHEDULERS, wait_until
from tests.ssh.relay import Relay

SSHD = "/usr/sbin/sshd"
USER = pwd.getpwuid(os.getuid()).pw_name


def make_key(path: Path, passphrase: str = "", kind: str = "ed25519") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    command = ["ssh-keygen", "-q", "-a1", "-t", kind, "-N", passphrase, "-C", "", "-f", path]
    subprocess.run(command, check=True, env={"PATH": "/usr/bin:/bin"}, timeout=30)
    return path


def public(key: Path) -> str:
    return Path(f"{key}.pub").read_text().strip()


class SshServer:
    def __init__(self, path: Path, shell: str = "/bin/sh", environ=None):
        if not os.path.exists(SSHD):
            pytest.fail("These tests need OpenSSH's server. Run `make test`.", pytrace=False)
        self.path, self.home = path, path / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.key, self.host_key = make_key(path / "key"), make_key(path / "host_key")
        self.authorized_keys = path / "authorized_keys"
        self.authorized_keys.write_text(public(self.key) + "\n")
        self.environ = {
            "HOME": str(self.home),
            "USER": USER,
            "SHELL": shell,
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            **NO_SCHEDULERS,
            **(environ or {}),
        }
        self.more_config = ""  # For sshd, at the next start.
        self._log = path / "sshd.log"
        self._hosts = []
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
            self.relay = Relay(self._port)
        self.port = self.relay.port
        self.address = f"[127.0.0.1]:{self.port}"
        self.target = f"{USER}@127.0.0.1:{self.port}"
        self.remote = Remote(self.target, str(self.key))
        self._launch()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.stop()

    @property
    def logins(self) -> int:
        return self._log.read_text().count("Accepted ")

    @property
    def fingerprint(self) -> str:
        listed = subprocess.check_output(["ssh-keygen", "-lf", f"{self.host_key}.pub"], text=True)
        return listed.split()[1]

    def start(self):
        """Again, on the same port. Changes to `environ` and to the host key take effect."""
        if not self._process:
            self._launch()
            self.relay.open()

    def stop(self):
        """Open connections end, and new ones are refused."""
        while self._hosts:
            self._hosts.pop().close()
        if self._process:
            self.relay.close()
            self._process.terminate()
            self._process.wait()
            self._process = None

    def add_to(self, sandbox, name: str = "box"):
        folder = sandbox.folder
        KnownKeys(folder.path).store(name, [(self.address, public(self.host_key))])
        old = load_settings(folder.settings)
        save_settings(folder.settings, old, replace(old, hosts=old.hosts | {name: self.remote}))

    def connect(self, name: str = "box"):
        from okami_desktop.runtime.hosts.local import LocalHost
        from okami_desktop.runtime.hosts.ssh.dialing import Dial

        client = self.path / "client"
        local, known = LocalHost({"HOME": str(client)}), KnownKeys(str(client))
        host = Dial(name, self.remote, local, known, trusts=[self.fingerprint]).connect()
        self._hosts.append(host)
        return host

    def _launch(self):
        if os.getuid() == 0:  # Root's sshd insists on this empty folder.
            os.makedirs("/run/sshd", mode=0o755, exist_ok=True)
        variables = [f"{name}={value}" for name, value in self.environ.items()]
        shell = shlex.join(["/usr/bin/env", "-i", *variables, self.environ["SHELL"], "-c"])
        session = self.path / "session.sh"
        session.write_text(f'cd "$HOME" && exec {shell} "$SSH_ORIGINAL_COMMAND"\n')
        # Some systems' /etc/profile sets PATH anew.
        profile = self.home / ".profile"
        if not profile.exists():
            profile.write_text(f"export PATH={shlex.quote(self.environ['PATH'])}\n")
        config = self.path / "sshd_config"
        config.write_text(
            f"""
            ListenAddress 127.0.0.1:{self._port}
            HostKey "{self.host_key}"
            {self.more_config}
            AuthorizedKeysFile "{self.authorized_keys}"
            PidFile none
            StrictModes no
            UsePAM no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            PermitOpen 127.0.0.1:*
            MaxStartups 100
            SetEnv "HOME={self.home}"
            ForceCommand exec /bin/sh {shlex.quote(str(session))}
            """
        )
        self._log.touch()
        before = self._log.read_text().count("Server listening")
        self._process = subprocess.Popen(
            [SSHD, "-D", "-f", config, "-E", self._log], env={}, stdin=subprocess.DEVNULL
        )

        def is_listening():
            assert self._process.poll() is None, self._log.read_text()
            return self._log.read_text().count("Server listening") > before

        wait_until(is_listening)
