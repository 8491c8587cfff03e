"""The Apps page."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget
from shiboken6 import isValid

from okami_desktop.domain.apps import Endpoint, Provider, Registry, web_address
from okami_desktop.domain.backends import Theirs, backend_of
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import MINUTE_MS, now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.apps.service import shared_apps
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Segments, Select
from okami_desktop.ui.dialogs import answer, confirm
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.text import Label
from okami_desktop.views.apps import rows
from okami_desktop.views.apps.forms import EndpointForm, Form, ProviderForm
from okami_desktop.views.apps.inspector import Actions, Inspector
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, Place, View, header

if TYPE_CHECKING:
    from okami_desktop.views.backends.apps import AppPane

Entry = Endpoint | Provider | Theirs[Any]
APPS, PROVIDERS, INTEGRATIONS = "apps", "providers", "integrations"
INTERVALS = (1, 5, 15, 60)
CHECKS_AT_ONCE = 4  # Each holds one of the threads that all views share.
FRESH_MS = 30_000  # Passing through the view again checks nothing anew.


class AppsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.apps, self._backends = (
            self.runtime.service(shared_apps),
            self.runtime.service(Backends),
        )
        self._context = context
        self.registry: Registry | None = None
        self.busy: set[str] = set()
        self._wanted, self._whereabouts, self._is_opening = "", "", False
        self._slots, self._timer = asyncio.Semaphore(CHECKS_AT_ONCE), QTimer(self)
        self._timer.timeout.connect(self.check_all)
        self._loader = Loader(self, self.runtime.background, self._show_failure)
        self._build()
        self.list.chosen.connect(lambda _item: self._show_current())
        self.list.opened.connect(lambda _item: self._show_current())
        self.setFocusProxy(self.list)
        self.follow(self.runtime.minute, lambda _minute: self._show())
        self.follow(self._backends.states, lambda _states: self._show())
        self.follow(self.apps.changed, lambda _none: self._load())

    @cached_property
    def theirs(self) -> "AppPane":
        from okami_desktop.views.backends.apps import AppPane

        self._pane.addWidget(pane := AppPane())
        return pane

    @cached_property
    def integrations(self) -> QWidget:
        from okami_desktop.views.integrations.page import IntegrationsPage

        self._pages.addWidget(page := IntegrationsPage(self._context))
        return page

    @property
    def current(self) -> Endpoint | Provider | None:
        """What the user may check, edit and delete."""
        return None if isinstance(item := self.list.current, Theirs) else item

    def _build(self) -> None:
        names = {APPS: _("Apps"), PROVIDERS: _("API providers"), INTEGRATIONS: _("Integrations")}
        self.tabs = Segments[str](names.items(), lambda _tab: self._switch(), "tab")
        every = _("Check every {time} while open")
        options = [(m, every.format(time=formats.duration(m * MINUTE_MS))) for m in INTERVALS]
        self.interval = Select[int](
            _("Interval"), [(0, _("No repeated checks")), *options], self._set_interval
        )
        self.all = Button(_("Check all"), self.check_all, icon_name="refresh-cw")
        self.add = Button(
            _("Add"), lambda: self._start(self._edit(None)), "primary", icon_name="plus"
        )
        self.count, self.failure = Label("", "body", "mute"), Banner("danger", "circle-alert")
        self.list = RowList[Entry](_("Apps"), _key, self._describe, 56)
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        actions = Actions(
            lambda: self._check(self.current),
            self._browse,
            lambda: self._start(self._edit(self.current)),
            lambda: self._start(self._delete(self.current)),
        )
        self.inspector, self._pane = Inspector(actions, lambda: self.runtime.zone), QStackedWidget()
        self._pane.addWidget(Surface())
        self._pane.addWidget(self.inspector)
        self._foot = Surface(row((self.interval, 1), self.all, margins=(20, 10, 20, 10)), "", "t")
        top = header(_("Apps"), self.count, STRETCH, self.add)
        tabs = Surface(row(self.tabs, STRETCH, margins=(20, 0, 20, 0)), sides="b")
        self.strips = Strips(self._context, "apps", only=lambda _state: self.tabs.value == APPS)
        left = Surface(column((self.list, 1), self._foot, gap=0))
        left.setMinimumWidth(340)
        self._pages = QStackedWidget()
        self._pages.addWidget(split(left, self._pane))
        self.setLayout(column(top, tabs, self.failure, self.strips, (self._pages, 1), gap=0))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._is_opening = True
        self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace):
            if place.key:
                self.tabs.select(INTEGRATIONS if place.key == INTEGRATIONS else APPS)
                self._switch()
            self._wanted = place.key
            self._load()

    def inputs(self) -> list[Input]:
        return [self.tabs, self.interval]

    def place(self) -> Place:
        if self.tabs.value == INTEGRATIONS:
            return ItemPlace(INTEGRATIONS)
        return ItemPlace(_key(self.list.current) if self.list.current else "")

    def check_all(self, older_than_ms: int = 0) -> None:
        for endpoint in self.registry.endpoints if self.registry else ():
            if not endpoint.checks or now_ms() - endpoint.checks[-1].at_ms >= older_than_ms:
                self._check(endpoint)

    def _load(self) -> None:
        self._loader.load(self.apps.read, self._arrive, drop_earlier=True)

    def _arrive(self, registry: Registry) -> None:
        self.registry, minutes = registry, registry.interval_minutes
        self.failure.say("")
        self.interval.select(minutes)
        may_check = self.isVisible() and not self.runtime.is_demo
        if not (minutes and may_check):
            self._timer.stop()
        elif not self._timer.isActive() or self._timer.interval() != minutes * MINUTE_MS:
            self._timer.start(minutes * MINUTE_MS)
        if self._is_opening and may_check:
            self.check_all(FRESH_MS)
        if any(provider.id == self._wanted for provider in registry.providers):
            self.tabs.select(PROVIDERS)
            self._switch()
        self._show(self._wanted)
        self._wanted, self._is_opening = "", False

    def _show_failure(self, cause: str) -> None:
        self.failure.say(_("The registry cannot be read"), cause)
        self.list.show_records([], Message(_("The registry cannot be read"), cause, "circle-alert"))
        self.registry = None
        self._show_current()

    def _switch(self) -> None:
        is_listing = self.tabs.value != INTEGRATIONS
        self._pages.setCurrentIndex(0 if is_listing else self._pages.indexOf(self.integrations))
        self.setFocusProxy(self.list if is_listing else self.integrations)
        for part in (self.add, self.count):
            part.setVisible(is_listing)
        self.strips.refresh()
        self._show()
        if self.tabs.value == PROVIDERS:
            self._start(self._find_whereabouts())

    def _show(self, wanted: str = "") -> None:
        if (registry := self.registry) is None or self.tabs.value == INTEGRATIONS:
            return
        theirs = self._backends.every(lambda contents: contents.apps)
        items: tuple[Endpoint | Provider, ...] = registry.endpoints
        advice = _("Add the address of a site or service to see whether it is up, and how fast.")
        empty = Message(_("No apps yet"), advice, "layout-grid")
        if self.tabs.value == PROVIDERS:
            theirs = []
            advice = _("Add an API key to keep it in the vault and test it.")
            items, empty = registry.providers, Message(_("No providers yet"), advice, "key-round")
        self.list.show_records([*items, *theirs], empty)
        self.list.viewport().update()
        if wanted:
            self.list.select(wanted)
        if self.list.records and not self.list.current:
            first = next((e for e in theirs if e.source.name == backend_of(wanted)), None)
            self.list.select(_key(first or self.list.records[0]))
        self._foot.setVisible(bool(items) and self.tabs.value == APPS)
        failing = sum(not item.checks[-1].is_up for item in items if item.checks)
        words = _("{failing} of {count} failing") if failing else "{count}"
        words = words.format(failing=failing, count=len(items)) * bool(items)
        more = _("{count} on backends").format(count=len(theirs)) * bool(theirs)
        self.count.setText(" · ".join(filter(None, [words, more])))
        self.count.set_tone("danger" if failing else "mute")
        self._show_current()

    def _show_current(self) -> None:
        if isinstance(item := self.list.current, Theirs):
            self.theirs.show_app(item)
            self._pane.setCurrentWidget(self.theirs)
            return
        if item:
            self.inspector.show_item(item, item.id in self.busy, self._whereabouts)
        self._pane.setCurrentIndex(int(item is not None))

    def _describe(self, item: Entry) -> Row:
        if isinstance(item, Theirs):
            from okami_desktop.views.backends.apps import app_row

            return app_row(item)
        return rows.describe(item, item.id in self.busy, self.runtime.zone)

    def _start(self, work: Coroutine[Any, Any, object]) -> None:
        self.runtime.background.start(work)

    async def _do(self, work: Callable[[], object]) -> bool:
        try:
            await asyncio.to_thread(work)
        except OkamiError as error:
            self.shell.toast(str(error), "danger")
            return False
        finally:
            if isValid(self):  # A change of theme rebuilds the view.
                self._load()
        return True

    async def _find_whereabouts(self) -> None:
        if self.runtime.is_demo:
            self._whereabouts = _("The demo contacts nothing and stores no keys.")
        else:
            self._whereabouts = await asyncio.to_thread(lambda: self.apps.vault.whereabouts)
        self._show_current()

    def _set_interval(self, minutes: int) -> None:
        self._start(self._do(partial(self.apps.set_interval, minutes)))

    def _check(self, item: Endpoint | Provider | None) -> None:
        if item and item.id not in self.busy:
            self.busy.add(item.id)
            self.list.viewport().update()
            self._show_current()
            self._start(self._run_check(item))

    async def _run_check(self, item: Endpoint | Provider) -> None:
        try:
            async with self._slots:
                if isinstance(item, Endpoint):
                    await self._do(partial(self.apps.check, item))
                else:
                    await self._do(partial(self.apps.test, item))
        finally:
            self.busy.discard(item.id)

    def _browse(self) -> None:
        if self.runtime.is_demo:
            self.shell.toast(_("The demo contacts nothing and stores no keys."), "danger")
        elif (item := self.current) and self.attempt(partial(web_address, item.url)):
            QDesktopServices.openUrl(QUrl(item.url))

    async def _edit(self, old: Endpoint | Provider | None) -> None:
        form: Form
        if self.tabs.value == PROVIDERS and not isinstance(old, Endpoint):
            await self._find_whereabouts()
            form = ProviderForm(self, self.apps, old, self._whereabouts)
        else:
            form = EndpointForm(self, self.apps, old if isinstance(old, Endpoint) else None)
        if await answer(form) and (saved := form.saved):
            self._wanted = saved.id
            self._load()
            if isinstance(saved, Endpoint) and not saved.checks and not self.runtime.is_demo:
                self._check(saved)

    async def _delete(self, item: Endpoint | Provider | None) -> None:
        if isinstance(item, Endpoint):
            if await self._do(partial(self.apps.remove_endpoint, item.id)):
                undo = _("Undo"), partial(self._restore, item)
                self.shell.toast(_("Deleted {name}").format(name=item.name), "warning", undo)
        elif item:
            title = _("Delete {name}?").format(name=item.name)
            consequence = _("Its key is erased from the vault. It stays valid at the provider.")
            if await confirm(self, title, consequence, _("Delete")):
                await self._do(partial(self.apps.remove_provider, item))

    def _restore(self, endpoint: Endpoint) -> None:
        self._wanted = endpoint.id
        self._start(self._do(partial(self.apps.restore, endpoint)))


def _key(item: Entry) -> str:
    return item.key if isinstance(item, Theirs) else item.id
