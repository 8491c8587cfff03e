"""The agents' files of one topic on one host, beside the one that is open."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent

from okami_desktop.domain.files import Listed, Topic, file_name
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.files.service import files_written
from okami_desktop.ui.controls import SearchField
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, split
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import SWATCH, Span
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.files.panel import FilePanel
from okami_desktop.views.files.watcher import Watcher
from okami_desktop.views.host_picker import HostPicker


class Entry(NamedTuple):
    """A file, or else the heading of an agent's files, a project's, or all projects."""

    agent: str = ""
    profile: str = ""
    project: str = ""
    file: Listed | None = None

    @property
    def key(self) -> tuple[str, ...]:
        return self.agent, self.profile, self.project, self.file.path if self.file else ""

    @property
    def words(self) -> str:
        agents = self.file.agents if self.file else (self.agent,)
        path = self.file.path if self.file else ""
        return " ".join([*map(agent_name, agents), self.profile, self.project, path]).lower()


class Found(NamedTuple):
    projects: list[str]
    files: dict[str, list[Listed]]  # By project. The agents' own are under the empty name.


class Browser(View):
    def __init__(self, context: Context, title: str, topic: Topic) -> None:
        super().__init__(context)
        self._topic, self._found = topic, Found([], {})
        self._unfolded: set[str] = set()  # Only these projects are listed.
        self._host, self._failure = LOCAL, ""
        self.picker, self.panel = HostPicker(context), FilePanel(context)
        self.filter = SearchField(_("Filter files and projects"))
        self.rows: RowList[Entry] = RowList(
            _("Files"), lambda e: e.key, self._describe, 28, ruled=False
        )
        self.rows.keeps_selection = True
        self.rows.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._lister = Loader(self, self.runtime.background, self._show_failure)
        self._watcher = Watcher(self, self.runtime, self._list)
        search = column(self.filter, margins=(14, 0, 14, 8))
        side = Surface(column(header(title, STRETCH, self.picker), search, (self.rows, 1), gap=0))
        side.setMinimumWidth(280)
        find = QShortcut(QKeySequence.StandardKey.Find, side, self.panel.editor.find_text)
        find.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        panes = split(side, self.panel)
        panes.setSizes([330, 900])
        self.setLayout(column(self.picker.outage, (panes, 1), gap=0))
        self.setFocusProxy(self.rows)
        self.picker.changed.connect(self._host_changed)
        self.filter.textChanged.connect(lambda: self._arrange())
        self.rows.chosen.connect(self._choose)
        self.rows.opened.connect(self._open)
        self.panel.saved.connect(self._list)
        self.panel.changed.connect(self.rows.viewport().update)
        self.panel.show_message(None)
        self.follow(self.runtime.service(files_written), lambda _none: self._list())
        # The projects come from the history, which a first start is still reading.
        self.follow(self.runtime.follower.is_caught_up, lambda _is_caught_up: self._list())

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace):
            self.picker.choose(place.host)
            if place.key:
                self.panel.open_file(place.host, place.key)
            self._list()

    def inputs(self) -> list[Input]:
        return [self.filter]

    def place(self) -> Place:
        return ItemPlace(self.panel.path, self.picker.host)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._watcher.stop()

    def _host_changed(self) -> None:
        self._watcher.stop()
        if self.picker.host != self._host:
            self._host, self._found, self._failure = self.picker.host, Found([], {}), ""
            self._unfolded.clear()
            self.rows.show_records([], Message(_("Loading…"), "", "hourglass"))
            self.panel.show_message(None)
        self._list()

    def _list(self) -> None:
        files, host, unfolded = self.panel.files, self._host, set(self._unfolded)
        listing = partial(files.listing, host, self._topic)
        # A file that was opened from elsewhere has to show in the list.
        wanted = "" if self.rows.current else self.panel.path
        worktrees = self.runtime.folder.worktrees

        def find() -> Found:
            own, projects = listing(), [each for each in files.projects(host) if each]
            self.panel.drafts.scan()
            if wanted and all(each.path != wanted for each in own):
                unfolded.add(files.project_of(host, wanted))
            # A task's worktree is a passing copy of a project that is listed anyway.
            projects = [p for p in projects if p in unfolded or not p.startswith(worktrees)]
            return Found(projects, {"": own} | {p: listing(p) for p in projects if p in unfolded})

        self._lister.load(find, self._show, drop_earlier=True)

    def _show(self, found: Found) -> None:
        self._found, self._failure = found, ""
        self._unfolded |= found.files.keys() - {""}
        self._arrange()
        listed = [each for files in found.files.values() for each in files]
        if not self.panel.path:
            if first := next((each for each in listed if each.exists), None):
                self.panel.open_file(self._host, first.path)
            else:
                advice = _("Choose one in the list to create it, or open a project there.")
                self.panel.show_message(Message(_("No files yet"), advice, "file-text"))
        if self.rows.current is None:
            entries = (e for e in self.rows.records if e.file and e.file.path == self.panel.path)
            self.rows.select(next((each.key for each in entries), None))
        if self.isVisible():
            self._watcher.follow(self._host, sorted({e.path for e in listed if not e.exists}))

    def _show_failure(self, cause: str) -> None:
        self._failure = cause
        self._arrange()
        if not self.panel.path:
            self.panel.show_message(
                Message(_("Cannot list the files"), cause, "circle-alert", "danger")
            )

    def _arrange(self) -> None:
        groups: dict[Entry, list[Listed]] = {}
        for file in self._found.files.get("", ()):
            groups.setdefault(Entry(file.agents[0], file.profile), []).append(file)
        for project in self._found.projects:
            files = self._found.files.get(project, []) if project in self._unfolded else []
            groups[Entry(project=project)] = files
        words, entries = self.filter.text().lower().split(), []
        for heading, files in groups.items():
            group = [heading, *(heading._replace(file=each) for each in files)]
            kept = [e for e in group if all(word in e.words for word in words)]
            entries += [heading, *(each for each in kept if each.file)] if kept else []
        if first := next((each for each in entries if each.project), None):
            entries.insert(entries.index(first), Entry())
        empty = Message(_("No file matches"), _("Try other words."), "search")
        self.rows.show_records(entries, Message("", icon="server") if self._failure else empty)
        self.rows.viewport().update()

    def _choose(self, entry: Entry) -> None:
        if entry.file and entry.file.path != self.panel.path:
            self.panel.open_file(self._host, entry.file.path)

    def _open(self, entry: Entry) -> None:
        if entry.file:
            self.panel.open_file(self._host, entry.file.path)
        elif entry.project:
            self._unfolded ^= {entry.project}
            self._arrange()
            self._list()

    def _describe(self, entry: Entry) -> Row:
        if file := entry.file:
            name = Span(
                file.name,
                "text" if file.exists else "mute",
                "body",
                "file-text" if file.exists else "plus",
                "mute",
            )
            right = [
                Span("", icon=SWATCH, icon_tone=agent_tone(each))
                for each in file.agents
                if entry.project
            ]
            if self.panel.drafts.has(self._host, file.path):
                right = [Span(_("Unsaved"), "warning", "small")]
            elif not file.exists:
                right = [Span(_("Create"), "mute", "small"), *right]
            hint = f"{file.path}\n{', '.join(map(agent_name, file.agents))}"
            return Row([Line([Span(" "), name], right)], hint=hint)
        if entry.project:
            chevron = "chevron-down" if entry.project in self._unfolded else "chevron-right"
            name = Span(
                file_name(entry.project) or entry.project, "soft", "strong", chevron, "mute"
            )
            above = Span(entry.project.removesuffix(name.text), "mute", "small", is_path=True)
            is_gone = entry.project in self._unfolded and self._found.files.get(entry.project) == []
            right = [Span(_("Folder is gone") * is_gone, "mute", "small")]
            return Row([Line([name, above], right)], hint=entry.project)
        if not entry.agent:
            return Row([Line([Span(_("Projects"), "soft", "caption", "folder", "mute")])])
        name = Span(agent_name(entry.agent), "soft", "caption", SWATCH, agent_tone(entry.agent))
        return Row([Line([name, Span(entry.profile, "soft", "small")])])
