"""Decodes the JSON that agent CLIs write."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from okami_desktop.runtime.agents.reading import Reading

Record = TypeVar("Record")

# What a record that is not JSON, or not of the expected shape, raises in a reader.
BAD_RECORD = (msgspec.DecodeError, ValueError, TypeError, AttributeError, KeyError, RecursionError)


def decoder(shape: type[Record]) -> Callable[[bytes | bytearray], Record]:
    return msgspec.json.Decoder(shape, strict=False).decode


def repair(data: bytes) -> bytes:
    """JSON without what strict decoders refuse: a BOM, bad UTF-8, half of an emoji."""
    record = json.loads(data.decode("utf-8-sig", "replace"))
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def decode_leniently(decode: Callable[[bytes], Record], data: bytes) -> Record:
    try:
        return decode(data)
    except (msgspec.DecodeError, UnicodeError):
        return decode(repair(data))


def skip(reading: Reading, position: int, error: Exception) -> None:
    not_json = isinstance(error, json.JSONDecodeError)
    reason = "not valid JSON" if not_json else f"unexpected content: {error}"
    reading.skipped.append((position, reason[:200]))


def text_of(content: Any) -> str:
    """The text in a string, a block or a list of blocks."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        is_image = "image" in str(content.get("type")).lower() or "inlineData" in content
        return "[image]" if is_image else text_of(content.get("text") or content.get("content"))
    return ""
