"""What both ends send: two lengths, a JSON list, then raw bytes.

Okami sends [number, operation, arguments...]. The helper sends [number, kind, value].
"""

import json
import struct
from collections.abc import Iterator
from typing import Any

LENGTHS = struct.Struct(">cII")
START = b"\xfe"  # Never part of text, so stray output is not taken for a frame.
DONE, FAILED, PART, NOTICE = "done", "failed", "part", "notice"
FRAME_COST = 200  # So that a window also limits frames with no bytes.


def pack(header: list[Any], data: bytes, encoding: str) -> bytes:
    """With each side's own encoding of file names, a name keeps its bytes."""
    text = json.dumps(header, ensure_ascii=False).encode(encoding, "surrogateescape")
    return b"".join((LENGTHS.pack(START, len(text), len(data)), text, data))


def unpack(buffer: bytearray, encoding: str) -> Iterator[tuple[list[Any], bytes]]:
    """Takes the whole frames out of the buffer. Raises ValueError at anything else."""
    while len(buffer) >= LENGTHS.size:
        start, text_size, data_size = LENGTHS.unpack_from(buffer)
        if start != START:
            raise ValueError(bytes(buffer[:80]))
        middle = LENGTHS.size + text_size
        if len(buffer) < middle + data_size:
            return
        header = json.loads(buffer[LENGTHS.size : middle].decode(encoding, "surrogateescape"))
        data = bytes(buffer[middle : middle + data_size])
        del buffer[: middle + data_size]
        yield header, data


def pack_values(values: Any) -> bytes:
    """For SQL, whose values are real text or blobs."""
    return json.dumps(values, default=lambda blob: {"": blob.decode("latin-1")}).encode()


def unpack_values(data: bytes) -> Any:
    return json.loads(data, object_hook=lambda blob: blob[""].encode("latin-1"))
