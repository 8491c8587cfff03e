"""The stored form of requests and conversation entries: MessagePack, compressed."""

import threading
from collections.abc import Sequence

from msgspec import msgpack
from zstandard import ZstdCompressor, ZstdDecompressor

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.usage import Request


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = ZstdCompressor(level=1).compress
        self.decompress = ZstdDecompressor().decompress


_codecs = _Codecs()
_decode_requests = msgpack.Decoder(list[Request]).decode
_decode_entries = msgpack.Decoder(list[Entry]).decode


def pack(records: Sequence[Request] | Sequence[Entry]) -> bytes:
    return _codecs.compress(msgpack.encode(records))


def unpack_requests(data: bytes) -> list[Request]:
    return _decode_requests(_codecs.decompress(data))


def unpack_entries(data: bytes) -> list[Entry]:
    return _decode_entries(_codecs.decompress(data))
