"""The Cron page: the jobs of all schedulers on all hosts, soonest first."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from shiboken6 import isValid

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.domain.jobs import Job, Listing
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.search import fold
from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.cron.service import SOURCES, shared_jobs
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.ui.controls import Button, SearchField
from okami_desktop.ui.dialogs import answer, confirm
from okami_desktop.ui.event_words import receiver_words
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.vocabulary import outage_words
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.cron.details import Details
from okami_desktop.views.cron.entries import (
    Entry,
    entry_row,
    forecast,
    kind_words,
    plain,
)


class Reading(NamedTuple):
    listing: Listing
    entries: list[Entry]


# They outlive a change of theme, since a host that is down cannot be read again.
_READINGS: WeakKeyDictionary[Runtime, dict[str, Reading]] = WeakKeyDictionary()


class CronView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self.jobs = context, self.runtime.service(shared_jobs)
        self._own = Reading(Listing(), [])  # Okami's events, which no host has to be asked for.
        self._own_loader = self.loader()
        self._readings = _READINGS.setdefault(self.runtime, {})
        self._loaders: dict[str, Loader] = {}
        self._failures: dict[str, str] = {}
        self._states: dict[str, HostState] = {}
        self._wanted = self._saved_key = ""
        self._is_changing = self._has_form = self._is_own_read = False
        self.search = SearchField(_("Search jobs"))
        self.list = RowList[Entry](_("Jobs"), lambda entry: entry.job.key, self._row, 56)
        self.list.keeps_selection = True
        again = Button("", self.refresh, "ghost", icon_name="refresh-cw", hint=_("Refresh (F5)"))
        self.new = Button(_("New job"), partial(self._open_form, None), "primary", icon_name="plus")
        self.pause = Button(_("Pause"), self._switch)
        self.edit = Button(_("Edit"), self._edit, icon_name="pencil")
        self.delete = Button("", self._delete, icon_name="trash-2", hint=_("Delete"))
        self.run = Button("", self._run_now, icon_name="play", hint=_("Run now"))
        self.details = Details(self.run, self.pause, self.edit, self.delete)
        self.outage = Banner("danger", "circle-alert")
        self.problems = Banner("warning", "triangle-alert")
        searching = row(self.search, margins=(14, 0, 14, 10))
        title = header(_("Cron"), STRETCH, again, self.new)
        left = Surface(column(title, searching, (self.list, 1), gap=0))
        left.setMinimumWidth(380)
        self.details.setMinimumWidth(400)
        panes = split(left, self.details)
        panes.setStretchFactor(0, 3)
        panes.setSizes([620, 620])
        self.setLayout(column(self.outage, self.problems, (panes, 1), gap=0))
        self.setFocusProxy(self.list)
        self.new.setEnabled(False)
        self.details.hide()
        self.search.textChanged.connect(self._show)
        self.list.chosen.connect(self._choose)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence("F5"), self, self.refresh)
        for key, button in (("Return", self.edit), ("Enter", self.edit), ("Del", self.delete)):
            shortcut = QShortcut(QKeySequence(key), self.list, partial(_press, button))
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.search.returnPressed.connect(self.list.setFocus)
        self.follow(self.runtime.hosts.states, self._hosts_changed)
        self.follow(self.runtime.minute, lambda _minute: self._time_passed())
        self.follow(self.runtime.service(Signs).events, lambda _events: self._load_own())
        self.follow(self.jobs.changed, lambda _none: self._changed_elsewhere())

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace):
            self._wanted = place.key
            self._is_own_read &= self.isVisible()
            self.search.clear()
            self._show()

    def place(self) -> Place:
        return ItemPlace(self._wanted)

    def inputs(self) -> list[Input]:
        return [self.search]

    def refresh(self) -> None:
        for host in self._states:
            self._load(host)

    def showEvent(self, event: QShowEvent) -> None:
        self._states = {}  # So every host is read again.
        super().showEvent(event)

    def _is_up(self, host: str) -> bool:
        return host in self._states and self._states[host].link is Link.UP

    def _hosts_changed(self, states: tuple[HostState, ...]) -> None:
        known = set(filter(self._is_up, self._states))
        self._states = {state.name: state for state in states}
        for host in self._states.keys() - known:
            self._load(host)
        self._show()

    def _time_passed(self) -> None:
        """A host is asked again only when one of its jobs has come due."""
        for host, reading in self._readings.items():
            if any(0 < entry.next_ms <= now_ms() for entry in reading.entries):
                self._load(host)
        self.list.viewport().update()
        self._show_current()

    def _changed_elsewhere(self) -> None:
        if not self._is_changing and not self._has_form:
            self.refresh()

    def _read(self, host: str, *, own: bool = False) -> Reading:
        listing, cards, entries = self.jobs.read(host, own=own), self.runtime.tasks.cards, []
        for job in listing.jobs:
            ahead = forecast(job.source, job.schedule, job.zone, job.due_ms)
            if job.event and job.event.due_ns is None:
                ahead = ahead._replace(runs=[])
            entries.append(Entry(job, ahead, receiver_words(job.event, cards) if job.event else ""))
        return Reading(listing, entries)

    def _show_and_select(self, key: str) -> None:
        self._show()
        if key:
            self.go_to(ItemPlace(key))
            self.list.select(key)

    def _load_own(self, then_select: str = "") -> None:
        def show(reading: Reading) -> None:
            self._own, key, self._saved_key = reading, self._saved_key, ""
            self._is_own_read = True
            self._show_and_select(key)

        self._saved_key = then_select or self._saved_key
        read = partial(self._read, LOCAL, own=True)
        self._own_loader.load(read, show, drop_earlier=bool(then_select))

    def _load(self, host: str, then_select: str = "") -> None:
        def show(reading: Reading) -> None:
            self._readings[host], self._failures[host] = reading, ""
            self._show_and_select(then_select)

        def fail(cause: str) -> None:
            self._failures[host] = cause
            self._show()

        if host not in self._loaders:
            self._loaders[host] = Loader(self, self.runtime.background, fail)
        if self._is_up(host):
            self._loaders[host].load(
                partial(self._read, host), show, drop_earlier=bool(then_select)
            )

    def _row(self, entry: Entry) -> Row:
        is_stale = not self._is_up(entry.job.host)
        return entry_row(entry, names_host=len(self._states) > 1, is_stale=is_stale)

    def _show(self) -> None:
        readings = {host: self._readings[host] for host in self._states if host in self._readings}
        self._show_troubles(readings)
        self.new.setEnabled(bool(self._own.listing.targets and (readings or self._failures)))
        if not readings and not any(self._failures.values()):
            return
        words = fold(self.search.text()).split()
        entries = [
            entry
            for reading in (self._own, *readings.values())
            for entry in reading.entries
            if all(word in _searchable(entry) for word in words)
        ]
        entries.sort(key=lambda e: (e.job.is_paused, not e.next_ms, e.next_ms, e.job.title))
        self.list.show_records(entries, self._when_empty())
        self.list.viewport().update()
        self.list.select(self._wanted, reveal=False)
        if entries and self.list.current is None:
            self.list.select(entries[0].job.key, reveal=False)
            has_answered = self._wanted.partition("/")[0] in ("", *readings)  # Its host.
            if has_answered and self._is_own_read:
                self._wanted = entries[0].job.key
        self._show_current()

    def _when_empty(self) -> Message:
        if self.search.text().strip():
            return Message(_("Nothing found"), _("Try fewer words."), "search")
        if not (self.problems.isHidden() and self.outage.isHidden()):
            return Message(_("No jobs could be read"), _("The cause is above."), "triangle-alert")
        advice = _(
            "Messages and tasks that you schedule show here, beside crontab lines, systemd timers"
            " and Hermes jobs. Add one with New job."
        )
        return Message(_("No jobs yet"), advice, "clock")

    def _show_troubles(self, readings: dict[str, Reading]) -> None:
        down = [
            outage_words(s, self.runtime.zone)
            for s in self._states.values()
            if s.link is not Link.UP
        ]
        self.outage.say(
            " · ".join(title for title, _detail in down), "\n".join(d for _t, d in down)
        )
        problems = [
            f"{host_label(host)} · " * (len(self._states) > 1) + problem
            for host in filter(self._is_up, self._states)
            for problem in (
                self._failures.get(host),
                *(readings[host].listing.problems if host in readings else ()),
            )
            if problem
        ]
        self.problems.say(_("Not all jobs could be read") * bool(problems), "\n".join(problems))

    def _choose(self, entry: Entry) -> None:
        self._wanted = entry.job.key
        self._show_current()

    def _show_current(self) -> None:
        if entry := self.list.current:
            job = entry.job
            may_change = self._is_up(job.host) and not job.locked
            self.details.show_entry(entry)
            self.pause.set_title(_("Resume") if job.is_paused else _("Pause"))
            for button in (self.pause, self.edit, self.delete):
                button.setEnabled(may_change)
            self.delete.setVisible(job.may_delete)
            self.run.setVisible(job.event is not None)
            self.pause.setVisible(job.event is None or job.event.next_ns is not None)
        self.details.setVisible(entry is not None)

    def _edit(self) -> None:
        if entry := self.list.current:
            self._open_form(entry.job)

    def _open_form(self, job: Job | None) -> None:
        from okami_desktop.views.cron.form import JobForm

        hosts = [host for host in self._states if self._is_up(host) and host in self._readings]
        targets = [each for host in hosts for each in self._readings[host].listing.targets]
        background = self.runtime.background
        targets = [job.target] if job else [*self._own.listing.targets, *targets]
        form, self._has_form = JobForm(self, self._context, targets, job), True

        async def run() -> None:
            await answer(form)
            if isValid(self):  # Also after a refusal, whose cause may be a change made elsewhere.
                self._has_form, target = False, form.target.value
                if SOURCES[target.source].is_own:
                    self._load_own(form.saved_key)
                else:
                    self._load(target.host, form.saved_key)

        background.start(run())

    def _switch(self) -> None:
        if entry := self.list.current:
            job = entry.job
            words = _("Resumed “{title}”.") if job.is_paused else _("Paused “{title}”.")
            work = partial(self.jobs.set_paused, job, not job.is_paused)
            self.runtime.background.start(self._change(job, work, words))

    def _run_now(self) -> None:
        if entry := self.list.current:
            work = partial(self.jobs.run_now, entry.job)
            self.runtime.background.start(self._change(entry.job, work, _("“{title}” is due now.")))

    def _delete(self) -> None:
        async def ask(job: Job) -> None:
            words = _("It is removed from {host}. To keep it for later, pause it instead.")
            lines = [job.schedule, *plain(job.command).splitlines()]
            consequence = words.format(host=host_label(job.host))
            if await confirm(self, _("Delete this job?"), consequence, _("Delete"), lines):
                await self._change(job, partial(self.jobs.delete, job), _("Deleted “{title}”."))

        if entry := self.list.current:
            self.runtime.background.start(ask(entry.job))

    async def _change(self, job: Job, work: Callable[[], None], done: str) -> None:
        if self._is_changing:
            return
        self._is_changing = True
        self.details.setEnabled(False)
        try:
            await asyncio.to_thread(work)
        except Exception as error:
            self.shell.toast(explain(error), "danger")
        else:
            self.shell.toast(done.format(title=one_line(plain(job.title), 60)))
        self._is_changing = False
        if isValid(self):
            self.details.setEnabled(True)
            self.list.setFocus()
            if not job.event:
                self._load(job.host)


def _press(button: Button) -> None:
    if button.isVisible():
        button.click()


def _searchable(entry: Entry) -> str:
    job = entry.job
    parts = (
        job.name,
        job.command,
        job.schedule,
        entry.forecast.words,
        kind_words(job),
        entry.receiver,
    )
    return fold(plain(" ".join((*parts, host_label(job.host)))))
