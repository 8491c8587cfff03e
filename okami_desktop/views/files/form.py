"""The editor's text as fields. A change here is an edit of that text."""

import asyncio
from collections.abc import Callable

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.files import ConfigField, FieldKind, Keys
from okami_desktop.i18n import _
from okami_desktop.runtime.files.document import Document
from okami_desktop.runtime.files.fields import Fields
from okami_desktop.ui.controls import Button, Field, SearchField, Segments, Select
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Message
from okami_desktop.views.files.field_list import FieldList
from okami_desktop.views.files.panel import FilePanel

LARGEST_OPEN_GROUP = 40


class Form(QWidget):
    def __init__(self, panel: FilePanel) -> None:
        super().__init__()
        self._panel, self._background = panel, panel.runtime.background
        self._fields: list[ConfigField] = []
        self._document: Document | None = None  # Still set while the panel leaves it.
        self._shown: tuple[str, str, str] | None = None  # Host, path and text.
        self._flipped: set[Keys] = set()  # Folded or unfolded by the user.
        self._fault, self._changing = "", asyncio.Lock()
        self._reader = Loader(self, self._background, self._show_fault)
        self.filter, self.rows = SearchField(_("Filter fields")), FieldList()
        self._add = Button(_("Add"), lambda: self._background.start(self._ask()), icon_name="plus")
        self._remove = Button(_("Remove"), self._remove_current, icon_name="trash-2", hint="Del")
        bar = row((self.filter, 1), self._add, self._remove, margins=(20, 8, 20, 8))
        self.setLayout(column(Surface(bar, sides="b"), (self.rows, 1), gap=0))
        self.setFocusProxy(self.filter)
        self.filter.textChanged.connect(lambda: self._arrange())
        self.rows.opened.connect(self._open)
        self.rows.chosen.connect(lambda: self._remove.setEnabled(True))
        self.rows.typed.connect(self._set)
        self.rows.removal_asked.connect(self._remove_current)
        self.rows.input.textEdited.connect(lambda: panel.save_button.setEnabled(True))
        panel.changed.connect(self._read)
        panel.before_saving = self._settle

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def hideEvent(self, event: QHideEvent) -> None:
        self.rows.finish()

    async def _settle(self) -> None:
        self.rows.finish()
        await asyncio.sleep(0)  # The change that this started takes the lock first.
        async with self._changing:
            pass

    def _read(self) -> None:
        document, editor = self._panel.document, self._panel.editor
        if document is None:
            return
        self._document = document
        if self._shown is None or self._shown[:2] != (document.host, document.path):
            self._shown, self._fields, self._fault = (document.host, document.path, "\0"), [], ""
            self._flipped.clear()
            self._reader.drop()
            self.filter.clear()
            self.rows.show_records([], Message(_("Loading…"), "", "hourglass"))
            editor.offer_fields(self if document.syntax else None)
        if self.isVisible() and (text := editor.text()) != self._shown[2]:
            self._shown = document.host, document.path, text
            self._reader.load(lambda: Fields(document, text).all(), self._show, drop_earlier=True)

    def _show(self, fields: list[ConfigField]) -> None:
        self._fields, self._fault = fields, ""
        self._arrange()

    def _show_fault(self, cause: str) -> None:
        self._fields, self._fault = [], cause
        self._arrange()

    def _arrange(self) -> None:
        words, shown = self.filter.text().lower().strip(), []
        folded: set[Keys] = set()
        if words:
            shown = _matching(self._fields, words)
        else:
            depth = 0  # Of the folded group that this field is in, if any.
            for field in self._fields:
                if depth and len(field.keys) > depth:
                    continue
                shown.append(field)
                is_large = field.kind in ("group", "list") and int(field.text) > LARGEST_OPEN_GROUP
                depth = len(field.keys) * (is_large != (field.keys in self._flipped))
                if depth:
                    folded.add(field.keys)
        empty = Message(_("No settings yet"), _("Add the first one."), "sliders-horizontal")
        if self._fault:
            empty = Message(
                _("Correct the text to see its fields"), self._fault, "circle-alert", "danger"
            )
        elif words:
            empty = Message(_("No field matches"), _("Try other words."), "search")
        self.rows.folded = folded
        self.rows.show_records(shown, empty)
        self.rows.viewport().update()
        self.rows.place_input()
        self._add.setEnabled(not self._fault)
        self._remove.setEnabled(self.rows.current is not None)

    def _open(self, field: ConfigField) -> None:
        if field.kind in ("group", "list"):
            self._flipped ^= {field.keys}
            self._arrange()
        elif field.kind == "switch":
            self._set(field, "false" if field.text == "true" else "true")
        elif field.kind == "other":
            self._panel.editor.go_to_line(field.line)
        else:
            self.rows.begin(field)

    def _set(self, field: ConfigField, typed: str) -> None:
        self._change(lambda fields: fields.set(field.keys, typed))

    def _remove_current(self) -> None:
        # Rows that are behind the text may name another item of a list by now.
        if (field := self.rows.current) and not (self._changing.locked() or self._reader.is_busy):
            self._change(lambda fields: fields.remove(field.keys))

    def _change(self, edit: Callable[[Fields], str]) -> None:
        panel = self._panel

        def edited(document: Document, text: str) -> str:
            return edit(Fields(document, text))

        async def apply(document: Document, text: str) -> None:
            async with self._changing:
                while True:  # Again, if the text was typed in meanwhile.
                    text = panel.editor.text() if panel.shows(document) else text
                    try:
                        new = await asyncio.to_thread(edited, document, text)
                    except InvalidInputError as error:
                        panel.shell.toast(str(error), "danger")
                        return
                    if not panel.shows(document) or panel.editor.text() == text:
                        panel.put_text(document, new)
                        return

        if not (document := self._document):
            return
        if not self.window().isHidden():
            self._background.start(apply(document, panel.editor.text()))
        else:  # The app may be quitting, which would cancel a task and lose what was typed.
            panel.attempt(lambda: panel.put_text(document, edited(document, panel.editor.text())))

    async def _ask(self) -> None:
        document, current = self._panel.document, self.rows.current
        if document is None:
            return
        keys = current.keys if current else ()
        boxes = [
            f for f in self._fields if f.kind in ("group", "list") and f.keys == keys[: len(f.keys)]
        ]
        places: list[tuple[Keys, str]] = [((), _("At the top level"))]
        for count, box in enumerate(boxes, start=1):
            path = " › ".join(each.name for each in boxes[:count])
            places.insert(0, (box.keys, _("In {group}").format(group=path)))
        lists = {box.keys for box in boxes if box.kind == "list"}
        kinds: list[tuple[FieldKind, str]] = [("text", _("Text"))]
        if document.syntax != "env":
            kinds += (
                ("number", _("Number")),
                ("switch", _("Switch")),
                ("list", _("List")),
                ("group", _("Group")),
            )

        def arrange(_choice: object = None) -> None:
            name.setVisible(place.value not in lists)
            value.setVisible(kind.value in ("text", "number"))

        dialog, name, value = (
            Dialog(self, _("Add a field"), 460),
            Field(_("Name")),
            Field(_("Value")),
        )
        place, kind = Select(_("Where"), places, arrange), Segments(kinds, arrange)
        body = column(place, name, kind, value, None, gap=10)
        dialog.fill(body, dialog.cancel_button(), dialog.accept_button(_("Add")))
        place.setVisible(len(places) > 1)
        kind.setVisible(len(kinds) > 1)
        arrange()
        (value if place.value in lists else name).setFocus()
        if await answer(dialog) and isValid(self):
            typed = "true" if kind.value == "switch" else value.text()
            entry = place.value, name.text().strip(), kind.value, typed
            self._change(lambda fields: fields.add(*entry))


def _matching(fields: list[ConfigField], words: str) -> list[ConfigField]:
    """Each hit, with the groups above it and all that it holds."""
    shown: list[ConfigField] = []
    above: list[ConfigField] = []  # Not shown so far.
    depth = 0  # Of the hit that this field is in, if any.
    for field in fields:
        if depth and len(field.keys) > depth:
            shown.append(field)
            continue
        while above and len(above[-1].keys) >= len(field.keys):
            above.pop()
        above.append(field)
        depth = len(field.keys) * (words in f"{field.name} {field.text}".lower())
        if depth:
            shown += above
            above.clear()
    return shown
