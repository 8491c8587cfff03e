"""TOML. The standard parser gives the values; no library tells where they are."""

import re
import tomllib
from typing import Any

import tomlkit

from okami_desktop.domain.files import InvalidTextError, Keys
from okami_desktop.runtime.files.formats.tree import Node, Tree

_BASIC, _LITERAL = r'"(?:[^"\\\n]|\\.)*"', r"'[^'\n]*'"
_NAME = re.compile(rf"[\w-]+|{_BASIC}|{_LITERAL}")
_KEY = re.compile(rf"(?:[ \t.]*(?:{_NAME.pattern}))+[ \t]*")
_FILLER = re.compile(r"(?:[\s,=]|#.*)*")
_SCALAR = re.compile(
    rf'''"""(?:[^\\]|\\[\s\S])*?"{{3,5}}|\'\'\'[\s\S]*?'{{3,5}}|{_BASIC}|{_LITERAL}'''
    r"|[^\s,\]}#]+(?: \d\d:[^\s,\]}#]+)?"
)


class TomlTree(Tree):
    def _read(self) -> Any:
        try:
            self.value = tomllib.loads(self.text)
        except ValueError as error:
            cause, _at, place = str(error).partition(" (at ")
            line = re.search(r"\d+", place)
            last = self.line_at(len(self.text.rstrip()))
            raise InvalidTextError(int(line[0]) if line else last, cause) from None
        # Each header and pair: its keys, its table, and where it starts and ends.
        self._statements: list[tuple[Keys, Keys, int, int]] = []
        table: Keys = ()
        counts: dict[Keys, int] = {}
        at = 0
        while (start := self._past(_FILLER, at)) < len(self.text):
            if self.text[start] == "[":
                brackets = 1 + self.text.startswith("[[", start)
                names, at = self._key(start + brackets)
                table, at = (), at + brackets
                for count, name in enumerate(names, start=1):
                    table += (name,)
                    if brackets == 2 and count == len(names):
                        counts[table] = counts.get(table, -1) + 1
                    table += (counts[table],) if table in counts else ()
                keys = table
            else:
                names, at = self._key(start)
                keys = table + names
                at = self._scan(keys, start, self._past(_FILLER, at))
            self._statements.append((keys, table, start, at))
        return self.value

    def _scan(self, keys: Keys, entry: int, start: int) -> int:
        opener, index = self.text[start], 0
        if opener in "[{":
            at = start + 1
            while self.text[at := self._past(_FILLER, at)] not in "]}":
                names, after = self._key(at) if opener == "{" else ((index,), at)
                at, index = self._scan(keys + names, at, self._past(_FILLER, after)), index + 1
            end = at + 1
        else:
            end = self._past(_SCALAR, start)
        self.nodes.append(Node(keys, self.get(keys), entry, start, end))
        return end

    def _key(self, start: int) -> tuple[Keys, int]:
        end = self._past(_KEY, start)
        names = _NAME.findall(self.text, start, end)
        return tuple(tomllib.loads(f"k={n}")["k"] if n[0] in "'\"" else n for n in names), end

    def _past(self, pattern: re.Pattern[str], at: int) -> int:
        return found.end() if (found := pattern.match(self.text, at)) else at

    def _replaced(self, node: Node, value: Any) -> str:
        is_literal = self.text[node.start] == "'" and isinstance(value, str)
        keeps_quotes = is_literal and "'" not in value and value.isprintable()
        return self._splice(node.start, node.end, f"'{value}'" if keeps_quotes else _written(value))

    def _added(self, keys: Keys, name: str | None, value: Any) -> str:
        def pair(*above: str | int) -> str:
            return (
                _written(value) if name is None else f"{_dotted(*above, name)} = {_written(value)}"
            )

        if keys in self.at:
            return self._added_in_brackets(self.at[keys], pair())
        own = [
            each
            for each in self._statements
            if _is_below(each[0], keys) and _is_below(keys, each[1])
        ]
        if own:
            _keys, table, start, end = own[-1]
            indent = self.text[self._line_start(start) : start]
            return self._with_line(end, indent + pair(*keys[len(table) :]))
        if keys:
            return self._with_last_line(f"\n[{_dotted(*keys)}]\n{pair()}")
        return f"{pair()}\n{self.text}" if self._statements else self._with_last_line(pair())

    def _removed(self, keys: Keys) -> str:
        lines = [
            (start, end) for own, _table, start, end in self._statements if _is_below(own, keys)
        ]
        if lines or keys not in self.at:
            return self._without_lines(*lines)
        return self._removed_in_brackets(self.at[keys])


def _is_below(keys: Keys, above: Keys) -> bool:
    return keys[: len(above)] == above


def _dotted(*keys: str | int) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys if isinstance(key, str))


def _written(value: Any) -> str:
    return "{}" if value == {} else tomlkit.item(value).as_string()
