"""Edited text as typed fields. Text goes in and comes out masked. Takes a while."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.files import ConfigField, FieldKind, InvalidTextError, Keys
from okami_desktop.i18n import _
from okami_desktop.runtime.files.document import Document, holds_secret


class Fields:
    def __init__(self, document: Document, text: str) -> None:
        self._document, self._tree = document, document.parse(text)
        self._is_edited = text != document.text
        if not isinstance(self._tree.value, dict | list):
            raise InvalidTextError(1, _("This is a single value, with no fields."))

    def all(self) -> list[ConfigField]:
        breaks = [found.start() for found in re.finditer("\n", self._tree.text)]
        if self._is_edited:
            self._document.hide(self._tree.text)  # A secret that was just typed has to be known.
        hide = cache(self._document.masks.hide)  # Names and values repeat a lot.
        return list(self._below((), self._tree.value, breaks, hide))

    def set(self, keys: Keys, typed: str) -> str:
        value = self._value(self._kind(self._tree.get(keys)), typed)
        return self._document.hide(self._tree.set(keys, value))

    def add(self, keys: Keys, name: str, kind: FieldKind, typed: str) -> str:
        return self._document.hide(self._tree.add(keys, name, self._value(kind, typed)))

    def remove(self, keys: Keys) -> str:
        return self._document.hide(self._tree.remove(keys))

    def _below(
        self, above: Keys, box: Any, breaks: list[int], hide: Callable[..., str]
    ) -> Iterator[ConfigField]:
        tree = self._tree
        for key, value in box.items() if isinstance(box, dict) else enumerate(box):
            keys, kind = (*above, key), self._kind(value)
            node = tree.at.get(keys)
            line = bisect_left(breaks, node.entry) + 1 if node else 1
            name = hide(key, ()) if isinstance(key, str) else str(key + 1)
            if kind in ("group", "list"):
                yield ConfigField(keys, name, kind, str(len(value)), line)
                yield from self._below(keys, value, breaks, hide)
                continue
            text = str(value).lower() if kind == "switch" else "" if value is None else str(value)
            secret = ((0, len(text)),) if node and holds_secret(tree, node) else ()
            yield ConfigField(keys, name, kind, hide(text, secret), line)

    def _kind(self, value: Any) -> FieldKind:
        if isinstance(value, str):
            if self._tree.syntax == "env" and value in ("true", "false"):
                return "switch"
            return "other" if "\n" in value else "text"
        kinds: dict[type, FieldKind] = {
            bool: "switch",
            int: "number",
            float: "number",
            dict: "group",
            list: "list",
        }
        return "empty" if value is None else kinds.get(type(value), "other")

    def _value(self, kind: FieldKind, typed: str) -> Any:
        try:
            typed = self._document.masks.reveal(typed)
        except InvalidTextError as error:
            raise InvalidInputError(error.cause) from None
        if kind == "text" or self._tree.syntax == "env":
            return typed
        if kind in ("group", "list"):
            return {} if kind == "group" else []
        if kind != "number" and typed in ("true", "false"):
            return typed == "true"
        with suppress(ValueError):
            number = json.loads(typed)
            if type(number) is int or (type(number) is float and math.isfinite(number)):
                return number
        if kind == "empty":
            return typed
        raise InvalidInputError(_("Type a number, such as 30 or 0.5."))
