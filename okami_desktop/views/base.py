"""What every view is handed, and how it stays current while it is in sight."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Protocol, TypeVar

from PySide6.QtGui import QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import Item, Surface, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.text import Label
from okami_desktop.ui.toasts import ToastAction

T = TypeVar("T")
HEADER_HEIGHT = 58


class SessionPlace(NamedTuple):
    """Somewhere in Sessions. The session may be a subagent."""

    session_id: str = ""
    at_ms: int | None = None
    query: str = ""


class UsagePlace(NamedTuple):
    """Somewhere in Usage. No grouping means single requests."""

    where: UsageFilter
    by: Grouping | None = Grouping.SESSION


class TaskPlace(NamedTuple):
    """A task in Office or Kanban. Without an id, the way to make a new one."""

    task_id: str = ""
    tab: str = ""  # Of the inspector: conversation, changes or details.


class ItemPlace(NamedTuple):
    """Something in one of the operations views: a file's path, a job, a document."""

    key: str = ""
    host: str = "local"


Place = SessionPlace | UsagePlace | TaskPlace | ItemPlace


def place_of(session: Session, task_id: str) -> tuple[str, Place]:
    """Where an agent is read and answered."""
    return ("office", TaskPlace(task_id)) if task_id else ("sessions", SessionPlace(session.id))


class Shell(Protocol):
    def open_view(self, view_id: str, place: Place | None = None) -> None: ...

    def open_settings(self, page: str = "") -> None: ...

    def open_demo(self) -> None: ...

    def open_shortcuts(self) -> None: ...

    def ask_to_quit(self) -> None: ...

    def toast(self, text: str, tone: str = "success", *actions: ToastAction) -> None: ...


class Context(NamedTuple):
    runtime: Runtime
    shell: Shell


class Follows(QWidget):
    """A widget that listens to the runtime only while it shows."""

    def __init__(self) -> None:
        super().__init__()
        self._followed: list[tuple[Event[Any], Callable[[Any], object]]] = []
        self._while_visible = ExitStack()

    def follow(self, source: Event[T], listener: Callable[[T], object]) -> None:
        self._followed.append((source, listener))

    def showEvent(self, event: QShowEvent) -> None:
        self._while_visible.close()
        for source, listener in self._followed:
            self._while_visible.callback(source.subscribe(listener))

    def hideEvent(self, event: QHideEvent) -> None:
        self._while_visible.close()


class View(Follows):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.runtime, self.shell = context

    def go_to(self, place: Place) -> None:
        """Show a place that another view, the palette or a notification led to."""

    def place(self) -> Place | None:
        """Where the user is, so that a rebuilt view can return there."""
        return None

    def inputs(self) -> Sequence[Input]:
        """The filters that a rebuilt view takes over. Always the same, in the same order."""
        return ()

    def loader(self) -> Loader:
        return Loader(
            self, self.runtime.background, lambda cause: self.shell.toast(cause, "danger")
        )

    def attempt(self, action: Callable[[], object]) -> bool:
        """Do something that the runtime may refuse, and say why if it does."""
        try:
            action()
        except OkamiError as error:
            self.shell.toast(str(error), "danger")
            return False
        return True

    def copy(self, text: str, confirmation: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.shell.toast(confirmation)


def header(title: str, *items: Item) -> Surface:
    bar = Surface(row(Label(title, "title"), *items, gap=10, margins=(20, 0, 20, 0)))
    bar.setFixedHeight(HEADER_HEIGHT)
    return bar
