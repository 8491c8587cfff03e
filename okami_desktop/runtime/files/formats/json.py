"""JSON, with the comments and trailing commas that an agent allows."""

import json
from typing import Any

from okami_desktop.domain.files import InvalidTextError, Keys
from okami_desktop.i18n import _
from okami_desktop.runtime.files.formats.tree import Node, Tree
from okami_desktop.runtime.files.json_text import JsonText


class JsonTree(Tree):
    def _read(self) -> Any:
        try:
            self._json = JsonText(self.text, self.syntax != "json", self.syntax == "jsonc")
        except ValueError as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", str(error))
            raise InvalidTextError(line, cause) from None
        self.may_have_comments = self._json.has_comments
        self.nodes = [Node(*each) for each in self._json.walk()]
        for node in self.nodes:  # Python takes these, and no agent does.
            if isinstance(node.value, float) and self.text[node.end - 1] in "Ny":
                raise InvalidTextError(self.line_at(node.start), _("JSON has no such number."))
        return self._json.value

    def _replaced(self, node: Node, value: Any) -> str:
        return self._splice(node.start, node.end, json.dumps(value, ensure_ascii=False))

    def _added(self, keys: Keys, name: str | None, value: Any) -> str:
        added = JsonTree(self._json.add(keys, name, value).text, self.syntax)
        return added._replaced(added._children(keys)[-1], value)  # Accents stay readable.

    def _removed(self, keys: Keys) -> str:
        return self._json.remove(keys).text
