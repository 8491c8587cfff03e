"""Edits JSON as text, so that comments, order and layout stay as the user left them."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

Path = Sequence[str | int]
# A path, its value, where its key starts, and where the value starts and ends.
Placed = tuple[tuple[str | int, ...], Any, int, int, int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\r\n]*|/\*[\s\S]*?\*/')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*"|[\[{]\s*,)|,(?=\s*[\]}])')
_FILLER = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: str | int
    start: int  # Of its key, if it has one.
    value: int
    end: int


class JsonText:
    """Raises json.JSONDecodeError for text that is not valid. An edit returns the new text."""

    def __init__(self, text: str, allows_comments: bool, allows_last_comma: bool = False) -> None:
        self.text, self._allows = text, (allows_comments, allows_last_comma)
        # What the parser must not see turns into spaces, so positions hold for both.
        bare = text.replace("\ufeff", " ", text.startswith("\ufeff"))
        bare = self._uncommented = _STRING_OR_COMMENT.sub(_blank, bare) if allows_comments else bare
        self._bare = _STRING_OR_LAST_COMMA.sub(_blank, bare) if allows_last_comma else bare
        self.value = json.loads(self._bare)

    def walk(self) -> Iterator[Placed]:
        """Every value, after those that it holds."""
        return self._walk((), self._next(0), self._next(0))

    def line_of(self, path: Path) -> int:
        return self.text.count("\n", 0, self._find(path).value) + 1

    def add(self, path: Path, key: str | None, value: Any) -> "JsonText":
        """Append to the object at a path or, without a key, to the array."""
        box, text = self._find(path), self.text
        items = list(self._items(box))
        outer = self._indent_at(box.start)
        if items and "\n" not in text[box.value : items[0].start]:
            return self._splice(items[-1].end, items[-1].end, ", " + self._written(key, value))
        indent = self._indent_at(items[0].start) if items else outer + self._unit
        added = self._line_end + indent + self._written(key, value, indent)
        at = len(text[: box.end - 1].rstrip())  # After any comment on the last item.
        if "\n" not in text[at : box.end]:
            added += self._line_end + outer
        if items and "," not in self._uncommented[items[-1].end : at]:
            return self._splice(items[-1].end, at, "," + text[items[-1].end : at] + added)
        if items:  # The last item has a comma after it, and so will the new one.
            item = added.rstrip()
            added = f"{item},{added[len(item) :]}"
        return self._splice(at, at, added)

    def replace(self, path: Path, value: Any) -> "JsonText":
        item = self._find(path)
        is_spread = "\n" in self.text[item.value : item.end]
        indent = self._indent_at(item.start) if is_spread else None
        return self._splice(item.value, item.end, self._written(None, value, indent))

    def remove(self, path: Path) -> "JsonText":
        item, text, bare = self._find(path), self.text, self._uncommented
        start, end = len(text[: item.start].rstrip()), item.end
        before, after = len(bare[:start].rstrip()) - 1, len(bare) - len(bare[end:].lstrip())
        comma = before if bare[before] == "," else after if bare[after] == "," else None
        if bare[after] != self._bare[after]:  # A comma after the last item goes with that item.
            comma = after
        if comma is not None:
            text = text[:comma] + text[comma + 1 :]
            start, end = start - (comma < start), end - (comma < start)
        # A line break goes only with a whole line: it may be what ends a comment.
        gap = text[start : item.start - (comma == before)]
        if "\n" in gap and not re.match(r"[ \t]*\r?\n", text[end:]):
            start += len(gap)
        return JsonText(text[:start] + text[end:], *self._allows)

    def is_empty(self, path: Path) -> bool:
        """Whether an object or array holds nothing, not even a comment."""
        box = self._find(path)
        return not self.text[box.value + 1 : box.end - 1].strip()

    @property
    def has_comments(self) -> bool:
        return self._uncommented[1:] != self.text[1:]  # The first may be a BOM.

    @property
    def _line_end(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @property
    def _unit(self) -> str:
        first = next(self._items(self._find(())), None)
        return (first and self._indent_at(first.start)) or "  "

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, key: str | None, value: Any, indent: str | None = None) -> str:
        """On one line, unless given an indent."""
        text = json.dumps(value, indent=None if indent is None else self._unit)
        name = "" if key is None else f"{json.dumps(key)}: "
        return name + text.replace("\n", self._line_end + (indent or ""))

    def _splice(self, start: int, end: int, new: str) -> "JsonText":
        return JsonText(self.text[:start] + new + self.text[end:], *self._allows)

    def _find(self, path: Path) -> _Item:
        start = self._next(0)
        found = _Item("", start, start, len(self._bare.rstrip()))
        for key in path:  # Of a key that is given twice, the last counts.
            found = [item for item in self._items(found) if item.key == key][-1]
        return found

    def _walk(
        self, path: tuple[str | int, ...], start: int, first: int
    ) -> Generator[Placed, None, tuple[Any, int]]:
        """In one pass: `_items` would decode each value once for every level above it."""
        bare = self._bare
        value: Any
        if bare[first] in "[{":
            value, end = [] if bare[first] == "[" else {}, first + 1
            while bare[at := self._next(end)] not in "]}":
                if isinstance(value, list):
                    item, end = yield from self._walk((*path, len(value)), at, at)
                    value.append(item)
                else:
                    key, end = _decode(bare, at)
                    value[key], end = yield from self._walk((*path, key), at, self._next(end))
            end = at + 1
        else:
            value, end = _decode(bare, first)
        yield path, value, start, first, end
        return value, end

    def _items(self, box: _Item) -> Iterator[_Item]:
        at, index = box.value + 1, 0
        while (start := self._next(at)) < box.end - 1:
            key, value = index, start
            if self._bare[box.value] == "{":
                key, at = _decode(self._bare, start)
                value = self._next(at)
            at, index = _decode(self._bare, value)[1], index + 1
            yield _Item(key, start, value, at)

    def _next(self, position: int) -> int:
        filler = _FILLER.match(self._bare, position)
        return filler.end() if filler else position


def _blank(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\r\n]", " ", found[0])
