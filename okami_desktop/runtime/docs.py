"""The user's Markdown documents: one file each in the data folder, named after its title."""

import asyncio
import os
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from msgspec import DecodeError, Struct, json

from okami_desktop.domain.conversation import gist
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.files_masks import TOKEN, Masks
from okami_desktop.domain.files_text import CODEC, editable, storable
from okami_desktop.domain.periods import DAY_MS, now_ms
from okami_desktop.domain.search import fold
from okami_desktop.domain.secrets import MASK
from okami_desktop.i18n import _
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.notices import Notice

T = TypeVar("T")
LARGEST_BYTES = 2_000_000
LONGEST_NAME_BYTES = 200
START_LENGTH = 20_000  # Enough for a snippet.
TRASH_KEPT_MS = 30 * DAY_MS
SUFFIXES = (".md", ".markdown")
_HEADING = re.compile(r"# .*\s*")
_SALT = os.urandom(16).hex()
# What some file system refuses in a name, and what would be taken for such an escape.
_ESCAPED = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.|%(?=[0-9A-Fa-f]{2})')


class Summary(Struct, frozen=True):
    name: str  # Of its file.
    changed_ms: int
    snippet: str
    is_readable: bool = True


class Label(Struct, frozen=True, omit_defaults=True):
    """What a caller of the API said about a document, beside its title and text."""

    id: str = ""
    summary: str = ""
    source: str = ""
    coverage: float | None = None


class Document:
    """One that is open. Its text has masks in place of secrets."""

    def __init__(self, name: str, stored: str) -> None:
        self.name, self.stored = name, stored
        masks = Masks(_SALT)
        self.text = masks.hide(editable(stored), ())
        self.secrets = {token: masks.reveal(token) for token in TOKEN.findall(self.text)}
        self.is_saved, self.is_backed_up = True, False

    def to_store(self, others: dict[str, str]) -> str:
        """A mask may come from another document. Autosave refuses nothing: a stray one is text."""
        secrets = others | self.secrets
        text = TOKEN.sub(lambda found: secrets.get(found[0], found[0]), self.text)
        return storable(text, self.stored)


def title_of(name: str) -> str:
    return unquote(Path(name).stem).encode(errors="replace").decode()


