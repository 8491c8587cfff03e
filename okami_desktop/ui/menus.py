"""Menus that pop up without a loop of their own."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from okami_desktop.ui.icons import icon


class Choice(NamedTuple):
    title: str
    action: "Callable[[], object] | Sequence[Choice]"  # Or a submenu.
    icon: str = ""
    is_enabled: bool = True


SEPARATOR = Choice("", ())


def pop_up(parent: QWidget, choices: Iterable[Choice], at: QPoint | None = None) -> QMenu:
    """At a point on the screen, or else below the parent."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    _fill(menu, choices)
    below = QPoint(min(parent.width() - menu.sizeHint().width(), 0), parent.height() + 2)
    menu.popup(at or parent.mapToGlobal(below))
    return menu


def _fill(menu: QMenu, choices: Iterable[Choice]) -> None:
    for choice in choices:
        title = choice.title.replace("&", "&&")
        if choice is SEPARATOR:
            menu.addSeparator()
            continue
        if callable(choice.action):
            action = menu.addAction(title, partial(choice.action))
        else:
            _fill(submenu := QMenu(title, menu), choice.action)
            action = menu.addMenu(submenu)
        action.setEnabled(choice.is_enabled)
        if choice.icon:
            action.setIcon(icon(choice.icon))
