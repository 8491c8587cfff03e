"""The Pixel page."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSplitter

from okami_desktop.domain.backends import backend_of
from okami_desktop.domain.hosts import HostState
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _, ngettext
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.pixel_office.people import Doing, Person
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.pixel_office.visitors import terminal_key
from okami_desktop.pixel_office.words import count_spans
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.views.base import (
    Context,
    ItemPlace,
    Place,
    SessionPlace,
    TaskPlace,
    View,
    header,
)
from okami_desktop.views.pixel.feed import Feed
from okami_desktop.views.pixel.notice import Notice
from okami_desktop.views.pixel.tool_strip import ToolStrip
from okami_desktop.views.pixel.whole_button import WholeButton

if TYPE_CHECKING:
    from okami_desktop.views.pixel.replay_bar import ReplayBar
    from okami_desktop.views.pixel.side import Side

SIDE_WIDTH = 540


class PixelView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.is_inspecting = False
        canvas = self.canvas = Canvas()
        self.notice = Notice(canvas, lambda: self.shell.open_view("office", TaskPlace()))
        self.counts = TextLine()
        self.next_need = Button("", self._open_next_need, "primary", icon_name="circle-pause")
        self.modes = Segments[bool]([(False, _("Live")), (True, _("Replay"))], self.set_replaying)
        self.tools = ToolStrip(canvas, self._save_motion, self._pin, self._save)
        head = header(_("Pixel"), (self.counts, 1), self.next_need, self.modes)
        self.next_need.hide()
        self.feed = Feed(context, self._show)
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        scene = Surface(column((row((canvas, 1), self.tools, gap=0), 1), self.feed, gap=0))
        self.whole = WholeButton(canvas, scene)
        self._splitter.addWidget(scene)
        self._splitter.setStretchFactor(0, 1)
        self._box = column(head, (self._splitter, 1), gap=0)
        self.setLayout(self._box)
        self.setFocusProxy(canvas)
        canvas.person_opened.connect(self.open_person)
        canvas.rack_opened.connect(self.open_host)
        canvas.board_opened.connect(self.open_board)
        canvas.dismissed.connect(self._close_side)
        self.follow(self.runtime.settings, self._show_motion)

    @cached_property
    def side(self) -> "Side":
        from okami_desktop.views.pixel.side import Side

        side = Side(self._context)
        side.hide()
        self._splitter.addWidget(side)
        side.closed.connect(self._deselect)
        return side

    @cached_property
    def replay(self) -> "ReplayBar":
        from okami_desktop.views.pixel.replay_bar import ReplayBar

        bar = ReplayBar(self._context, self._show)
        self._box.addWidget(bar)
        return bar

    @property
    def people(self) -> dict[str, Person]:
        return self.canvas.stage.picture.people

    @property
    def _waiting(self) -> list[str]:
        return [key for key, each in self.people.items() if each.deed.doing is Doing.NEEDS_USER]

    def go_to(self, place: Place) -> None:
        if isinstance(place, TaskPlace) and place.task_id:
            self.side.open_task(place.task_id, place.tab)
            self._open_side(place.task_id)
        elif isinstance(place, SessionPlace):
            for agent in self.runtime.monitor.known.agents:
                if agent.session.id == place.session_id:
                    self.side.open_agent(agent)
                    self._open_side(place.session_id)
        elif isinstance(place, ItemPlace) and backend_of(place.key):
            self.side.open_theirs(place.key)
            self._open_side(place.key)
        elif isinstance(place, ItemPlace) and place.key:
            self.side.open_terminal(place.key)
            self._open_side(terminal_key(place.key))

    def place(self) -> Place | None:
        return self.side.place() if self.is_inspecting and not self.modes.value else None

    def set_replaying(self, is_replaying: bool) -> None:
        if is_replaying != self.feed.isHidden():
            self.modes.select(is_replaying)
            self._deselect()
            (self.replay.begin if is_replaying else self.replay.end)()
            self.replay.setVisible(is_replaying)
            self.feed.setHidden(is_replaying)

    def open_person(self, person: Person) -> None:
        """A subagent is read and answered through the session that it works in."""
        top, agents = person, self.runtime.monitor.known.agents
        while top.is_subagent and top.parent in self.people:
            top = self.people[top.parent]
        agent = next((each for each in agents if each.session.id == top.key), None)
        if top.source:
            self.side.open_theirs(top.key)
        elif top.is_terminal:
            self.side.open_terminal(top.name)
            self._mark_seen(top)
        elif top.session and (self.modes.value or not (top.task_id or agent)):
            own = person.session or top.session
            self.side.open_past(
                top.session, own.id, self.replay.at_ms if self.modes.value else own.updated_ms
            )
        elif agent and not top.task_id:
            self.side.open_agent(agent)
        else:
            self.side.open_task(top.task_id)
        self._open_side(person.key)
        self.side.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.modes.value:
            self.replay.toggle()
        elif event.key() == Qt.Key.Key_Escape:
            self._close_side()
        else:
            event.ignore()

    def open_host(self, host: HostState) -> None:
        self.shell.open_view("hermes", ItemPlace(host=host.name))

    def open_board(self) -> None:
        self.shell.open_view("kanban")

    def _show(self, picture: Picture, at_once: bool) -> None:
        self.canvas.show_picture(picture, at_once=at_once)
        waiting = 0 if self.modes.value else len(self._waiting)
        spans = count_spans(picture.people.values(), with_waiting=not waiting)
        if not spans and self.modes.value and self.replay.day and self.replay.day.stays:
            spans = [
                Span(_("Nobody at this time. Play skips to the next arrival."), "soft", "small")
            ]
        self.counts.show_spans(spans)
        words = ngettext("{count} needs you", "{count} need you", waiting)
        self.next_need.set_title(words.format(count=waiting))
        self.next_need.setVisible(bool(waiting))
        self.notice.say(
            None if picture.people else self._why_empty(), can_start=not self.modes.value
        )

    def _why_empty(self) -> Message | None:
        if not self.modes.value:
            if self.runtime.monitor.board.value is None:
                return None
            advice = _("Start an agent here or in any terminal, and it walks in.")
            return Message(_("The office is quiet"), advice)
        if self.replay.failure:
            return Message(_("This day cannot be read"), self.replay.failure, tone="danger")
        if self.replay.day is None:
            return Message(_("Reading the day…"))
        if not self.replay.day.stays:
            return Message(_("No agent worked on this day"), _("Choose another day below."))
        return None

    def _open_next_need(self) -> None:
        keys, selected = self._waiting, self.canvas.stage.selected
        after = keys.index(selected) + 1 if selected in keys and self.is_inspecting else 0
        self.open_person(self.people[keys[after % len(keys)]])

    def _mark_seen(self, person: Person) -> None:
        needs = self.runtime.monitor.known.needs
        own = (need for need in needs if person.session and need.session.id == person.session.id)
        if results := [need for need in own if not need.blocks_agent]:
            self.runtime.background.start(self.runtime.mark_seen(results))

    def _open_side(self, key: str) -> None:
        """The scene keeps its zoom, and slides so that the person stays in sight."""
        if not self.is_inspecting:
            self.is_inspecting, self.canvas.keeps_zoom = True, self.canvas.isVisible()
            self.side.show()
            self._splitter.setSizes([max(self.width() - SIDE_WIDTH, 1), SIDE_WIDTH])
        self.feed.kept = key
        self.canvas.select(key)

    def _deselect(self) -> None:
        self.canvas.select("")
        self._close_side()

    def _close_side(self) -> None:
        if self.is_inspecting:
            self.is_inspecting = self.canvas.keeps_zoom = False
            self.feed.release()
            self.canvas.setFocus()
            self.side.hide()

    def _show_motion(self, settings: Settings) -> None:
        self.tools.still.setChecked(settings.reduced_motion)
        self.canvas.hold_still(settings.reduced_motion)

    def _save_motion(self) -> None:
        is_still = self.tools.still.isChecked()
        self.canvas.hold_still(is_still)
        settings = replace(self.runtime.settings.value, reduced_motion=is_still)
        self.runtime.background.start(self.runtime.change_settings(settings))

    def _pin(self) -> None:
        from okami_desktop.views.pixel.small_window import SmallWindow

        SmallWindow.pin(self._context, self.window())

    def _save(self) -> None:
        from okami_desktop.views.pixel.saving import save_picture

        self.runtime.background.start(save_picture(self, self.canvas.photograph().toImage()))
