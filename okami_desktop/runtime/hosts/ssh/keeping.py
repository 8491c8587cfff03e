"""Keeps one host connected, from a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import HostDownError, HostState, Link, Stage, TrialError
from okami_desktop.domain.settings import Remote
from okami_desktop.i18n import _

if TYPE_CHECKING:
    from okami_desktop.runtime.hosts.ssh.dialing import Dial
    from okami_desktop.runtime.hosts.ssh.host import SshHost

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 30.0
REFRESH_S = 60.0  # Of the latency. A link that has lasted this long starts its backoff anew.
# Trying these again could lock the account, or keep knocking at an impostor.
FOR_THE_USER = (Stage.HOST_KEY, Stage.LOGIN)


class Connection:
    def __init__(
        self,
        state: HostState,
        remote: Remote,
        make_dial: Callable[[], "Dial"],
        on_change: Callable[[HostState], None],
    ) -> None:
        self.state, self.remote = state, remote
        self.host: SshHost | None = None
        self.tried = threading.Event()
        self._make_dial, self._on_change = make_dial, on_change
        self._dial: Dial | None = None
        self._due = threading.Event()
        self._is_closed = False
        self._silence_s = 0.0
        self._thread = threading.Thread(target=self._keep, name="ssh-host", daemon=True)

    def start(self) -> None:
        if not self._thread.ident:
            self._thread.start()

    def retry(self) -> None:
        """Now, unless it is connected."""
        self._due.set()

    def hurry(self, silence_s: float) -> None:
        self._silence_s = silence_s
        if host := self.host:
            host.hurry(silence_s)

    def close(self) -> None:
        self._is_closed = True
        self._due.set()
        if dial := self._dial:
            dial.cancel()
        if host := self.host:
            host.close()

    def join(self, timeout_s: float) -> None:
        if self._thread.ident:
            self._thread.join(timeout_s)

    def _keep(self) -> None:
        pause_s = FIRST_RETRY_S
        while not self._is_closed:
            started, waits = time.monotonic(), False
            try:
                self._attend()
            except TrialError as error:
                self._set(link=Link.DOWN, cause=str(error))
                waits = error.trial.failed_at in FOR_THE_USER
            except OkamiError as error:  # The vault, which may ask the user each time.
                self._set(link=Link.DOWN, cause=str(error))
                waits = True
            except Exception as error:
                log.exception("Connecting to %s failed", self.state.name)
                self._set(link=Link.DOWN, cause=_("Connecting failed: {cause}").format(cause=error))
            if time.monotonic() - started > REFRESH_S:
                pause_s = FIRST_RETRY_S
            if self._due.wait(None if waits else pause_s) and not self._is_closed:
                self._due.clear()
                self._set(link=Link.CONNECTING, cause="")
                pause_s = FIRST_RETRY_S
            else:
                pause_s = min(pause_s * 2, LONGEST_RETRY_S)

    def _attend(self) -> None:
        self._dial = self._make_dial()
        if self._is_closed:
            return
        host = self.host = self._dial.connect()
        channel = host.channel
        if self._silence_s:
            host.hurry(self._silence_s)
        try:
            while not self._is_closed and not channel.cause:
                with suppress(HostDownError):
                    latency_ms = host.measure_latency_ms()
                    seen_ms = int(channel.heard_at * 1000)
                    self._set(link=Link.UP, cause="", seen_ms=seen_ms, latency_ms=latency_ms)
                channel.lost.wait(REFRESH_S)
        finally:
            self.host = None
            host.close()
        seen_ms = int(channel.heard_at * 1000)
        self._set(link=Link.DOWN, cause=channel.cause, seen_ms=seen_ms, latency_ms=None)

    def _set(self, **changes: object) -> None:
        before, self.state = self.state, replace(self.state, **changes)
        if self.state != before:
            self._on_change(self.state)
        if self.state.link != Link.CONNECTING:
            self.tried.set()
