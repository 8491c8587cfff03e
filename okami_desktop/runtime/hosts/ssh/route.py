"""Turns a target into the hops that lead to it, by the user's ssh config."""

import getpass
import os
from pathlib import Path
from typing import Any

from asyncssh.config import SSHClientConfig
from msgspec import Struct

from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.ssh.target import TARGET

MOST_HOPS = 10
USUAL_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")


class Hop(Struct, frozen=True):
    host: str
    port: int
    user: str
    key_name: str  # What its key is filed under, but for the port.
    address: str  # As known_hosts has it.
    known_hosts: list[str]
    keys: list[str]
    certificates: list[str]
    has_only_these_keys: bool
    agent: str
    proxy_command: Any


def find_route(target: str, local: Host) -> list[Hop]:
    """The jump hosts, then the target. Raises ValueError or OSError."""
    hops: list[Hop] = []
    pending = [target]
    while pending:
        if len(hops) == MOST_HOPS:
            raise ValueError(_("its ProxyJump settings go round in a circle"))
        hop, jumps = _look_up(pending.pop(), local)
        hops.insert(0, hop)
        pending = pending or jumps  # As in OpenSSH, only a list's first may have jumps of its own.
    return hops


def _look_up(target: str, local: Host) -> tuple[Hop, list[str]]:
    parts = TARGET.fullmatch(target.strip())
    if not parts or not 0 < int(parts["port"] or 22) < 65536:
        raise ValueError(_("write it as USER@HOST, USER@HOST:PORT or a name from your ssh config"))
    alias = parts["host"] or parts["bracketed"] or parts["six"]
    local_user = local.environ.get("USER") or getpass.getuser()
    given = parts["user"] or (), alias, int(parts["port"] or 0) or ()
    config = _read_config(local, local_user, given, is_final=False)
    if config.has_match_final():
        config = _read_config(local, local_user, given, is_final=True)

    def paths(option: str, *usual: str) -> list[str]:
        return [local.resolve(path) for path in config.get(option, usual)]

    host, port = config.get("Hostname", alias), config.get("Port", 22)
    key_alias = config.get("HostKeyAlias")
    key_name = (key_alias or host).lower()
    agent = config.get("IdentityAgent", "SSH_AUTH_SOCK") or ""
    if agent == "SSH_AUTH_SOCK" or agent.startswith("$"):
        agent = local.environ.get(agent.removeprefix("$"), "")
    hop = Hop(
        host,
        port,
        config.get("User") or local_user,
        key_name,
        key_name if key_alias or port == 22 else f"[{key_name}]:{port}",
        paths("UserKnownHostsFile", "~/.ssh/known_hosts")
        + paths("GlobalKnownHostsFile", "/etc/ssh/ssh_known_hosts"),
        paths("IdentityFile", *(f"~/.ssh/{name}" for name in USUAL_KEYS)),
        paths("CertificateFile"),
        bool(config.get("IdentitiesOnly")),
        agent and local.resolve(agent),
        config.get("ProxyCommand"),
    )
    jumps = config.get("ProxyJump")
    return hop, jumps.split(",") if jumps else []


def _read_config(local: Host, local_user: str, given: tuple[object, ...], *, is_final: bool) -> Any:
    class Config(SSHClientConfig):
        """With the local host's home folder, where asyncssh would take this process's."""

        def _set_tokens(self) -> None:
            super()._set_tokens()
            self._tokens["d"] = local.home

        def _include_from_home(self, option: str, patterns: list[str]) -> None:
            self._default_path = Path(local.home, ".ssh")
            patterns[:] = [local.resolve(p) if p.startswith("~/") else p for p in patterns]
            self._include(option, patterns)

        _handlers = {**SSHClientConfig._handlers, "include": ("Include", _include_from_home)}

    path = os.path.join(local.home, ".ssh", "config")
    paths = [path] if os.path.exists(path) else []
    return Config.load(None, paths, False, False, is_final, local_user, *given, (), ())
