"""The one SSH session of a connection: starts the helper, carries its frames, notices silence."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import asyncssh

from okami_desktop.domain.conversation import printable
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.ssh.channel import Channel

BEAT_S = 4.0
SILENT_BEATS = 5  # Then the link counts as lost. The helper waits two more.
WINDOW_BYTES = 4 * 1024 * 1024
NOISE_KEPT_BYTES = 2000
READY = b"OKAMI-READY\n"


def command(script: bytes) -> str:
    """Means the same in every shell. The script waits for READY, since a profile may read stdin."""
    start = "import sys;print('OKAMI'+'-READY',flush=True)"
    return f'python3 -ISc "{start};exec(sys.stdin.buffer.read({len(script)}))"'


class Session(asyncssh.SSHClientSession[bytes]):
    def __init__(self, name: str, script: bytes, disconnect: Callable[[], None]) -> None:
        self.channel = Channel(name, self._write_from_any_thread)
        self.settled = asyncio.Event()  # Python runs, or never will.
        self.has_exited = False
        self._script, self._disconnect = script, disconnect
        self._loop = asyncio.get_running_loop()
        self._noise = self._errors = b""
        self._silent_beats = 0
        self._beat_s = BEAT_S
        self._next_beat: asyncio.TimerHandle | None = None

    @property
    def last_words(self) -> str:
        lines = (self._errors or self._noise).decode(errors="replace").strip().splitlines()
        return printable(lines[-1]) if lines else ""

    def connection_made(self, chan: Any) -> None:
        self._stream = chan

    def data_received(self, data: bytes, datatype: int | None) -> None:
        self._silent_beats = 0
        if datatype:
            self._errors = (self._errors + data)[-NOISE_KEPT_BYTES:]
        elif self.settled.is_set():
            try:
                self.channel.receive(data)
            except (ValueError, TypeError):
                message = _("Something on {host} wrote into Okami's link. Check its shell profile.")
                self.end(message)
        elif READY in self._noise + data:
            self._stream.write(self._script)
            self.settled.set()
            self._beat_later()
        else:
            self._noise = (self._noise + data)[-NOISE_KEPT_BYTES:]

    def exit_status_received(self, status: int) -> None:
        self.has_exited = True

    def connection_lost(self, exc: Exception | None) -> None:
        self.end(_("The connection to {host} was lost."))

    def end(self, message: str) -> None:
        self.channel.lose(message.format(host=self.channel.name))
        self.settled.set()
        self._loop.call_soon(self._disconnect)

    def close_from_any_thread(self) -> None:
        self.channel.lose(_("{host} is not connected.").format(host=self.channel.name))
        self._loop.call_soon_threadsafe(self._disconnect)

    def hurry_from_any_thread(self, silence_s: float) -> None:
        self._loop.call_soon_threadsafe(self._hurry, silence_s)

    def _hurry(self, silence_s: float) -> None:
        if self._next_beat:
            self._next_beat.cancel()
        self._beat_s, self._silent_beats = silence_s / SILENT_BEATS, 0
        self._beat()

    def _write_from_any_thread(self, frame: bytes) -> None:
        self._loop.call_soon_threadsafe(self._write, frame)

    def _write(self, frame: bytes) -> None:
        with suppress(OSError):  # The loss is reported by itself.
            self._stream.write(frame)

    def _beat_later(self) -> None:
        self._next_beat = self._loop.call_later(self._beat_s, self._beat)

    def _beat(self) -> None:
        """Beats are counted rather than timed, so that our own pause is not the host's silence."""
        self._silent_beats += 1
        if self._silent_beats > SILENT_BEATS:
            self.end(_("{host} stopped answering."))
        elif not self.channel.cause:
            # The helper's own beats would come too late for someone in a hurry.
            self.channel.send([0, "ping"] if self._beat_s < BEAT_S else [0, "credit", 0])
            self._beat_later()
