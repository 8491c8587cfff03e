"""One file as it was read, with its secrets masked. Its methods may take a while."""

from contextlib import suppress
from hashlib import sha256

from okami_desktop.domain.changes import Changes
from okami_desktop.domain.files import InvalidTextError, Syntax, difference, ending, language_of
from okami_desktop.domain.files_masks import Masks, Stretch
from okami_desktop.domain.files_secrecy import guess_secrets, is_secret
from okami_desktop.domain.files_text import CODEC, editable
from okami_desktop.domain.secrets import known
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.files.formats import parse
from okami_desktop.runtime.files.formats.tree import Node, Tree
from okami_desktop.runtime.files.formats.yaml import Alias
from okami_desktop.runtime.files.scope import Scoped

_SYNTAXES: dict[str, Syntax] = {
    "json": "json",
    "jsonc": "jsonc",
    "toml": "toml",
    "yaml": "yaml",
    "yml": "yaml",
    "env": "env",
}
# What each agent's parser takes beyond plain JSON. Of the user's own runtimes that is unknown.
_JSON_OF: dict[str, Syntax] = {"claude": "json", "codex": "json", "gemini": "json-comments"}


class Document:
    def __init__(self, host: str, scoped: Scoped, stored: str | None, masks: Masks) -> None:
        self.host, self.path, self.real_path = host, scoped.path, scoped.real_path
        self.masks, self.exists, self.backup = masks, stored is not None, ""
        self.language, self.syntax = language_of(self.path), _SYNTAXES.get(ending(self.path), "")
        if self.syntax == "json":
            self.syntax = _JSON_OF.get(scoped.agent, "jsonc") if scoped.is_config else "jsonc"
        self.size = len((stored or "").encode(*CODEC))
        self.limit = 0  # In characters, where the agent has one.
        self.version, self._known = version_of(stored), known()
        self._last_tree: Tree | None = None  # Fields and checks ask for the same text in turn.
        real = editable(stored if stored is not None else "{}\n" * self.syntax.startswith("json"))
        tree = self._tree(real)
        # A runtime or a skill may have a dialect that we cannot read, and must still be saved.
        self._is_checked = tree is not None or (scoped.is_config and scoped.agent in KINDS)
        self.text = masks.hide(real, self._secrets(real, tree))

    def is_same(self, scoped: Scoped, stored: str | None, masks: Masks) -> bool:
        """Whether reading it anew would give this again."""
        now = scoped.path, scoped.real_path, version_of(stored), masks, known()
        return now == (self.path, self.real_path, self.version, self.masks, self._known)

    def hide(self, text: str, *, is_masked: bool = False) -> str:
        """With `is_masked`, for text from the editor, in which more secrets may have been typed."""
        tree = self._tree(text)
        found = self._secrets(text, tree)
        if is_masked and tree is None:  # Guesses must not take from a draft what the file shows.
            shown = set(self.text.split("\n"))
            found = [each for each in found if not shown.issuperset(_lines_at(text, *each))]
        return self.masks.hide(text, found, is_masked=is_masked)

    def parse(self, text: str) -> Tree:
        """The real values of edited text. Raises InvalidTextError."""
        try:
            return self._parse(self.masks.reveal(text))
        except InvalidTextError as error:
            raise InvalidTextError(error.line, self.masks.hide(error.cause, ())) from None

    def checked(self, text: str) -> str:
        """The real text that edited text stands for. Raises InvalidTextError."""
        if "\0" in text:
            raise InvalidTextError(
                text.count("\n", 0, text.index("\0")) + 1, _("This is not text.")
            )
        is_checked = self._is_checked and not (self.exists and text == self.text)
        return self.parse(text).text if is_checked else self.masks.reveal(text)

    def changes(self, text: str) -> Changes:
        new = self.hide(text, is_masked=True)
        return difference(self.path, self.hide(self.text, is_masked=True) * self.exists, new)

    def _tree(self, text: str) -> Tree | None:
        with suppress(InvalidTextError):
            return self._parse(text) if self.syntax else None
        return None

    def _parse(self, text: str) -> Tree:
        tree = self._last_tree
        if tree is None or tree.text != text:
            tree = self._last_tree = parse(text, self.syntax)
        return tree

    def _secrets(self, text: str, tree: Tree | None) -> list[Stretch]:
        guesses = self.syntax and (tree is None or tree.may_have_comments)
        guessed = guess_secrets(text, *["env"] * (self.syntax == "env")) if guesses else ()
        if tree is None:
            return list(guessed)
        values = [node for node in tree.nodes if not isinstance(node.value, dict | list)]
        parsed = bytearray(len(text))  # What is left over is comments, where guesses count.
        for node in values:
            parsed[node.entry : node.end] = b"\1" * (node.end - node.entry)
        found = [
            (start, end)
            for start, end in guessed
            if not any(parsed[start:end]) and _is_in_comment(text, start)
        ]
        return found + [tree.content(node) for node in values if holds_secret(tree, node)]


def holds_secret(tree: Tree, node: Node) -> bool:
    if isinstance(node.value, Alias | bool | None):
        return False
    index = node.keys[-1] if node.keys else ""
    before = tree.at.get((*node.keys[:-1], index - 1)) if isinstance(index, int) else None
    keys = ("env", *node.keys) if tree.syntax == "env" else node.keys
    return is_secret(keys, str(node.value), before.value if before else None)


def _lines_at(text: str, start: int, end: int) -> list[str]:
    last = text.find("\n", end)
    return text[text.rfind("\n", 0, start) + 1 : last if last >= 0 else None].split("\n")


def _is_in_comment(text: str, at: int) -> bool:
    before = text[text.rfind("\n", 0, at) + 1 : at]
    return "#" in before or "//" in before or text.rfind("/*", 0, at) > text.rfind("*/", 0, at)


def version_of(stored: str | None) -> str:
    return "" if stored is None else sha256(stored.encode(*CODEC)).hexdigest()
