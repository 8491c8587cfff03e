"""Completes /commands and @files in a prompt."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from heapq import nsmallest
from operator import attrgetter

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Option
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span
from okami_desktop.ui.text_box import TextBox

ROW_HEIGHT = 28
MOST_SHOWN = 8
MOST_FOUND = 50
_WORD = re.compile(r"(?:^/[\w:.-]*|(?<!\S)@[^\s@]*)\Z")


class Completions(QObject):
    def __init__(self, runtime: Runtime, editor: TextBox, anchor: QWidget) -> None:
        super().__init__(anchor)
        self.folder: Callable[[], str] = lambda: ""
        self.host: Callable[[], str] = lambda: LOCAL
        self.commands: Callable[[], Sequence[Option]] = tuple
        self._runtime, self._editor, self._anchor = runtime, editor, anchor
        self._loader = Loader(self, runtime.background, lambda _cause: self.close())
        self._files: tuple[tuple[str, str], list[str]] | None = None  # Read once for each @.
        self.list = RowList[Option](
            _("Completions"), attrgetter("value"), _describe, ROW_HEIGHT, ruled=False
        )
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.opened.connect(self._insert)
        self._popup = Surface(column(self.list, margins=(1, 3, 1, 3)), "card", "ltrb", "edge")
        self._popup.setParent(anchor)
        self._popup.hide()
        anchor.destroyed.connect(self._popup.deleteLater)
        editor.textChanged.connect(self.search)
        editor.focus_changed.connect(self.close)

    def search(self) -> None:
        word = self._word() if self._editor.hasFocus() else ""
        if word.startswith("/"):
            self._show(_matching_commands(self.commands(), word[1:].lower()))
        elif word and (folder := self.folder()):
            place = folder, self.host()
            self._loader.load(partial(self._matching_files, place, word[1:].lower()), self._show)
        else:
            self.close()

    def close(self) -> None:
        self._loader.drop()
        self._files = None
        self._popup.hide()

    def takes_key(self, event: QKeyEvent) -> bool:
        key, current = event.key(), self.list.current
        if not self._popup.isVisible() or current is None:
            return False
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.step(1 if key == Qt.Key.Key_Down else -1)
        elif key == Qt.Key.Key_Escape:
            self.close()
        elif key == Qt.Key.Key_Tab or (is_enter and current.value != self._word()):
            self._insert(current)
        else:
            return False
        return True

    def _word(self) -> str:
        cursor = self._editor.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        found = _WORD.search(cursor.selectedText()[-300:])
        is_command = found is not None and found[0].startswith("/")
        return found[0] if found and not (is_command and cursor.position()) else ""

    def _matching_files(self, place: tuple[str, str], wanted: str) -> list[Option]:
        files = self._files
        if files is None or files[0] != place:
            files = self._files = place, self._runtime.tasks.workplace.files(*place)
        letters = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, wanted)))

        def rank(path: str) -> tuple[bool, bool, bool, int]:
            name = path.rpartition("/")[2].lower()
            return not name.startswith(wanted), wanted not in name, wanted not in path, len(path)

        best = nsmallest(MOST_FOUND, (p for p in files[1] if letters.match(p.lower())), key=rank)
        return [
            Option(f'@"{path}"' if " " in path else f"@{path}", *path.rpartition("/")[::-2])
            for path in best
        ]

    def _show(self, options: list[Option]) -> None:
        if not options:
            self._popup.hide()
            return
        self.list.show_records(options, Message(""))
        self.list.select(options[0].value)
        window, height = self._anchor.window(), min(len(options), MOST_SHOWN) * ROW_HEIGHT + 6
        corner = self._anchor.mapTo(window, QPoint())
        above = corner.y() - height - 4
        top = above if above > 0 else corner.y() + self._anchor.height() + 4
        self._popup.setParent(window)
        self._popup.setGeometry(corner.x(), top, min(self._anchor.width(), 620), height)
        self._popup.show()
        self._popup.raise_()

    def _insert(self, option: Option) -> None:
        cursor = self._editor.textCursor()
        units = len(self._word().encode("utf-16-le")) // 2
        cursor.setPosition(cursor.position() - units, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(option.value + " ")


def _matching_commands(commands: Sequence[Option], wanted: str) -> list[Option]:
    found = [each for each in commands if wanted in each.value.lower()]
    found.sort(key=lambda each: (not each.value.lower().startswith(wanted), each.value))
    return [Option(f"/{each.value}", f"/{each.value}", each.description) for each in found]


def _describe(option: Option) -> Row:
    name, note = Span(option.label, "text", "mono"), one_line(option.description)
    return Row([Line([name, Span(note, "mute", "small", is_path=option.value[0] == "@")])])
