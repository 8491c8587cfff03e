"""The stored form of requests and conversation entries: MessagePack, compressed."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import DecodeError, msgpack
from zstandard import ZstdCompressor, ZstdDecompressor, ZstdError

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.usage import Request


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = ZstdCompressor(level=1).compress
        self.decompress = ZstdDecompressor().decompress


Record = TypeVar("Record")

_codecs = _Codecs()
_decode_requests = msgpack.Decoder(list[Request]).decode
_decode_entries = msgpack.Decoder(list[Entry]).decode


def pack(records: Sequence[Request] | Sequence[Entry]) -> bytes:
    return _codecs.compress(msgpack.encode(records))


def unpack_requests(data: bytes) -> list[Request]:
    return _unpack(_decode_requests, data)


def unpack_entries(data: bytes) -> list[Entry]:
    return _unpack(_decode_entries, data)


def _unpack(decode: Callable[[bytes], list[Record]], data: bytes) -> list[Record]:
    try:
        return decode(_codecs.decompress(data))
    except (ZstdError, DecodeError) as cause:
        # SQLite does not notice damage inside a value.
        error = sqlite3.DatabaseError(str(cause))
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error from cause
