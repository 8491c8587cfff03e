"""What the formats share: edits splice the text, and are checked by reading it again."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.files import InvalidTextError, Keys, Syntax
from okami_desktop.i18n import _


class Node(Struct, frozen=True, gc=False):
    keys: Keys
    value: Any
    entry: int  # Where its key starts, if it has one.
    start: int
    end: int


class Tree(ABC):
    """Each edit returns the new text."""

    may_have_comments = True

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text, self.syntax = text, syntax
        self.nodes: list[Node] = []  # With every value of a key that is given twice.
        self.value = self._read()
        self.at = {node.keys: node for node in self.nodes}

    def set(self, keys: Keys, value: Any) -> str:
        node = self.at[keys]
        text = self._replaced(node, value)
        return self._checked(text, keys[:-1], lambda box: box.__setitem__(keys[-1], value))

    def add(self, keys: Keys, name: str, value: Any) -> str:
        """To the group at these keys or, whatever the name, to the list."""
        box = self.get(keys)
        if isinstance(box, list):
            return self._checked(self._added(keys, None, value), keys, lambda b: b.append(value))
        if not name or name in box:
            raise InvalidInputError(_("Give a name that is not in use here."))
        return self._checked(
            self._added(keys, name, value), keys, lambda b: b.update({name: value})
        )

    def remove(self, keys: Keys) -> str:
        return self._checked(self._removed(keys), keys[:-1], lambda box: box.pop(keys[-1]))

    def get(self, keys: Keys) -> Any:
        return reduce(getitem, keys, self.value)

    def content(self, node: Node) -> tuple[int, int]:
        """Where a value is, less its quotes."""
        raw = self.text[node.start : node.end]
        quotes = 3 if raw[:3] in ('"""', "'''") and self.syntax == "toml" else raw[:1] in ("'", '"')
        return node.start + quotes, node.end - quotes

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    @abstractmethod
    def _read(self) -> Any:
        """The value of the whole text. Fills `nodes`."""

    @abstractmethod
    def _replaced(self, node: Node, value: Any) -> str: ...

    @abstractmethod
    def _added(self, keys: Keys, name: str | None, value: Any) -> str: ...

    @abstractmethod
    def _removed(self, keys: Keys) -> str: ...

    def _checked(self, text: str, keys: Keys, change: Callable[[Any], object]) -> str:
        expected = deepcopy(self.value)
        change(reduce(getitem, keys, expected))
        try:
            if _gist(type(self)(text, self.syntax).value) == _gist(expected):
                return text
        except InvalidTextError:
            pass
        raise InvalidInputError(_("This change cannot be made as a field. Make it in the text."))

    def _children(self, keys: Keys) -> list[Node]:
        return [node for node in self.nodes if node.keys and node.keys[:-1] == keys]

    def _splice(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def _line_end(self, position: int) -> int:
        return end if (end := self.text.find("\n", position)) >= 0 else len(self.text)

    def _with_line(self, after: int, line: str) -> str:
        end = self._line_end(after)
        return self._splice(end, end, "\n" + line)

    def _with_last_line(self, line: str) -> str:
        return self.text + ("\n" + line if self.text[-1:] not in ("", "\n") else line + "\n")

    def _without_lines(self, *stretches: tuple[int, int]) -> str:
        text = self.text + "\n"
        for start, end in sorted(stretches, reverse=True):
            text = text[: self._line_start(start)] + text[self._line_end(end) + 1 :]
        return text[:-1]

    def _added_in_brackets(self, box: Node, item: str) -> str:
        items, text = self._children(box.keys), self.text
        if not items:
            return self._splice(box.start + 1, box.start + 1, item)
        last = items[-1]
        indent, end = text[self._line_start(last.entry) : last.entry], self._line_end(last.end)
        if indent.strip() or end >= box.end:
            return self._splice(last.end, last.end, ", " + item)
        rest = text[last.end : end]
        if rest.lstrip().startswith(","):
            return self._splice(end, end, f"\n{indent}{item},")
        return self._splice(last.end, end, f",{rest}\n{indent}{item}")

    def _removed_in_brackets(self, node: Node) -> str:
        start, end, text = node.entry, node.end, self.text
        before = text[self._line_start(start) : start]
        if comma := re.compile(r"[ \t]*,[ \t]*").match(text, end):
            end = comma.end()
        elif comma := re.search(r",[ \t]*$", before):
            start -= len(comma[0])
        if not before.strip() and not text[end : self._line_end(end)].strip():
            left, above = self._without_lines((start, end)), self._children(node.keys[:-1])[-2:-1]
            if above and not comma and left.startswith(",", at := above[0].end):
                return (
                    left[:at] + left[at + 1 :]
                )  # The last item had no comma, so the new has none.
            return left
        return self._splice(start, end, "")


def _gist(value: Any) -> Any:
    """For comparing: true is not 1, and a group that only its keys implied goes with the last."""
    if isinstance(value, dict):
        return {key: gist for key, each in value.items() if (gist := _gist(each)) != {}}
    return list(map(_gist, value)) if isinstance(value, list) else repr(value)
