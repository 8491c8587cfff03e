"""The Docs page."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedLayout
from shiboken6 import isValid

from okami_desktop.domain.backends import Theirs, backend_of
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.search import fold
from okami_desktop.domain.tasks import Attachment
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.docs import Document, Library, Summary, title_of
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, SearchField
from okami_desktop.ui.dialogs import ask_text, choose_file, choose_files
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.menus import SEPARATOR, Choice, pop_up
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message, Splash
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.backends.words import source_span
from okami_desktop.views.base import Context, ItemPlace, Place, TaskPlace, View, header
from okami_desktop.views.docs.attaching import START_BOX, add_to_draft, copy_of
from okami_desktop.views.docs.page import Page

if TYPE_CHECKING:
    from okami_desktop.views.backends.docs import DocPane

Entry = Summary | Theirs[Any]
MOST_IN_A_MENU = 15
# The document, line and column where typing goes on after a change of theme.
_CURSORS: WeakKeyDictionary[Runtime, tuple[str, int, int]] = WeakKeyDictionary()


class DocsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        start = self.runtime.background.start
        self._wanted, self._is_finding, self._is_stale = "", False, False
        self.search = SearchField(_("Search titles and text"))
        self._backends, self.strips = self.runtime.service(Backends), Strips(context, "docs")
        self._theirs: list[Theirs[Any]] = []
        self.list = RowList[Entry](_("Documents"), _key, self._row, 58)
        self.list.keeps_selection = True
        self.more = Button(
            "", self._offer_files, "ghost", icon_name="ellipsis", hint=_("Import or restore")
        )
        self.menu = Button("", self._offer_actions, icon_name="ellipsis", hint=_("More"))
        task = Button(
            _("Start a task with this"), partial(self.attach, START_BOX), icon_name="play"
        )
        self.page = Page(context, task, self.menu)
        self.docs = self.page.docs
        new = Button(_("New"), lambda: start(self._create()), icon_name="plus")
        searching = row(self.search, margins=(14, 0, 14, 10))
        left = column(header(_("Docs"), STRETCH, self.more, new), searching, (self.list, 1), gap=0)
        advice = _("Keep runbooks and briefs here in Markdown, and attach them to tasks.")
        first = Button(
            _("New document"), lambda: start(self._create()), "primary", icon_name="plus"
        )
        bring = Button(_("Import…"), lambda: start(self._import()))
        self.splash = Splash(
            Message(_("No document is open"), advice, "book-open"),
            Surface(row(STRETCH, first, bring, STRETCH)),
        )
        self._stack = QStackedLayout()
        listing, right = Surface(left), Surface(self._stack)
        for each in (Surface(), self.splash, self.page):
            self._stack.addWidget(each)
        listing.setMinimumWidth(260)
        panes = split(listing, right)
        panes.setSizes([340, 890])
        self.setLayout(column(self.strips, (panes, 1), gap=0))
        self.setFocusProxy(self.search)
        self.page.editor.show_mode("preview")
        self.search.textChanged.connect(self.refresh)
        self.search.returnPressed.connect(self._open_first)
        self.list.chosen.connect(lambda entry: self._open(_key(entry)))
        self.page.changed.connect(self._page_changed)
        self.page.lost.connect(lambda: self._open(""))
        self.follow(self._backends.states, lambda _states: self._backends_changed())
        self.follow(self.docs.changed, lambda _none: self._look_again(may_close=True))
        self.follow(self.runtime.minute, lambda _minute: self.list.viewport().update())
        find = QShortcut(QKeySequence.StandardKey.Find, listing, self.search.setFocus)
        find.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        if cursor := _CURSORS.pop(self.runtime, None):
            self._open(cursor[0], partial(self.page.write_at, *cursor[1:]))

    @cached_property
    def theirs(self) -> "DocPane":
        from okami_desktop.views.backends.docs import DocPane

        self._stack.addWidget(pane := DocPane(self.runtime.background))
        return pane

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace) and place.key not in ("", self._wanted):
            self._open(place.key)

    def inputs(self) -> list[Input]:
        return [self.search]

    def place(self) -> Place:
        return ItemPlace(self._wanted)

    def refresh(self) -> None:
        self._is_stale = self._is_finding
        if not self._is_finding:
            self._is_finding = True
            find = partial(_find, self.docs, self._theirs, self.search.text())
            self.page.ask(find, self._show, self._fail)

    def attach(self, key: str) -> None:
        """To the draft of a task, or of the box that starts one."""

        def add(attachment: Attachment) -> None:
            if self.attempt(partial(add_to_draft, self.runtime, key, attachment)):
                self.shell.open_view("office", TaskPlace("" if key == START_BOX else key))

        if not self.runtime.tasks.is_open.value:
            self.shell.toast(_("Tasks are not ready yet. Try again in a moment."), "warning")
        elif document := self.page.document:
            self.page.ask(lambda: copy_of(self.runtime, document.name), add)

    def delete(self, document: Document) -> None:
        def deleted(name: str) -> None:
            words = _("Deleted “{title}”.").format(title=title_of(document.name))
            self.shell.toast(words, "success", (_("Undo"), partial(self._restore, name)))
            self._open("")

        self.page.ask(lambda: self.docs.delete(document.name), deleted)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look_again()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        _CURSORS.pop(self.runtime, None)
        if (document := self.page.document) and self.page.editor.mode == "text":
            cursor = self.page.editor.code.textCursor()
            line, position = cursor.blockNumber() + 1, cursor.positionInBlock()
            _CURSORS[self.runtime] = document.name, line, position

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.WindowActivate and self.isVisible():
            self._look_again()
        return super().event(event)

    def _look_again(self, *, may_close: bool = False) -> None:
        self.page.look_again(may_close=may_close)
        self.refresh()

    def _backends_changed(self) -> None:
        if (theirs := self._backends.every(lambda contents: contents.docs)) != self._theirs:
            self._theirs = theirs
            self.refresh()

    def _show_theirs(self) -> bool:
        """The one that is wanted, or else the first of its backend."""
        name = backend_of(self._wanted)
        own = [each for each in self._theirs if each.source.name == name]
        if doc := next((each for each in own if each.key == self._wanted), next(iter(own), None)):
            self._wanted = doc.key
            self.theirs.show_doc(doc, self.runtime.zone)
            self._stack.setCurrentWidget(self.theirs)
        return doc is not None

    def _open(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        self._wanted = name
        self.page.open("" if backend_of(name) else name, then)

    def _open_first(self) -> None:
        if self.list.records:
            self._open(_key(self.list.records[0]), self.list.setFocus)

    def _arrive(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        self._open(name, then)
        self.search.clear()

    def _page_changed(self) -> None:
        if document := self.page.document:
            self._wanted = self._wanted if backend_of(self._wanted) else document.name
        if not self._show_theirs():
            self._stack.setCurrentWidget(self.page if document else self.splash)
        self.page.show_title()
        self.refresh()

    def _show(self, found: list[Entry]) -> None:
        self._is_finding = False
        empty = Message(_("No documents yet"), _("Write one, or import a file."), "book-open")
        if self.search.text().strip():
            empty = Message(_("Nothing found"), _("Try fewer words."), "search")
        self.list.show_records(found, empty)
        if backend_of(self._wanted) and not self._show_theirs():
            self._wanted = ""
        if not self._wanted:
            readable = (e for e in found if not isinstance(e, Summary) or e.is_readable)
            if first := next(readable, None):
                self._open(_key(first))
            else:
                self._stack.setCurrentWidget(self.splash)
        self.list.select(self._wanted, reveal=False)
        if self._is_stale:
            self.refresh()

    def _fail(self, cause: str) -> None:
        self._is_finding = False
        self.shell.toast(cause, "danger")

    def _row(self, summary: Entry) -> Row:
        def marked(span: Span) -> Span:
            text, words = fold(span.text), fold(self.search.text()).split()
            return span._replace(
                marks=[(text.find(w), text.find(w) + len(w)) for w in words if w in text]
            )

        if not isinstance(summary, Summary):
            from okami_desktop.views.backends.docs import doc_summary, doc_title

            title = marked(Span(doc_title(summary.value), style="strong"))
            snippet = marked(Span(doc_summary(summary.value), "mute", "small"))
            return Row([Line([title], [source_span(summary.source)]), Line([snippet])])
        title = marked(Span(title_of(summary.name), style="strong"))
        if not summary.is_readable:
            return Row([Line([title]), Line([Span(summary.snippet, "danger", "small")])])
        age = Span(formats.age(summary.changed_ms, self.runtime.zone), "mute", "small")
        snippet = marked(Span(summary.snippet or _("Empty"), "mute", "small"))
        return Row([Line([title], [age]), Line([snippet])])

    def _offer_actions(self) -> None:
        if not (document := self.page.document):
            return
        start, cards = self.runtime.background.start, self.runtime.tasks.cards.values()
        tasks = sorted(
            (c.task for c in cards if not c.task.is_archived), key=lambda t: -t.updated_ms
        )
        choices = [
            Choice(one_line(task.title, 60), partial(self.attach, task.id))
            for task in tasks[:MOST_IN_A_MENU]
        ]
        pop_up(
            self.menu,
            [
                Choice(_("Attach to a task"), choices, "paperclip", bool(choices)),
                Choice(_("Rename…"), lambda: start(self._rename(document)), "pencil"),
                Choice(_("Export…"), lambda: start(self._export(document)), "download"),
                SEPARATOR,
                Choice(_("Delete"), partial(self.delete, document), "trash-2"),
            ],
        )

    def _offer_files(self) -> None:
        def offer(trash: list[str]) -> None:
            start = self.runtime.background.start
            choices = [
                Choice(title_of(name.partition("-")[2]), partial(self._restore, name))
                for name in trash[:MOST_IN_A_MENU]
            ]
            restore = Choice(_("Restore a deleted document"), choices, "undo-2", bool(choices))
            pop_up(
                self.more,
                [Choice(_("Import…"), lambda: start(self._import()), "folder-open"), restore],
            )

        self.page.ask(self.docs.trash, offer)

    def _restore(self, deleted: str) -> None:
        if isValid(self):
            self.page.ask(partial(self.docs.restore, deleted), self._arrive)
        else:  # The theme has changed since, and another view has taken this one's place.
            self.docs.ask(partial(self.docs.restore, deleted))
            self.shell.open_view("docs")

    async def _create(self) -> None:
        if title := await ask_text(self, _("New document"), _("Title"), "", _("Create")):
            write = partial(self.page.editor.go_to_line, 3)
            create = partial(self.docs.create, title, f"# {title}\n\n".encode())
            self.page.ask(create, lambda name: self._arrive(name, write))

    async def _rename(self, document: Document) -> None:
        old = title_of(document.name)
        if title := await ask_text(self, _("Rename document"), _("Title"), old, _("Rename")):
            rename = partial(self.docs.rename, document, title)
            self.page.ask(rename, lambda _none: self._page_changed())

    async def _import(self) -> None:
        for path in await choose_files(self, _("Import documents"), ""):
            self.page.ask(partial(self.docs.import_file, path), self._arrive)

    async def _export(self, document: Document) -> None:
        def exported(has_masks: bool) -> None:
            words = _("Saved {path}, with its secrets masked.") if has_masks else _("Saved {path}")
            self.shell.toast(words.format(path=path))

        if path := await choose_file(self, _("Export document"), document.name):
            self.page.ask(lambda: self.docs.export(document.name, path), exported)


def _key(entry: Entry) -> str:
    return entry.name if isinstance(entry, Summary) else entry.key


def _find(docs: Library, theirs: list[Theirs[Any]], query: str) -> list[Entry]:
    if theirs:
        from okami_desktop.views.backends.docs import matching

        theirs = matching(theirs, query)
    return [*docs.find(query), *theirs]
