"""Logs in to one hop: checks its key, then offers the user's keys and password."""

import asyncio
import os
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

import asyncssh

from okami_desktop.domain.hosts import NewKey, Secret, Stage, Trial, TrialError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.ssh.known_keys import KnownKeys, read_lines
from okami_desktop.runtime.hosts.ssh.route import Hop

AGENT_TIMEOUT_S = 5
UNREADABLE_KEY = asyncssh.KeyImportError, asyncssh.KeyEncryptionError


class Login(asyncssh.SSHClient):
    def __init__(
        self, hop: Hop, known: KnownKeys, trusts: Collection[str], secrets: Mapping[Secret, str]
    ) -> None:
        self.key_to_keep = ""  # Its key, unless the user's own known_hosts vouches for it.
        self._hop, self._known, self._trusts, self._secrets = hop, known, trusts, secrets
        self._refusal: Trial | None = None
        self._locked_key = ""
        self._takes_password = False

    async def connect(self, tunnel: Any) -> asyncssh.SSHClientConnection:
        """Raises TrialError, or whatever the network does."""
        hop = self._hop
        await asyncio.to_thread(self._read_known_keys)
        trusted = [*self._theirs, *self._ours]
        # A certificate is of no use without its authority; the plain key can still be trusted.
        unknown_kinds = "default" if self._authorities else "-*cert*"
        async with AsyncExitStack() as stack:
            keys = await self._find_keys(stack)
            try:
                connection = await asyncssh.connect(
                    hop.host,
                    hop.port,
                    username=hop.user,
                    config=None,
                    tunnel=tunnel,
                    proxy_command=None if tunnel else hop.proxy_command,
                    client_factory=lambda: self,
                    known_hosts=(trusted, self._authorities, self._revoked),
                    server_host_key_algs=() if trusted else unknown_kinds,
                    host_key_alias=hop.key_name,
                    x509_trusted_certs=None,
                    x509_trusted_cert_paths=None,
                    client_keys=keys or None,  # An empty list would mean this process's own.
                    password=self._secrets.get(Secret.PASSWORD),
                    agent_path=None,
                    agent_forwarding=False,
                    gss_host=None,
                    compression_algs=["zlib@openssh.com", "zlib", "none"],
                    encryption_algs="^aes128-gcm@openssh.com,aes256-gcm@openssh.com",  # Fastest.
                )
            except asyncssh.HostKeyNotVerifiable as error:
                message = _("The host key of {address} is refused: {cause}.")
                cause = message.format(address=hop.address, cause=error.reason)
                raise TrialError(self._refusal or Trial(Stage.HOST_KEY, cause)) from error
            except asyncssh.KeyExchangeFailed as error:
                if trusted and "host key" in error.reason:  # It has none of the known kinds.
                    raise TrialError(self._changed()) from error
                raise
            except (asyncssh.PermissionDenied, *UNREADABLE_KEY) as error:
                raise TrialError(self._denied()) from error
            except asyncssh.ProtocolError as error:
                if "authentication failures" in error.reason:
                    raise TrialError(self._denied()) from error
                raise
        if (key := connection.get_server_host_key()) in self._ours:
            self._keep(key)
        return connection

    def validate_host_public_key(
        self, host: str, addr: str, port: int, key: asyncssh.SSHKey
    ) -> bool:
        """Only asked about a key that is not on file."""
        address, fingerprint = self._hop.address, key.get_fingerprint()
        if self._theirs or self._ours:
            self._refusal = self._changed()
        elif fingerprint in self._trusts:
            self._keep(key)
        elif key not in self._on_usual_port:
            message = _("The host key of {address} is new. Check its fingerprint: {fingerprint}")
            cause = message.format(address=address, fingerprint=fingerprint)
            new_key = NewKey(address, key.get_algorithm(), fingerprint)
            self._refusal = Trial(Stage.HOST_KEY, cause, new_key)
        return self._refusal is None

    def password_auth_requested(self) -> None:
        self._takes_password = True

    def kbdint_auth_requested(self) -> Any:
        self._takes_password = True
        return NotImplemented  # asyncssh then answers a prompt for the password.

    def _keep(self, key: Any) -> None:
        self.key_to_keep = " ".join(key.export_public_key().decode().split()[:2])

    def _read_known_keys(self) -> None:
        theirs, address = _known_hosts(self._hop.known_hosts), self._hop.address
        self._theirs = theirs.match(address, "", None)[0]
        self._on_usual_port, authorities, revoked = theirs.match(self._hop.key_name, "", None)[:3]
        _, more_authorities, more_revoked = theirs.match(address, "", None)[:3]
        self._authorities = [*authorities, *more_authorities]
        self._revoked = [*revoked, *more_revoked]
        self._ours = _known_hosts([self._known.path]).match(address, "", None)[0]
        self._owners = self._known.owners(address)

    async def _find_keys(self, stack: AsyncExitStack) -> list[asyncssh.SSHKeyPair]:
        """The agent's come first, since they need no passphrase."""
        hop = self._hop
        filed = await asyncio.to_thread(self._read_keys, asyncio.get_running_loop())
        held: list[asyncssh.SSHKeyPair] = []
        if hop.agent or system.WINDOWS:
            with suppress(OSError, ValueError, asyncssh.Error):  # As for ssh, it may be gone.
                async with asyncio.timeout(AGENT_TIMEOUT_S):
                    agent = await asyncssh.connect_agent(hop.agent)
                    stack.callback(agent.close)
                    held += await agent.get_keys()
        named = await asyncio.to_thread(self._public_halves)
        named |= {key.key_public_data for key in filed}
        preferred = [key for key in held if key.key_public_data in named]
        others = [] if hop.has_only_these_keys else [key for key in held if key not in preferred]
        in_agent = {key.public_data for key in preferred}
        return [*preferred, *others, *(key for key in filed if key.public_data not in in_agent)]

    def _read_keys(self, loop: asyncio.AbstractEventLoop) -> list[asyncssh.SSHKeyPair]:
        certificates = list(filter(os.path.exists, self._hop.certificates))
        keys: list[asyncssh.SSHKeyPair] = []
        for path in self._hop.keys:
            with suppress(OSError, *UNREADABLE_KEY):
                keys += asyncssh.load_keypairs([path], self._passphrase, certificates, loop=loop)
        return keys

    def _public_halves(self) -> set[bytes]:
        """A config may name only the public half of a key that an agent holds."""
        halves = set()
        for path in self._hop.keys:
            for candidate in (path, f"{path}.pub"):
                with suppress(OSError, *UNREADABLE_KEY):
                    halves.add(asyncssh.read_public_key(candidate).public_data)
        return halves

    def _passphrase(self, path: str) -> Any:
        """Asked for once the host has said that it would take this key."""
        self._locked_key = path
        return self._secrets.get(Secret.PASSPHRASE)

    def _changed(self) -> Trial:
        message = _("The host key of {address} has changed, so someone may be in between.")
        if self._ours:
            fix = _("If you know why it changed, remove {hosts} in Okami and add it again.")
        else:
            fix = _(
                "If you know why it changed, remove it from your known_hosts with ssh-keygen -R."
            )
        words = {"address": self._hop.address, "hosts": ", ".join(self._owners)}
        return Trial(Stage.HOST_KEY, f"{message} {fix}".format(**words))

    def _denied(self) -> Trial:
        needs = None
        if Secret.PASSWORD in self._secrets and self._takes_password:
            needs, message = Secret.PASSWORD, _("{login} refused the password.")
        elif self._locked_key and Secret.PASSPHRASE in self._secrets:
            needs, message = Secret.PASSPHRASE, _("The passphrase does not open {key}.")
        elif self._locked_key:
            needs, message = Secret.PASSPHRASE, _("The key {key} needs its passphrase.")
        elif self._takes_password:
            needs, message = Secret.PASSWORD, _("{login} asks for a password.")
        else:
            message = _("{login} refused the login. Check the user name and the key.")
        login = f"{self._hop.user}@{self._hop.host}"
        return Trial(Stage.LOGIN, message.format(login=login, key=self._locked_key), needs=needs)


def _known_hosts(paths: list[str]) -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    for path in paths:
        for line in read_lines(path):
            with suppress(ValueError):  # As for ssh, one broken line does not spoil the rest.
                known.load(line)
    return known
