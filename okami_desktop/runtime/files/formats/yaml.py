"""YAML 1.1, as Hermes reads it: yes and no are switches."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from okami_desktop.domain.files import InvalidTextError, Keys
from okami_desktop.i18n import _
from okami_desktop.runtime.files.formats.tree import Node, Tree

_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s+|\Z))*")
_ALIAS = re.compile(r"(?:[\s:,\[-]|#.*)*(\*[^\s,\]}]+)")
_DASH = re.compile(r"(?:\s|#.*)*(-)")
_COLON = re.compile(r"[ \t]*:?")
_TYPED = ("bool", "int", "float", "null")


class Alias(NamedTuple):
    name: str

    def __str__(self) -> str:
        return self.name


class _Resolver(VersionedResolver):
    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 1  # Set on the reader, it would not outlast a line of three dashes.


class YamlTree(Tree):
    def _read(self) -> Any:
        self._yaml, self._seen = _reader(), set[int]()
        try:
            root = self._yaml.compose(self.text)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            at = mark.index if mark else getattr(error, "position", 0)
            if at >= len(self.text.rstrip()) or "':'" in str(getattr(error, "problem", "")):
                at = getattr(getattr(error, "context_mark", None), "index", at)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "")
            raise InvalidTextError(self.line_at(at), str(cause)) from None
        return {} if root is None else self._visit(root, (), 0, 0).value

    def _visit(self, node: Any, keys: Keys, entry: int, after: int) -> Node:
        """`after` is where the text before this value ends."""
        start, end, text = node.start_mark.index, node.end_mark.index, self.text
        value: Any
        if id(node) in self._seen and (alias := _ALIAS.match(text, after)):
            value, (start, end) = Alias(alias[1]), alias.span(1)
        elif isinstance(node, ScalarNode):
            self._seen.add(id(node))
            value = self._scalar(node)
            start = min(_past(_PROPERTIES, text, start), end)
            end = start + len(text[start:end].rstrip())
            if start == end:
                start = end = _past(_COLON, text, after)
        else:
            self._seen.add(id(node))
            start = _past(_PROPERTIES, text, start)
            value, last = self._collection(node, keys, start)
            end = end if node.flow_style else last
        self.nodes.append(made := Node(keys, value, start if entry < 0 else entry, start, end))
        return made

    def _collection(self, node: Any, keys: Keys, at: int) -> tuple[Any, int]:
        if isinstance(node, MappingNode):
            group: dict[str, Any] = {}
            for key, each in node.value:
                name, entry = str(key.value), key.start_mark.index
                if not isinstance(key, ScalarNode) or (name in group and name != "<<"):
                    raise InvalidTextError(
                        self.line_at(entry), _("Each key needs a name of its own.")
                    )
                child = self._visit(each, (*keys, name), entry, key.end_mark.index)
                group[name], at = child.value, child.end
            return group, at
        items = []
        for index, each in enumerate(node.value):
            dash = None if node.flow_style else _DASH.match(self.text, at)
            entry, at = dash.span(1) if dash else (-1, at)
            child = self._visit(each, (*keys, index), entry, at)
            items.append(child.value)
            at = child.end
        return items, at

    def _scalar(self, node: Any) -> Any:
        # Hermes' parser does not take a lone y or n for a switch.
        if str(node.tag).endswith(_TYPED) and node.value.lower() not in ("y", "n"):
            with suppress(YAMLError, ValueError, KeyError):
                return self._yaml.constructor.construct_object(node)
        return node.value

    def content(self, node: Node) -> tuple[int, int]:
        if self.text.startswith(("|", ">"), node.start):
            return self._line_end(node.start), node.end
        return super().content(node)

    def _replaced(self, node: Node, value: Any) -> str:
        gap = " " * (node.start == node.end)
        return self._splice(
            node.start, node.end, gap + _written(value, self.text[node.start : node.end][:1])
        )

    def _added(self, keys: Keys, name: str | None, value: Any) -> str:
        pair = _written(value) if name is None else f"{_written(name)}: {_written(value)}"
        if keys not in self.at:
            return self._with_last_line(pair)
        if self._has_brackets(keys):
            return self._added_in_brackets(self.at[keys], pair)
        last = self._children(keys)[-1]
        indent = " " * (last.entry - self._line_start(last.entry))
        return self._with_line(last.end, indent + "- " * (name is None) + pair)

    def _removed(self, keys: Keys) -> str:
        node, siblings = self.at[keys], self._children(keys[:-1])
        if self._has_brackets(keys[:-1]):
            return self._removed_in_brackets(node)
        if len(siblings) == 1 and keys[:-1]:  # With nothing left, it would read as null.
            empty = "[]" if isinstance(keys[-1], int) else "{}"
            before = self.text[: node.entry].rstrip()
            if "#" in before[self._line_start(len(before)) :]:
                return self._splice(node.entry, node.end, "  " + empty)
            return self._splice(len(before), node.end, " " + empty)
        if self.text[self._line_start(node.entry) : node.entry].strip():  # It follows a dash.
            return self._splice(node.entry, siblings[1].entry, "")
        return self._without_lines((node.entry, node.end))

    def _has_brackets(self, keys: Keys) -> bool:
        return self.text[self.at[keys].start] in "[{"


def _reader() -> Any:
    reader = YAML(typ="safe", pure=True)
    reader.Resolver = _Resolver
    return reader


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _written(value: Any, quote: str = "") -> str:
    if isinstance(value, str):
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        is_plain = re.fullmatch(r"[\w/~.$](?:[\w./@+ -]|:(?=\S))*(?<! )", value)
        if (
            quote != '"'
            and is_plain
            and str(_reader().compose(f"- {value}").value[0].tag).endswith("str")
        ):
            return value
    written = json.dumps(value, ensure_ascii=False)
    return re.sub(r"^(-?\d+)e", r"\1.0e", written)  # Without a point, it would be text.
