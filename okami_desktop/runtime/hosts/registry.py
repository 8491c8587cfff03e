"""All hosts by name, and how each one stands."""

import asyncio
import os
import re
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import DecodeError, json
from msgspec.structs import replace

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import (
    LOCAL,
    HostDownError,
    HostState,
    Link,
    Secret,
    Stage,
    Trial,
    TrialError,
)
from okami_desktop.domain.settings import Remote, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts import files
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.ssh.keeping import Connection
from okami_desktop.runtime.hosts.ssh.known_keys import KnownKeys
from okami_desktop.runtime.observable import Observable, Undo, call_on

if TYPE_CHECKING:
    from okami_desktop.runtime.hosts.ssh.dialing import Dial
    from okami_desktop.runtime.vault import Vault

NAME = re.compile(r"\w[\w.-]{0,39}")
CLOSING_S = 1
PARTING_SILENCE_S = 2  # How long quitting waits for a host that says nothing.


class Hosts:
    def __init__(self, folder: DataFolder, local: Host, settings: Observable[Settings]) -> None:
        self.local = local
        self.known_keys = KnownKeys(folder.path)
        self._folder, self._settings = folder, settings
        self._seen_path = os.path.join(folder.path, "hosts.json")
        self._seen = self._read_seen()
        self._saving = threading.Lock()
        self._connections: dict[str, Connection] = {}
        self._tried_keys: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unsubscribe: Undo | None = None
        self._follow(settings.value)
        self.states = Observable(self._current())  # This machine first.

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([LOCAL, *self._settings.value.hosts]))

    def get(self, name: str) -> Host:
        """From any thread, without waiting. Raises HostDownError unless it is connected.

        Each new connection is a new Host: watches and children of the last one ended with it.
        """
        if name == LOCAL:
            return self.local
        connection = self._connections.get(name)
        if connection and (host := connection.host) and not host.channel.cause:
            return host
        message, cause = _("{host} is not connected."), connection.state.cause if connection else ""
        message = message.format(host=name)
        raise HostDownError(message if cause in ("", message) else f"{message} {cause}")

    def start(self) -> None:
        """On the runtime's loop. From now on, the hosts in the settings are kept connected."""
        self._loop = asyncio.get_running_loop()
        self._unsubscribe = self._unsubscribe or self._settings.subscribe(self._on_settings)

    def start_only(self, name: str) -> None:
        """As `start`, for one host. The others stay as they are."""
        self._loop = asyncio.get_running_loop()
        if connection := self._connections.get(name):
            connection.start()

    def hurry(self, silence_s: float) -> None:
        """From now on, a host that is silent for this long counts as down. Does not wait."""
        for connection in self._connections.values():
            connection.hurry(silence_s)

    async def stop(self) -> None:
        self._loop = None
        if self._unsubscribe:
            self._unsubscribe()
            self._unsubscribe = None
        if self._connections:
            await asyncio.to_thread(self.close)

    def reconnect(self, name: str) -> None:
        """Try a host that is down now, also after a refused login. Does not wait."""
        if (connection := self._connections.get(name)) and connection.state.link == Link.DOWN:
            connection.retry()

    def connect_all(self, timeout_s: float) -> list[HostState]:
        """For a command: blocks until each SSH host is up or down. The states of all hosts."""
        deadline = time.monotonic() + timeout_s
        self._follow(self._settings.value)
        for connection in self._connections.values():
            connection.start()
        for connection in self._connections.values():
            connection.tried.wait(max(deadline - time.monotonic(), 0))
        late = _("It gave no answer within {seconds:g} s.").format(seconds=timeout_s)
        states = [
            replace(state, link=Link.DOWN, cause=late) if state.link == Link.CONNECTING else state
            for state in self._current()
        ]
        if not self._loop:
            self.states.set(tuple(states))
        return states

    def close(self) -> None:
        """Blocks briefly."""
        ended, self._connections = self._connections.values(), {}
        connected = [connection for connection in ended if connection.host]
        for connection in ended:
            connection.close()
        for connection in connected:  # It notes when the host was last seen.
            connection.join(CLOSING_S)

    def check_name(self, name: str) -> None:
        """For a new host. Raises InvalidInputError."""
        if not NAME.fullmatch(name):
            message = _("A host's name has up to 40 letters, digits, dots, dashes or underscores.")
            raise InvalidInputError(message)
        if name.casefold() in map(str.casefold, self.names):
            message = _("There is a host called {name} already. Choose another name.")
            raise InvalidInputError(message.format(name=name))

    def try_host(
        self,
        remote: Remote,
        *,
        name: str = "",
        trusts: Collection[str] = (),
        secrets: Mapping[Secret, str] = {},
    ) -> Trial:
        """Connect once, and store nothing. Blocks.

        `trusts` are the fingerprints that the user has accepted; `name` gives stored secrets.
        """
        try:
            dial = self._dial(name, remote, trusts, secrets)
            with closing(dial.connect()) as host:
                latency_ms = min(host.measure_latency_ms() for _attempt in range(3))
        except TrialError as error:
            return error.trial
        except OkamiError as error:
            is_lost = isinstance(error, HostDownError)
            return Trial(Stage.CONNECT if is_lost else Stage.CONFIG, str(error))
        self._tried_keys[_way_in(remote)] = dial.keys_to_keep
        return Trial(latency_ms=latency_ms, system=host.system)

    def remember(
        self, name: str, remote: Remote, trusts: Collection[str], secrets: Mapping[Secret, str]
    ) -> None:
        """Store the keys and secrets of a good trial. The caller saves the settings. Blocks."""
        if _way_in(remote) not in self._tried_keys:
            trial = self.try_host(remote, name=name, trusts=trusts, secrets=secrets)
            if trial.failed_at:
                raise TrialError(trial)
        for kind, secret in secrets.items():
            self.keep_secret(name, kind, secret or None)
        self._store_keys(name, self._tried_keys[_way_in(remote)])
        self.reconnect(name)

    def keep_secret(self, name: str, kind: Secret, secret: str | None) -> None:
        """None removes it. Blocks."""
        self._vault.put(_secret_name(name, kind), secret)

    def forget(self, name: str) -> None:
        """Remove a host's keys and secrets. The caller saves the settings. Blocks."""
        for kind in Secret:
            self.keep_secret(name, kind, None)
        self._store_keys(name, [])
        self._tried_keys.clear()
        self._save_seen(name, 0)

    @cached_property
    def _vault(self) -> "Vault":
        from okami_desktop.runtime.vault import Vault

        return Vault(self._folder)

    def _dial(
        self, name: str, remote: Remote, trusts: Collection[str], secrets: Mapping[Secret, str]
    ) -> "Dial":
        from okami_desktop.runtime.hosts.ssh.dialing import Dial

        stored = {kind: self._vault.get(_secret_name(name, kind)) for kind in Secret if name}
        known = {
            kind: secret for kind in Secret if (secret := secrets.get(kind) or stored.get(kind))
        }
        label = name or remote.target
        return Dial(label, remote, self.local, self.known_keys, trusts=trusts, secrets=known)

    def _store_keys(self, name: str, keys: list[tuple[str, str]]) -> None:
        try:
            self.known_keys.store(name, keys)
        except OSError as error:
            message = _("Cannot write {path}: {cause}.")
            raise OkamiError(message.format(path=self.known_keys.path, cause=error)) from error

    def _on_settings(self, settings: Settings) -> None:
        self._follow(settings)
        self._publish()
        for connection in self._connections.values():
            connection.start()

    def _follow(self, settings: Settings) -> None:
        before, now = self._connections, {}
        for name, remote in settings.hosts.items():
            if name in before and _way_in(before[name].remote) == _way_in(remote):
                now[name] = before[name]
            elif name != LOCAL:
                state = HostState(name, remote.target, Link.CONNECTING, "", self._seen.get(name, 0))
                dial = partial(self._dial, name, remote, (), {})
                now[name] = Connection(state, remote, dial, self._on_change)
        self._connections = now
        for name, connection in before.items():
            if now.get(name) is not connection:
                connection.close()

    def _current(self) -> tuple[HostState, ...]:
        return HostState(LOCAL), *(connection.state for connection in self._connections.values())

    def _on_change(self, state: HostState) -> None:
        """From a connection's thread."""
        connection = self._connections.get(state.name)
        if (loop := self._loop) and connection and connection.state is state:
            call_on(loop, self._publish, connection, state)
        if state.name in self.names and state.seen_ms > self._seen.get(state.name, 0):
            self._save_seen(state.name, state.seen_ms)

    def _publish(self, changed: Connection | None = None, state: HostState | None = None) -> None:
        """With the state as it was then, so that even a short outage is seen."""
        shown = {each.name: each for each in self.states.value}
        if not changed:
            self.states.set(self._current())
        elif state and self._connections.get(state.name) is changed:
            self.states.set(tuple((shown | {state.name: state}).values()))

    def _read_seen(self) -> dict[str, int]:
        with suppress(OSError, DecodeError), open(self._seen_path, "rb") as file:
            return json.decode(file.read(), type=dict[str, int])
        return {}

    def _save_seen(self, name: str, seen_ms: int) -> None:
        with self._saving, suppress(OSError):
            merged = self._read_seen() | {name: seen_ms}
            self._seen = {name: at_ms for name, at_ms in merged.items() if at_ms}
            files.write(self._seen_path, json.encode(self._seen), "")


def _way_in(remote: Remote) -> tuple[str, str]:
    """A change to any other setting leaves the connection, and the agents on it, alone."""
    return remote.target, remote.key


def _secret_name(host: str, kind: Secret) -> str:
    return f"host:{host}:{kind}"
