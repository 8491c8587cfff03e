"""Edits text. It knows nothing of files."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedLayout, QWidget

from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.editor.code import Code
from okami_desktop.ui.editor.find_bar import FindBar
from okami_desktop.ui.editor.preview import Preview
from okami_desktop.ui.layout import STRETCH, Surface, column, row


class Editor(QWidget):
    edited = Signal()  # By the user or `replace_text`, never by `show_text`.
    mode_changed = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.code, self.preview = Code(background), Preview(background)
        self._pages: dict[str, QWidget] = {"text": self.code, "preview": self.preview}
        self._offers_fields, self._chosen = False, ""
        self.mode = "text"
        modes = [("fields", _("Fields")), ("text", _("Text")), ("preview", _("Preview"))]
        self.tabs = Segments(modes, self.show_mode, "tab")
        self.finder = FindBar(lambda: self.preview.page if self.mode == "preview" else self.code)
        find = Button("", self.find_text, "ghost", icon_name="search", hint=_("Find (Ctrl+F)"))
        bar = Surface(row(self.tabs, STRETCH, find, margins=(20, 0, 14, 0)), sides="b")
        self._stack = QStackedLayout()
        self.setLayout(column(bar, (self._stack, 1), self.finder, gap=0))
        for page in self._pages.values():
            self._stack.addWidget(page)
        self.code.edited.connect(self.edited)
        shortcut = QShortcut(QKeySequence.StandardKey.Find, self, self.find_text)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._arrange()

    def show_text(self, text: str, language: str, *, keeps_place: bool = False) -> None:
        """The language is a name that pygments knows, such as "markdown", or empty."""
        if not keeps_place or (text, language) != (self.text(), self.code.language):
            self.code.show_text(text, language, keeps_place=keeps_place)
            self._arrange()

    def text(self) -> str:
        return self.code.text()

    def replace_text(self, text: str) -> None:
        """An edit that Ctrl+Z takes back."""
        self.code.replace_text(text)
        self._arrange()

    def set_read_only(self, is_read_only: bool) -> None:
        self.code.lock(is_read_only)

    def go_to_line(self, line: int) -> None:
        """From 1."""
        self.show_mode("text")
        self.code.go_to_line(line)
        self.code.setFocus()

    def offer_fields(self, page: QWidget | None) -> None:
        """A page that shows the same text as a form."""
        self._offers_fields = page is not None
        if page is not None and "fields" not in self._pages:
            self._pages["fields"] = page
            self._stack.addWidget(page)
        self._arrange()

    def show_mode(self, mode: str) -> None:
        """One of text, preview and fields. It holds for every later text that has it."""
        self._chosen = mode
        self._arrange()

    def find_text(self) -> None:
        if self.mode == "fields":
            self._pages["fields"].setFocus()
        else:
            self.finder.begin()

    def _arrange(self) -> None:
        has_preview = self.code.language == "markdown"
        offered = ["fields"] * self._offers_fields + ["text"] + ["preview"] * has_preview
        before, self.mode = self.mode, self._chosen if self._chosen in offered else offered[0]
        for mode, button in self.tabs.buttons.items():
            button.setVisible(mode in offered)
        self.tabs.select(self.mode)
        self._stack.setCurrentWidget(self._pages[self.mode])
        self.setFocusProxy(self._pages[self.mode])
        if self.mode == "preview":
            self.preview.show_text(self.text())
        if self.mode != before:
            self.finder.hide()
            self.mode_changed.emit()
