"""The Logs page."""

import asyncio
import threading
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShortcut, QShowEvent

from okami_desktop.domain.backends import backend_of
from okami_desktop.domain.logs import LogFilter, LogLine, as_text
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.backends.logs import AllLogs
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.logs.service import Findings, LogPage
from okami_desktop.runtime.observable import call_on
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import choose_file
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import outage_words
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.logs.filters import Filters
from okami_desktop.views.logs.rows import Detail, LogList


class LogsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.logs, self._backends = AllLogs(self.runtime), self.runtime.service(Backends)
        self.strips = Strips(context, "hermes.logLines", "activity")
        self.page: LogPage | None = None
        self.found: Findings | None = None
        self._stop_search: threading.Event | None = None
        self._searched = 0.0
        self._hidden = asyncio.Event()
        self._is_arranging = self._is_loading_older = False
        self._loader = self.loader()
        self._build()
        self.list.chosen.connect(self._unfold)
        self.list.opened.connect(self._unfold)
        self.list.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.list.verticalScrollBar().rangeChanged.connect(self._keep_at_end)
        self.filters.search.returnPressed.connect(self.search_files)
        self.setFocusProxy(self.filters.search)
        QShortcut(QKeySequence.StandardKey.Find, self, self.filters.search.setFocus)
        copy = QShortcut(QKeySequence.StandardKey.Copy, self.list, self._copy_line)
        copy.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.follow(self.logs.changed, lambda _none: self._load())
        self.follow(self.logs.has_news, lambda _has: self._show_state())
        self.follow(self.runtime.hosts.states, lambda _states: self._show_hosts())
        self.follow(self._backends.states, lambda _states: self._show_backends())

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace) and (name := backend_of(place.key)):
            self._show_backends()
            self.filters.host.select(name)
            self.filters.source.select(None)
            self.follow_end()

    def inputs(self) -> list[Input]:
        bar = self.filters
        return [bar.search, bar.levels, bar.source, bar.host, bar.grouped]

    def _build(self) -> None:
        self.filters, self.list = Filters(self._filter_changed), LogList(lambda: self.runtime.zone)
        self.detail, self.state = Detail(self._copy_line, self._fold), TextLine()
        self.outage = Banner("danger", "circle-alert")
        self.trouble = Banner("warning", "triangle-alert")
        self.older = Button(_("Load older"), self.load_older, "ghost", icon_name="chevrons-up")
        self.whole = Button(_("Search whole files"), self.search_files, "ghost", icon_name="search")
        self.cancel = Button(_("Cancel"), self._cancel_search, "ghost", icon_name="x")
        self.resume = Button(_("Follow"), self.follow_end, "ghost", icon_name="arrow-down")
        export = Button(_("Export"), self._start_export, icon_name="download")
        buttons = self.older, self.whole, self.cancel, self.resume
        foot = Surface(row((self.state, 1), *buttons, gap=4, margins=(20, 0, 14, 0)), "", "t")
        foot.setFixedHeight(36)
        lines = Surface(column(self.list, margins=(0, 1, 0, 0)), "", "t")
        top = header(_("Logs"), STRETCH, self.filters.levels, export)
        strips = self.outage, self.strips, self.trouble
        self.setLayout(column(top, self.filters, *strips, (lines, 1), self.detail, foot, gap=0))
        self.detail.hide()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._hidden.set()
        self._hidden = asyncio.Event()
        self.runtime.background.start(self._read_until(self._hidden))

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._hidden.set()
        self._cancel_search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._fold() if self.detail.isVisible() else self.filters.search.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.setFocus()
            if line := self.list.current:
                self._unfold(line)
        else:
            event.ignore()

    def follow_end(self) -> None:
        self._end_search()
        self._fold()
        self.logs.resume()
        self._load()

    def load_older(self) -> None:
        if self.page and self.page.has_older and not self._is_loading_older:
            self._is_loading_older = True
            self.runtime.background.start(self._load_older())

    def search_files(self) -> None:
        if self.filters.value.text and not self._stop_search:
            self._stop_search, self._searched = threading.Event(), 0.0
            self.runtime.background.start(self._search(self.filters.value, self._stop_search))
            self._show_state()

    async def _read_until(self, hidden: asyncio.Event) -> None:
        reading = asyncio.ensure_future(self.logs.run())
        try:
            await hidden.wait()
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    async def _load_older(self) -> None:
        try:
            await self.logs.load_older(self.filters.value)
        finally:
            self._is_loading_older = False

    async def _search(self, where: LogFilter, stop: threading.Event) -> None:
        loop, told = asyncio.get_running_loop(), 0.0

        def report(share: float) -> None:
            nonlocal told
            if share - told >= 0.01:
                told = share
                call_on(loop, self._show_progress, stop, share)

        try:
            found = await asyncio.to_thread(self.logs.search, where, stop, report)
        finally:
            stop.set()
        if stop is self._stop_search:
            self.found, self._stop_search = found, None
            self.logs.pause()
            self._load(to_end=True)

    def _show_progress(self, stop: threading.Event, share: float) -> None:
        if stop is self._stop_search and not stop.is_set():
            self._searched = share
            self._show_state()

    def _cancel_search(self) -> None:
        """What it has found so far is shown."""
        if self._stop_search:
            self._stop_search.set()

    def _end_search(self) -> None:
        self._cancel_search()
        self.found = self._stop_search = None

    def _filter_changed(self, _value: object) -> None:
        where, before = self.filters.value, self.page.where if self.page else LogFilter()
        if self.found and where.is_grouped != before.is_grouped:
            self._load(to_end=True)
        else:
            self.follow_end()

    def _load(self, *, to_end: bool = False) -> None:
        query = partial(self.logs.page, self.filters.value, self.found)
        self._loader.load(query, partial(self._show, to_end=to_end))

    def _show(self, page: LogPage, *, to_end: bool) -> None:
        self.page, self.list.words = page, page.where.words
        self.filters.show_page(page)
        self._is_arranging = True
        bar, old = self.list.verticalScrollBar(), self.list.records
        was_at_top = bool(old) and not bar.value()
        if page.is_read:
            self.list.show_records(page.selection.rows, self._when_empty(page))
            self.list.viewport().update()
        if to_end or self.logs.is_following:
            self.list.scrollToBottom()
        elif was_at_top:
            self.list.put_at_top(old[0].key)
        self._is_arranging = False
        count = len(page.problems)
        title = ngettext("{count} log cannot be read", "{count} logs cannot be read", count)
        causes = "\n".join(f"{path}: {cause}" for path, cause in page.problems[:10])
        self.trouble.say(title.format(count=count) * bool(count), causes)
        self._show_state()

    def _when_empty(self, page: LogPage) -> Message:
        if not page.sources:
            advice = _("Lines show here as agents write them. Claude Code logs only with --debug.")
            return Message(_("No logs yet"), advice, "scroll-text")
        advice = _("Try fewer words, or widen the filters.")
        if page.has_older:
            advice = _("Only recent lines are loaded. Load older ones, or search whole files.")
        return Message(_("No line matches"), advice, "search")

    def _show_state(self) -> None:
        is_searching, has_older = bool(self._stop_search), bool(self.page and self.page.has_older)
        note = _("Older lines are not loaded or counted.") * has_older
        if is_searching:
            words = _("Searching whole files: {share}")
            state = Span(words.format(share=formats.percent(self._searched)), "cyan", "small")
            note = ""
        elif self.found:
            state = Span(_("Found in whole files"), "cyan", "small", "search")
            note = _("Stopped early; there may be more.") * (not self.found.is_complete)
        elif self.logs.is_following:
            state = Span(_("Following"), "success", "small", "circle-dot")
        else:
            words = _("Paused; there may be new lines") if self.logs.has_news.value else _("Paused")
            state = Span(words, "warning", "small", "circle-pause")
        self.state.show_spans([state, Span(note, "mute", "small")])
        self.older.setVisible(has_older and not is_searching)
        self.whole.setVisible(has_older and bool(self.filters.value.text) and not is_searching)
        self.cancel.setVisible(is_searching)
        self.resume.setVisible(not self.logs.is_following and not is_searching)

    def _show_backends(self) -> None:
        self._offer_hosts()
        self.logs.take_theirs()

    def _offer_hosts(self) -> None:
        backends, host = self._backends.states.value, self.filters.host.value
        names = [*self.runtime.hosts.names, *(state.name for state in backends)]
        self.filters.show_hosts(names)
        self.list.has_remote_hosts = len(names) > 1
        self.list.backends = {state.name: state for state in backends}
        self.list.viewport().update()
        if host != self.filters.host.value:
            self._load()

    def _show_hosts(self) -> None:
        states = self.runtime.hosts.states.value
        self._offer_hosts()
        outages = [words for s in states if (words := outage_words(s, self.runtime.zone))[0]]
        titles, causes = ([words[part] for words in outages] for part in (0, 1))
        self.outage.say(" · ".join(titles), "\n".join(causes))
        self._load()

    def _scrolled(self, value: int) -> None:
        if self._is_arranging or self.found:
            return
        if value < self.list.verticalScrollBar().maximum():
            self.logs.pause()
            if not value:
                self.load_older()
        elif not self.detail.isVisible():
            self.logs.resume()
        self._show_state()

    def _keep_at_end(self, _least: int, most: int) -> None:
        if self.logs.is_following:
            self.list.verticalScrollBar().setValue(most)

    def _unfold(self, line: LogLine) -> None:
        self.logs.pause()
        self.detail.unfold(line, self.list.source_span(line), self.runtime.zone)
        self._show_state()

    def _fold(self) -> None:
        self.detail.hide()
        self.list.select(None, reveal=False)
        bar = self.list.verticalScrollBar()
        if bar.value() == bar.maximum():
            self._scrolled(bar.value())

    def _copy_line(self) -> None:
        if line := self.list.current or self.detail.line:
            self.copy(as_text(line), _("Line copied"))

    def _start_export(self) -> None:
        self.runtime.background.start(self._export())

    async def _export(self) -> None:
        if path := await choose_file(self, _("Export log lines"), "okami-logs.txt"):
            await asyncio.to_thread(self.logs.export, path, self.filters.value, self.found)
            self.shell.toast(_("Saved {path}").format(path=path))
