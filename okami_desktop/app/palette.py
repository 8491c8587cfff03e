"""Ctrl+K: finds any view, action, task, host, backend or session."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nlargest
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from shiboken6 import isValid

from okami_desktop.domain.backends import key_of
from okami_desktop.domain.search import MAX_QUERY_LENGTH, fold
from okami_desktop.domain.sessions import SessionFilter, SessionHit, SessionPage
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats, theme
from okami_desktop.ui.controls import Field
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.task_words import state_span
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views import VIEWS, view_keys
from okami_desktop.views.backends.words import ICON, TONE, line, source_span
from okami_desktop.views.base import ItemPlace, SessionPlace, TaskPlace

if TYPE_CHECKING:
    from okami_desktop.app.window import MainWindow

MOST_TASKS = 5
MOST_IN_SIGHT = 11
MOST_THEIRS = 5
MOST_SESSIONS = 10
ROW_HEIGHT = 36
THEIR_PARTS = (
    ("overview", "agents", attrgetter("name")),
    ("kanban", "cards", attrgetter("card.title")),
    ("apps", "apps", attrgetter("name")),
    ("docs", "docs", attrgetter("title")),
)


class Command(NamedTuple):
    key: str
    left: Sequence[Span]
    note: str
    icon: str
    tone: str
    run: Callable[[], object]


class Palette(Surface):
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._earlier_focus = window, window.focusWidget()
        self.field = Field(_("Go to a view, run an action, find a task or a session"))
        self.field.setObjectName("bare")
        self.field.setFont(theme.font("prose"))
        self.field.setMaxLength(MAX_QUERY_LENGTH)
        self.list = RowList[Command](
            _("Results"), attrgetter("key"), _describe, ROW_HEIGHT, ruled=False
        )
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = Surface(row(self.field, margins=(6, 0, 6, 1)), sides="b")
        self._panel = Surface(
            column(top, self.list, gap=4, margins=(1, 1, 1, 5)), "card", "ltrb", "edge"
        )
        self._panel.setFixedWidth(720)
        super().__init__(column(row(STRETCH, self._panel, STRETCH), STRETCH, margins=(0, 90, 0, 0)))
        self._loader = Loader(
            self, window.runtime.background, lambda cause: window.toast(cause, "danger")
        )
        self.field.textChanged.connect(self._search)
        self.list.opened.connect(self._run)
        self.setParent(window)
        self.setGeometry(window.rect())
        window.installEventFilter(self)
        self._search("")
        self.show()
        self.field.setFocus()

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(
            self.rect(),
            theme.color(
                "rail" if theme.name == "dark" else "soft", 0.72 if theme.name == "dark" else 0.3
            ),
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            self.setGeometry(self._window.rect())
        return False

    def focusNextPrevChild(self, next: bool) -> bool:
        self.list.step(1 if next else -1)
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._panel.geometry().contains(event.position().toPoint()):
            self._close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.step(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.list.current:
            self._run(self.list.current)
        elif event.key() == Qt.Key.Key_Escape:
            self._close()

    def _close(self) -> None:
        self.hide()
        self.deleteLater()
        (
            self._earlier_focus
            if self._earlier_focus and isValid(self._earlier_focus)
            else self._window.view
        ).setFocus()

    def _run(self, command: Command) -> None:
        self._close()
        command.run()

    def _search(self, text: str) -> None:
        words = fold(text).split()
        commands = _matching(self._actions(), words)
        if words:
            commands += _matching(self._remotes(), words)
            commands += self._tasks(words)
            commands += _matching(self._theirs(), words)[:MOST_THEIRS]
            title = _("Search all sessions for “{text}”").format(text=text.strip())
            run = partial(self._window.open_view, "sessions", SessionPlace(query=text))
            commands.append(Command("search", [Span(title)], "", "search", "mute", run))
        self._show(commands, None)
        self.list.select(commands[0].key)
        if words:
            self._window.prepare_view(commands[0].key)
        history = self._window.runtime.history
        where = SessionFilter(text, as_you_type=True)
        self._loader.load(
            lambda: history.sessions.page(where, MOST_SESSIONS),
            partial(self._show, commands),
            drop_earlier=True,
        )

    def _show(self, commands: list[Command], page: SessionPage | None) -> None:
        self.list.show_records(
            [*commands, *map(self._session, page.hits if page else ())], Message("")
        )
        if page or not self.isVisible():  # Once a key, so that it does not flutter.
            self.list.setFixedHeight(min(len(self.list.records), MOST_IN_SIGHT) * ROW_HEIGHT)

    def _tasks(self, words: list[str]) -> Iterator[Command]:
        cards = self._window.runtime.tasks.cards.values()
        found = (card for card in cards if all(word in fold(card.task.title) for word in words))
        for card in nlargest(MOST_TASKS, found, key=lambda card: card.task.updated_ms):
            task = card.task
            run = partial(self._window.open_view, "office", TaskPlace(task.id))
            state, tone = state_span(card).text, agent_tone(task.agent)
            yield Command(task.id, [Span(task.title)], state, "kanban", tone, run)

    def _remotes(self) -> Iterator[Command]:
        runtime, open_hosts = self._window.runtime, partial(self._window.open_view, "hermes")
        for name in runtime.hosts.names[1:]:
            run = partial(open_hosts, ItemPlace(host=name))
            yield Command(f"host:{name}", [Span(name)], _("Host"), "server", "success", run)
        for state in runtime.service(Backends).states.value:
            run = partial(open_hosts, ItemPlace(key := key_of(state.name)))
            yield Command(key, [Span(state.name)], _("Backend"), ICON, TONE, run)

    def _theirs(self) -> Iterator[Command]:
        """What the backends hold."""
        for view_id, part, title_of in THEIR_PARTS:
            for each in self._window.runtime.service(Backends).every(attrgetter(part)):
                left = [Span(line(title_of(each.value))), source_span(each.source)]
                entry, run = (
                    VIEWS[view_id],
                    partial(self._window.open_view, view_id, ItemPlace(each.key)),
                )
                yield Command(each.key, left, _(entry.title), entry.icon, TONE, run)

    def _session(self, hit: SessionHit) -> Command:
        session, snippet = hit.session, hit.snippet
        left, place = [Span(session.name)], SessionPlace(session.id)
        if snippet:
            left.append(Span(snippet.text, "mute", "small", marks=snippet.marks))
            place = SessionPlace(snippet.session, snippet.at_ms, self.field.text())
        age = formats.age(session.updated_ms, self._window.runtime.zone)
        run = partial(self._window.open_view, "sessions", place)
        return Command(session.id, left, age, "messages-square", agent_tone(session.agent), run)

    def _actions(self) -> Iterator[Command]:
        window = self._window
        for view_id, entry in VIEWS.items():
            run = partial(window.open_view, view_id)
            yield Command(
                view_id, [Span(_(entry.title))], view_keys(view_id), entry.icon, entry.accent, run
            )
        goal = partial(window.open_view, "office", TaskPlace("", "goal"))
        actions: list[tuple[str, str, str, Callable[[], object]]] = [
            (_("New task"), "Ctrl+N", "plus", window.new_task),
            (_("Give the assistant a goal"), "", "target", goal),
            (_("Next agent that needs you"), "Ctrl+J", "circle-pause", window.open_next_need),
            (_("Switch between dark and light theme"), "", "sun-moon", window.switch_theme),
            (_("Settings"), "Ctrl+,", "settings", window.open_settings),
            (_("Plans and budgets"), "", "gauge", partial(window.open_settings, "spending")),
            (_("HTTP API and its keys"), "", "key-round", partial(window.open_settings, "api")),
            (_("Back up or restore"), "", "archive", window.open_settings),
            (_("Keyboard shortcuts"), "?", "keyboard", window.open_shortcuts),
            (_("Look for new history now"), "", "refresh-cw", window.runtime.look_again),
            *[(_("Explore the demo"), "", "play", window.open_demo)] * (not window.runtime.is_demo),
            (_("Quit"), "Ctrl+Q", "power", window.ask_to_quit),
        ]
        for title, keys, icon, action in actions:
            yield Command(title, [Span(title)], keys, icon, "mute", action)


def _matching(commands: Iterator[Command], words: list[str]) -> list[Command]:
    titled = ((fold(each.left[0].text), each) for each in commands)
    return [each for title, each in titled if all(word in title for word in words)]


def _describe(command: Command) -> Row:
    return Row(
        [Line(command.left, [Span(command.note, "mute", "small")])], command.icon, command.tone
    )