class Library:
    """Methods block. Through `ask` they run in order, and to their end even when the app quits."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._trash = folder, folder / ".trash"
        self._earlier, self._labels = folder / ".earlier", folder / ".labels.json"
        self.changed = Notice()  # From outside the window, which knows of its own changes.
        self._secrets: dict[str, str] = {}  # By mask, of all that have been opened.
        self._host = LocalHost({})
        self._worker = ThreadPoolExecutor(1, "docs")
        self._unsaved: dict[str, Document] = {}  # What the disk has refused so far.
        self._texts: dict[Path, tuple[object, str]] = {}  # Masked, with the file's stamp.

    def ask(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.shield(asyncio.wrap_future(self._worker.submit(work)))

    def find(self, query: str = "") -> list[Summary]:
        """By title, those whose title or text holds every word."""
        words, found = fold(query).split(), []
        paths = [self.folder / name for name in self._names()]
        self._texts = {path: self._texts[path] for path in paths if path in self._texts}
        for path in paths:
            try:
                changed_ms, text = self._searchable(path, None if words else START_LENGTH)
            except OkamiError as error:
                changed_ms, text = 0, str(error)
            folded, title = fold(text) if words else "", fold(title_of(path.name))
            if all(word in title or word in folded for word in words):
                hit = min((folded.find(word) for word in words if word in folded), default=0)
                start = max(text.rfind("\n", 0, hit) + 1, text.rfind(" ", 0, max(hit - 20, 0)) + 1)
                heading = _HEADING.match(text)
                if heading and not words and heading.end() < len(text):
                    start = heading.end()  # The row has a title already.
                found.append(Summary(path.name, changed_ms, gist(text[start:]), bool(changed_ms)))
        return sorted(found, key=lambda each: fold(title_of(each.name)))

    def open(self, name: str) -> Document:
        document = self._unsaved.get(name) or Document(name, self.read(name).decode(*CODEC))
        self._secrets |= document.secrets
        return document

    def read(self, name: str) -> bytes:
        return _read(self._path(name))

    def create(self, title: str, data: bytes = b"") -> str:
        name = self._free_name(title)
        with explained(_("Cannot save {path}: {cause}"), name):
            self._host.write(str(self._path(name)), data)
        return name

    def save(self, document: Document, text: str) -> bool:
        """False if the file changed meanwhile: it stays, and the document becomes a copy of it."""
        if text == document.text and document.is_saved:
            return True
        name, path = document.name, self._path(document.name)
        document.text, document.is_saved = text, False
        self._unsaved[name] = document
        stored = document.to_store(self._secrets)
        with explained(_("Cannot save {path}: {cause}"), name):
            is_ours = not path.exists() or path.read_bytes() == document.stored.encode(*CODEC)
            if is_ours:
                self._back_up(document)
                self._host.write(str(path), stored.encode(*CODEC))
            else:
                title = _("{title} (my copy)").format(title=title_of(name)[:40])
                document.name = self.create(title, stored.encode(*CODEC))
        document.stored, document.is_saved = stored, True
        del self._unsaved[name]
        return is_ours

    def give_up(self, document: Document) -> None:
        """What the disk has refused is not tried again."""
        self._unsaved.pop(document.name, None)

    def rename(self, document: Document, title: str) -> None:
        old, name = document.name, _file_name(title)
        if name.casefold() in (each.casefold() for each in self._names() if each != old):
            raise InvalidInputError(_("There is a document with this title already."))
        with explained(_("Cannot save {path}: {cause}"), name):
            self._path(old).rename(self._path(name))
        document.name = name
        self.label(name, self.label(old, None))
        if self._unsaved.pop(old, None):
            self._unsaved[name] = document

    def delete(self, name: str) -> str:
        """Returns its name in the trash."""
        deleted = f"{now_ms()}-{name}"
        with explained(_("Cannot delete {path}: {cause}"), name):
            self._trash.mkdir(exist_ok=True)
            self._path(name).rename(self._trash / deleted)
        self._unsaved.pop(name, None)
        self.label(name, None)
        return deleted

    def labels(self) -> dict[str, Label]:
        """By file name."""
        with suppress(OSError, ValueError, DecodeError):
            return json.decode(self._labels.read_text("utf-8-sig"), type=dict[str, Label])
        return {}

    def label(self, name: str, label: Label | None) -> Label | None:
        """Returns the one that it had."""
        labels = self.labels()
        if (old := labels.pop(name, None)) != label:
            data = json.encode(labels | ({name: label} if label else {}))
            with explained(_("Cannot save {path}: {cause}"), self._labels.name):
                self._host.write(str(self._labels), data)
        return old

    def trash(self) -> list[str]:
        """Newest first. Those past their time go for good."""
        return self._unexpired(self._trash)

    def _back_up(self, document: Document) -> None:
        """As it was when opened, since the editor's undo ends when another one is."""
        if not document.is_backed_up:
            self._unexpired(self._earlier)
            path = self._earlier / f"{now_ms()}-{document.name}"
            self._host.write(str(path), document.stored.encode(*CODEC))
            document.is_backed_up = True

    def _unexpired(self, folder: Path) -> list[str]:
        kept = []
        for name in sorted(self._host.names(str(folder)), reverse=True):
            if found := re.match(r"([0-9]{13})-", name):
                if now_ms() - int(found[1]) < TRASH_KEPT_MS:
                    kept.append(name)
                else:
                    (folder / name).unlink(missing_ok=True)
        return kept

    def restore(self, deleted: str) -> str:
        name = self._free_name(title_of(deleted.partition("-")[2]))
        with explained(_("Cannot restore {path}: {cause}"), name):
            shutil.move(self._trash / Path(deleted).name, self._path(name))
        return name

    def import_file(self, path: str) -> str:
        return self.create(Path(path).stem, _read(Path(path)))

    def export(self, name: str, path: str) -> bool:
        """Whether secrets were masked."""
        text = self.read(name).decode(*CODEC)
        masked = storable(_masked(editable(text)), text)
        with explained(_("Cannot save {path}: {cause}"), path):
            self._host.write(path, masked.encode(*CODEC))
        return masked != text

    def _names(self) -> list[str]:
        names = self._host.names(str(self.folder))
        return [name for name in names if name.lower().endswith(SUFFIXES) and name[0] != "."]

    def _path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def _free_name(self, title: str) -> str:
        taken, stem = {name.casefold() for name in self._names()}, _file_name(title)[:-3]
        names = (f"{stem} {number}.md" if number > 1 else f"{stem}.md" for number in count(1))
        return next(name for name in names if name.casefold() not in taken)

    def _searchable(self, path: Path, length: int | None) -> tuple[int, str]:
        with explained(_("Cannot read {path}: {cause}."), path.name):
            status = path.stat()
        stamp = status.st_mtime_ns, status.st_size, status.st_ino, length
        if self._texts.get(path, (None,))[0] != stamp:
            self._texts[path] = stamp, _masked(_read(path).decode("utf-8-sig", "replace")[:length])
        return max(status.st_mtime_ns // 1_000_000, 1), self._texts[path][1]


@cache
def library(data_folder: str) -> Library:
    """One for each folder, so that a view that is rebuilt reads after its forerunner has saved."""
    return Library(Path(data_folder, "docs"))


def _masked(text: str) -> str:
    """For good, and wherever the editor masks, which is also where a secret is repeated."""
    masks = Masks(_SALT)

    def plain(found: re.Match[str]) -> str:
        hidden = masks.reveal(found[0])
        return MASK if hidden.strip("•") else hidden

    return TOKEN.sub(plain, masks.hide(text, ()))


def _file_name(title: str) -> str:
    stem = _ESCAPED.sub(lambda found: f"%{ord(found[0]):02X}", title.strip())
    if not stem:
        raise InvalidInputError(_("Give the document a title."))
    if len(stem.encode(*CODEC)) > LONGEST_NAME_BYTES:
        raise InvalidInputError(_("This title is too long for a file name. Shorten it."))
    return stem + ".md"


def _read(path: Path) -> bytes:
    with explained(_("Cannot read {path}: {cause}."), path.name):
        if path.stat().st_size > LARGEST_BYTES:
            raise InvalidInputError(_("{name} is larger than 2 MB.").format(name=path.name))
        data = path.read_bytes() if path.is_file() else b"\0"
    if b"\0" in data:
        message = _("{name} is not UTF-8 text. Save it as UTF-8 first.")
        raise InvalidInputError(message.format(name=path.name))
    return data
