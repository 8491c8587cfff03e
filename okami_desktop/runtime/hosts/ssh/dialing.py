"""One attempt to reach a host, from its target to a running helper."""

import asyncio
import os
import socket
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import CancelledError, Future
from functools import cache

import asyncssh
from msgspec.structs import replace

from okami_desktop.domain.conversation import printable
from okami_desktop.domain.hosts import Secret, Stage, Trial, TrialError
from okami_desktop.domain.settings import Remote
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.ssh import bundle, session
from okami_desktop.runtime.hosts.ssh.host import SshHost
from okami_desktop.runtime.hosts.ssh.known_keys import KnownKeys
from okami_desktop.runtime.hosts.ssh.login import UNREADABLE_KEY, Login
from okami_desktop.runtime.hosts.ssh.route import Hop, find_route

STEP_TIMEOUT_S = 20.0

_starting = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """All connections share it. The window's loop never does their work."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ssh", daemon=True).start()
    return loop


class Dial:
    def __init__(
        self,
        name: str,
        remote: Remote,
        local: Host,
        known: KnownKeys,
        *,
        trusts: Collection[str] = (),
        secrets: Mapping[Secret, str] = {},
    ) -> None:
        self.keys_to_keep: list[tuple[str, str]] = []
        self._name, self._remote, self._local, self._known = name, remote, local, known
        self._trusts, self._secrets = trusts, secrets
        self._connections: list[asyncssh.SSHClientConnection] = []
        self._future: Future[session.Session] | None = None

    def connect(self) -> SshHost:
        """Blocks. Raises TrialError."""
        route = self._find_route()
        with _starting:  # Or hosts that connect together would each make their own.
            loop, script = _loop(), bundle.script()
        self._future = asyncio.run_coroutine_threadsafe(self._open(route, script), loop)
        try:
            return self._greet(self._future.result())
        except BaseException as error:
            self.cancel()
            loop.call_soon_threadsafe(self._disconnect)
            if isinstance(error, CancelledError):
                raise _failure(Stage.CONNECT, _("The attempt was cancelled.")) from None
            raise

    def cancel(self) -> None:
        if self._future:
            self._future.cancel()

    def _find_route(self) -> list[Hop]:
        target = self._remote.target
        try:
            *jumps, last = find_route(target, self._local)
        except (OSError, ValueError) as error:
            message = _("Cannot use {target}: {cause}.")
            raise _failure(Stage.CONFIG, message, target=repr(target), cause=error) from error
        if self._remote.key:
            key = self._local.resolve(self._remote.key)
            _check_key(key)
            last = replace(last, keys=[key], has_only_these_keys=True)
            jumps = [replace(hop, keys=[*hop.keys, key]) for hop in jumps]
        return [*jumps, last]

    async def _open(self, route: list[Hop], script: bytes) -> session.Session:
        for hop in route:
            try:
                async with asyncio.timeout(STEP_TIMEOUT_S):
                    await self._log_in(hop, is_jump=hop is not route[-1])
            except (OSError, ValueError, asyncssh.Error) as error:
                message = _("Cannot reach {host} on port {port}: {cause}.")
                words = {"host": hop.host, "port": hop.port, "cause": _network_cause(error)}
                raise _failure(Stage.CONNECT, message, **words) from error
        connection = self._connections[-1]
        if "windows" in connection.get_extra_info("server_version", "").lower():
            message = _("{host} runs Windows. Okami needs a Linux or other Unix host, such as WSL.")
            raise _failure(Stage.PYTHON, message, host=self._name)
        opened = session.Session(self._name, script, self._disconnect)
        try:
            async with asyncio.timeout(STEP_TIMEOUT_S):
                await connection.create_session(
                    lambda: opened,
                    session.command(script),
                    encoding=None,
                    request_pty=False,
                    window=session.WINDOW_BYTES,
                )
                await opened.settled.wait()
        except (OSError, asyncssh.Error) as error:
            message = _("{host} does not run Okami's command: {cause}. Check its shell profile.")
            cause = _network_cause(error)
            raise _failure(Stage.PYTHON, message, host=self._name, cause=cause) from error
        return opened

    async def _log_in(self, hop: Hop, *, is_jump: bool) -> None:
        # The password is the target's, and no other machine's business.
        secrets = {k: v for k, v in self._secrets.items() if not is_jump or k != Secret.PASSWORD}
        login = Login(hop, self._known, self._trusts, secrets)
        try:
            connection = await login.connect(self._connections[-1] if self._connections else None)
        except TrialError as error:
            if is_jump and error.trial.needs == Secret.PASSWORD:
                message = _("The jump host {host} asks for a password. Set up a key for it.")
                raise _failure(Stage.LOGIN, message, host=hop.host) from error
            raise
        self._connections.append(connection)
        if login.key_to_keep:
            self.keys_to_keep.append((hop.address, login.key_to_keep))

    def _greet(self, opened: session.Session) -> SshHost:
        silence_s = session.BEAT_S * (session.SILENT_BEATS + 2)
        try:
            (system, environ), _data = opened.channel.call("hello", session.BEAT_S, silence_s)
        except OSError as error:
            if opened.channel.cause and not opened.has_exited:
                raise _failure(Stage.CONNECT, "{cause}", cause=error) from error
            message = _("Okami needs python3, version 3.6 or later, on {host}. It said: {cause}")
            cause = opened.last_words or error
            raise _failure(Stage.PYTHON, message, host=self._name, cause=cause) from error
        close, hurry = opened.close_from_any_thread, opened.hurry_from_any_thread
        return SshHost(opened.channel, system, environ, close, hurry)

    def _disconnect(self) -> None:
        while self._connections:
            self._connections.pop().abort()


def _check_key(path: str) -> None:
    try:
        asyncssh.read_private_key(path)
    except OSError as error:
        message = _("Cannot read the key {path}: {cause}.")
        raise _failure(Stage.CONFIG, message, path=path, cause=error.strerror) from error
    except UNREADABLE_KEY as error:
        if not str(error).startswith("Passphrase"):
            message = _("{path} is not a private key. Choose the file without .pub.")
            raise _failure(Stage.CONFIG, message, path=path) from error


def _network_cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return _("no answer within {seconds:g} s").format(seconds=STEP_TIMEOUT_S)
    if isinstance(error, socket.gaierror):
        return _("the name is not known")
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return str(error)


def _failure(stage: Stage, message: str, **words: object) -> TrialError:
    return TrialError(Trial(stage, printable(message.format(**words))))
