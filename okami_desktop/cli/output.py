"""Prints to a terminal. Agent text stays text: it cannot send the terminal commands."""

import sys
from collections.abc import Container, Sequence
from unicodedata import combining, east_asian_width

from msgspec import json

from okami_desktop.domain.conversation import printable


def warn(message: str) -> None:
    print(f"okami: {printable(message)}", file=sys.stderr)


def print_json(data: object) -> None:
    print(json.format(json.encode(data), indent=2).decode())


def print_table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> None:
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (gaps[i] + cell if i in right else cell + gaps[i] for i, cell in enumerate(row))
        print("  ".join(padded).rstrip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(c) in "WF" else not combining(c) for c in text)
