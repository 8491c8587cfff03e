"""A loopback relay that stands for the network: it delays, counts, cuts and freezes."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue


class Relay:
    def __init__(self, target_port: int):
        self.round_trip_s = 0.0
        self.sent = self.received = 0  # Bytes to the server, and from it.
        self.cut_at_sent: int | None = None  # Cuts once, when `sent` would pass this.
        self.port = 0
        self._target_port = target_port
        self._sockets: list[socket.socket] = []
        self._flowing = threading.Event()
        self._flowing.set()
        self.open()

    def open(self):
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self.port = self._listener.getsockname()[1]
        _start(self._accept, self._listener)

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self.cut()
        self.thaw()

    def cut(self):
        """End the open connections. New ones still get through."""
        ended, self._sockets = self._sockets, []
        for end in ended:
            _shut(end)

    def freeze(self):
        """Pass nothing on, not even that one side has closed."""
        self._flowing.clear()

    def thaw(self):
        self._flowing.set()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                _start(self._serve, client)

    def _serve(self, client):
        address = "127.0.0.1", self._target_port
        with suppress(OSError), client, socket.create_connection(address) as server:
            self._sockets += [client, server]
            threads = []
            for source, target in ((client, server), (server, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                queue = SimpleQueue()
                threads.append(_start(self._take, source, queue, source is client))
                threads.append(_start(self._give, target, queue))
            for thread in threads:
                thread.join()

    def _take(self, source, queue, is_to_server):
        with suppress(OSError):
            while data := source.recv(1 << 18):
                if not is_to_server:
                    self.received += len(data)
                elif self.cut_at_sent is not None and self.sent + len(data) > self.cut_at_sent:
                    self.cut_at_sent = None
                    self.cut()
                    break
                else:
                    self.sent += len(data)
                queue.put((time.monotonic() + self.round_trip_s / 2, data))
        queue.put(None)

    def _give(self, target, queue):
        with suppress(OSError):
            for due, data in iter(queue.get, None):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                self._flowing.wait()
                target.sendall(data)
        self._flowing.wait()
        _shut(target)


def _shut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def _start(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
