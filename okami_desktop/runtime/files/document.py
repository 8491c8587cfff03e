"""One file as it was read, with its secrets masked. Its methods may take a while."""

from hashlib import sha256

from okami_desktop.domain.changes import Changes
from okami_desktop.domain.files import Syntax, difference, ending, language_of
from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.files_secrecy import guess_secrets
from okami_desktop.domain.files_text import CODEC, editable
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
        self.version = version_of(stored)
        self._real = editable(stored or "")
        self.text = self.hide(self._real)

    def hide(self, text: str, *, is_masked: bool = False) -> str:
        """With `is_masked`, for text from the editor, in which more secrets may have been typed."""
        stretches = guess_secrets(text, *["env"] * (self.syntax == "env")) if self.syntax else ()
        return self.masks.hide(text, stretches, is_masked=is_masked)

    def checked(self, text: str) -> str:
        """The real text that edited text stands for. Raises InvalidTextError."""
        return self.masks.reveal(text)

    def changes(self, text: str) -> Changes:
        new = self.hide(text, is_masked=True)
        return difference(self.path, self.hide(self.text, is_masked=True), new)


def version_of(stored: str | None) -> str:
    return "" if stored is None else sha256(stored.encode(*CODEC)).hexdigest()
