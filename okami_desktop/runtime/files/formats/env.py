"""Files of NAME=value, as the dotenv libraries read them."""

import re
from typing import Any

from okami_desktop.domain.files import InvalidTextError, Keys
from okami_desktop.i18n import _
from okami_desktop.runtime.files.formats.tree import Node, Tree

_STATEMENT = re.compile(
    r"""[^\S\n]*(?:(?:export[ \t]+)?([\w.-]+)[^\S\n]*=(?:[^\S\n]*(?=[^\s#]))?"""
    r"""("(?:[^"\\]|\\[\s\S])*"|'[^']*'|(?![^\S\n]*["'])(?:\S|[^\S\n]+(?=[^\s#]))*))?"""
    r"""[^\S\n]*(?:#.*)?(?:\n|\Z)"""
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


class EnvTree(Tree):
    def _read(self) -> Any:
        at = 0
        while at < len(self.text):
            if not (found := _STATEMENT.match(self.text, at)):
                raise InvalidTextError(
                    self.line_at(at), _("Write NAME=value, and close any quote.")
                )
            if found[1]:
                self.nodes.append(Node((found[1],), _unquoted(found[2]), at, *found.span(2)))
            at = found.end()
        return {node.keys[0]: node.value for node in self.nodes}

    def _replaced(self, node: Node, value: Any) -> str:
        return self._splice(node.start, node.end, _quoted(value, self.text[node.start : node.end]))

    def _added(self, keys: Keys, name: str | None, value: Any) -> str:
        return self._with_last_line(f"{name}={_quoted(str(value), '')}")

    def _removed(self, keys: Keys) -> str:
        return self._without_lines(*((n.entry, n.end) for n in self.nodes if n.keys == keys))


def _unquoted(raw: str) -> str:
    if raw.startswith('"'):
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), raw[1:-1])
    return raw[1:-1] if raw.startswith("'") else raw


def _quoted(value: str, before: str) -> str:
    quote = before[:1]
    if quote not in ("'", '"') and not re.search(r"""[\s"'#\\`]|\$\(""", value):
        return value
    if quote != '"' and not re.search(r"['\n]|\\\\|\\$", value):
        return f"'{value}'"
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n") + '"'
