"""The list of keys that `?` shows."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from okami_desktop.i18n import N_, _
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import STRETCH, Scrolling, Surface, column, row
from okami_desktop.ui.text import Label
from okami_desktop.views import VIEWS
from okami_desktop.views.keys import KEYS, Keys

EVERYWHERE: Keys = (
    ("Ctrl+K", N_("Find a view, an action, a task or a session")),
    ("Ctrl+J", N_("Next agent that needs you")),
    ("Ctrl+N", N_("New task")),
    ("Ctrl+1…9, Ctrl+0", N_("Switch view")),
    ("Tab, Shift+Tab", N_("Next and previous control")),
    ("←, →", N_("Move within a group of choices")),
    ("↑, ↓, Enter", N_("Move through a list; open or press")),
    ("Ctrl+,", N_("Settings")),
    ("?, F1", N_("Keyboard shortcuts")),
    ("Ctrl+Q", N_("Quit")),
)
TALLEST = 460


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget, view_id: str) -> None:
        super().__init__(parent, _("Keyboard shortcuts"), 900 if view_id in KEYS else 480)
        sections = [_section(_("Everywhere"), EVERYWHERE)]
        if view_id in KEYS:
            sections.append(_section(_(VIEWS[view_id].title), KEYS[view_id]))
        box = row(*((each, 1) for each in sections), gap=32, margins=(0, 0, 8, 0))
        scrolling = Scrolling(box)
        scrolling.setAccessibleName(self.windowTitle())
        scrolling.setMinimumHeight(min(box.heightForWidth(self.minimumWidth() - 60) + 8, TALLEST))
        self.fill(scrolling, self.accept_button(_("Close")))
        scrolling.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # So that the arrows scroll it.
        scrolling.setFocus()


def _section(title: str, keys: Keys) -> QLayout:
    lines = (
        row((Label(_(meaning), "body", "soft", wrap=True), 1), *map(_cap, caps.split(", ")), gap=4)
        for caps, meaning in keys
    )
    return column(Label(title, "caption", "mute"), *lines, STRETCH, gap=7)


def _cap(keys: str) -> Surface:
    label = Label(keys.replace("Ctrl+", "⌘") if sys.platform == "darwin" else keys, "mono")
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    cap = Surface(row(label, margins=(7, 0, 7, 0)), "card", "ltrb")
    cap.setFixedHeight(23)
    return cap
