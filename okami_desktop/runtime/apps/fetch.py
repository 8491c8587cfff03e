"""One GET, bounded in time and size, that follows no redirect. Blocks."""

import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.error import URLError
from urllib.parse import quote
from urllib.request import AbstractHTTPHandler, OpenerDirector, ProxyHandler, Request

from msgspec import Struct

from okami_desktop import __version__
from okami_desktop.domain.apps import is_loopback, web_address
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _

_AS_TYPED = "%/:=&?~+!$,;'@()*[]"


class Reply(Struct, frozen=True):
    status: int
    reason: str
    location: str
    body: bytes
    latency_ms: float
    certificate_ms: int | None


@cache
def trusted() -> ssl.SSLContext:
    return ssl.create_default_context()


class _Call(AbstractHTTPHandler):
    """Keeps hold of the socket: for its certificate, and to cut off a server that trickles."""

    def __init__(self) -> None:
        super().__init__()
        self.certificate_ms: int | None = None
        self.is_late = False
        self._socket: socket.socket | None = None

    def http_open(self, request: Request) -> Any:
        call, is_secure = self, request.type == "https"

        class Connection(HTTPSConnection if is_secure else HTTPConnection):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                call.connected(self.sock)

        options = {"context": trusted()} if is_secure else {}
        return self.do_open(Connection, request, **options)

    https_open = http_open
    http_request = https_request = AbstractHTTPHandler.do_request_

    def connected(self, opened: socket.socket) -> None:
        self._socket = opened
        if isinstance(opened, ssl.SSLSocket) and (certificate := opened.getpeercert()):
            self.certificate_ms = int(ssl.cert_time_to_seconds(str(certificate["notAfter"])) * 1000)
        if self.is_late:
            raise TimeoutError

    def cut(self) -> None:
        self.is_late = True
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


def fetch(url: str, headers: Mapping[str, str], most_bytes: int, timeout_s: float) -> Reply:
    """Raises OkamiError with the cause if no answer comes."""
    parts, call, opener = web_address(url), _Call(), OpenerDirector()
    opener.add_handler(call)
    if not is_loopback(url):
        opener.add_handler(ProxyHandler())
    path, query = (quote(part, _AS_TYPED) for part in (parts.path, parts.query))
    name = parts.netloc if parts.netloc.isascii() else parts.netloc.encode("idna").decode()
    request = Request(parts._replace(netloc=name, path=path, query=query).geturl())
    for header, value in {"User-Agent": f"okami/{__version__}", **headers}.items():
        request.add_unredirected_header(header, value)
    if parts.scheme == "https":
        trusted()  # Loading it is no part of the server's latency.
    deadline, started = threading.Timer(timeout_s, call.cut), time.perf_counter()
    deadline.daemon = True
    deadline.start()
    try:
        with opener.open(request, timeout=timeout_s) as answer:
            latency_ms = round((time.perf_counter() - started) * 1000, 1)
            body = answer.read(most_bytes)
        if call.is_late:
            raise TimeoutError
    except (OSError, HTTPException, ValueError) as error:
        cause = TimeoutError() if call.is_late else error
        raise OkamiError(explain_failure(cause, timeout_s)) from error
    finally:
        deadline.cancel()
    location = answer.headers.get("Location", "")
    return Reply(answer.status, answer.reason, location, body, latency_ms, call.certificate_ms)


def explain_failure(error: object, timeout_s: float) -> str:
    match error.reason if isinstance(error, URLError) else error:
        case TimeoutError():
            return _("No answer within {seconds} s").format(seconds=f"{timeout_s:g}")
        case socket.gaierror():
            return _("The name cannot be found")
        case ConnectionRefusedError():
            return _("Connection refused: nothing listens on that port")
        case ConnectionError():
            return _("The server closed the connection")
        case ssl.SSLCertVerificationError() as refusal:
            return _("Certificate refused: {cause}").format(cause=refusal.verify_message)
        case ssl.SSLError() as failure:
            return _("TLS failed: {cause}").format(cause=failure.reason or failure)
        case HTTPException():
            return _("The answer is not HTTP")
        case other:
            return getattr(other, "strerror", "") or str(other)
