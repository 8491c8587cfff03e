"""Skills: those of all agents and hosts, with how often each is really used."""

from functools import partial
from operator import attrgetter
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from shiboken6 import isValid

from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.domain.search import fold
from okami_desktop.domain.skills import Skill, Stock
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.files.service import files_written
from okami_desktop.runtime.skills.service import Skills
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, SearchField, Segments, Select
from okami_desktop.ui.dialogs import answer
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.table import Column, Table
from okami_desktop.ui.text import Label, Span
from okami_desktop.ui.vocabulary import agent_span, outage_words
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.skills.dialogs import CopyDialog, NewDialog, PlaceDialog
from okami_desktop.views.skills.inspector import Inspector
from okami_desktop.views.skills.words import place_words, reader_names

USES_COLUMN = 1
# They outlive a change of theme, since a host that is down cannot be read again.
_STOCKS: WeakKeyDictionary[Runtime, dict[str, Stock]] = WeakKeyDictionary()
_COUNTED: WeakKeyDictionary[Runtime, dict[str, list[Skill]]] = WeakKeyDictionary()


class SkillsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        runtime = self.runtime
        self._service = Skills(
            runtime.hosts,
            runtime.history,
            runtime.folder,
            runtime.settings,
            is_demo=runtime.is_demo,
        )
        # All by host, each with a loader of its own, so that a slow one holds up no other.
        self._stocks = _STOCKS.setdefault(runtime, {})
        self._counted = _COUNTED.setdefault(runtime, {})
        self._loaders: dict[str, tuple[Loader, Loader]] = {}
        self._failures: dict[str, str] = {}
        self._links: dict[str, Link] = {}
        self._is_whole = False  # Whether history had been read when they were counted.
        self._wanted: tuple[str, str] | None = None  # To be selected once it is listed.
        self.search = SearchField(_("Search skills"))
        self.search.textChanged.connect(self._refresh)
        self.agents = Select(_("Agent"), [("", _("All agents"))], self._refresh)
        self.hosts = Select(_("Host"), [("", _("All hosts"))], self._refresh)
        self.unused = Segments([(False, _("All")), (True, _("Unused"))], self._refresh)
        for select in (self.agents, self.hosts):
            select.setFixedWidth(130)
        self.summary = Label("", "small", "mute")
        self.new = Button(_("New skill"), self._create, "primary", icon_name="plus")
        again = Button("", self.reload, "ghost", icon_name="refresh-cw", hint=_("Look again"))
        self.outage, self.problems = Banner("danger", "server"), Banner("warning", "triangle-alert")
        self.table = Table[Skill](_("Skills"), self._columns(), attrgetter("key"), 34)
        self.table.keeps_selection, self.table.order = True, (USES_COLUMN, True)
        self.inspector = Inspector(context, self._service)
        self.table.chosen.connect(self.inspector.show_skill)
        self.inspector.wants_copy.connect(self._copy)
        self.inspector.panel.saved.connect(lambda: self._look_at(self.inspector.panel.host))
        filters = row((self.search, 1), self.unused, margins=(12, 10, 12, 10))
        listing = Surface(column(filters, (self.table, 1), gap=0), "card")
        panes = split(listing, self.inspector)
        panes.setStretchFactor(0, 3)
        panes.setSizes([640, 600])
        top = header(_("Skills"), self.summary, STRETCH, self.agents, self.hosts, again, self.new)
        body = Surface(column(panes, margins=(0, 1, 0, 0)), "", "t")
        self.setLayout(column(top, self.outage, self.problems, (body, 1), gap=0))
        self.setFocusProxy(self.table)
        self.new.setEnabled(False)
        for part in (top, listing):  # In the editor, the key finds in the text.
            find = QShortcut(QKeySequence.StandardKey.Find, part, self.search.setFocus)
            find.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.search.returnPressed.connect(self.table.setFocus)
        self.follow(runtime.hosts.states, self._hosts_changed)
        self.follow(runtime.service(files_written), lambda _none: self.reload())
        self.follow(runtime.follower.revision, lambda _revision: self._recount())
        self.follow(runtime.follower.is_caught_up, lambda _is_caught_up: self._recount())

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace) and place.key:
            self._wanted = place.host, place.key
            self._refresh()

    def inputs(self) -> list[Input]:
        return [self.search, self.agents, self.hosts, self.unused]

    def place(self) -> Place | None:
        skill = self.inspector.skill
        return ItemPlace(skill.folder, skill.host) if skill else None

    def reload(self) -> None:
        for host in self._links:
            self._look_at(host)
        self.inspector.look_for_files()

    def showEvent(self, event: QShowEvent) -> None:
        self._links.clear()  # So that each host is looked at anew.
        super().showEvent(event)

    def _columns(self) -> list[Column[Skill]]:
        def last_use(skill: Skill) -> Span:
            at_ms = skill.last_used_ms
            return Span(formats.age(at_ms, self.runtime.zone) if at_ms else "–", "mute", "small")

        return [
            Column(
                _("Skill"), _name, lambda s: fold(s.name), hint=lambda s: s.problem or s.description
            ),
            Column(_("Uses"), _uses, lambda s: -1 if s.uses is None else s.uses, 72, True),
            Column(_("Last use"), last_use, attrgetter("last_used_ms"), 100, True),
            Column(_("Read by"), _readers, _reader_names, 140, hint=_reader_names),
            Column(
                _("Where"),
                lambda s: Span(place_words(s), "mute", "small"),
                place_words,
                108,
                is_optional=True,
                hint=attrgetter("folder"),
            ),
        ]

    def _hosts_changed(self, states: tuple[HostState, ...]) -> None:
        before, self._links = self._links, {each.name: each.link for each in states}
        for known in (self._stocks, self._counted, self._failures):
            for gone in known.keys() - self._links.keys():
                del known[gone]
        for host, link in self._links.items():
            if link is not before.get(host):
                self._look_at(host)
        self.hosts.set_options([("", _("All hosts")), *((h, host_label(h)) for h in self._links)])
        self.hosts.setVisible(len(states) > 1)
        down = [outage_words(s, self.runtime.zone) for s in states if s.link is Link.DOWN]
        self.outage.say(", ".join(title for title, _detail in down), down[0][1] if down else "")
        if self._links != before:
            self._refresh()

    def _look_at(self, host: str) -> None:
        if self._links.get(host) is Link.UP:
            if host not in self._loaders:
                failed, background = partial(self._failed, host), self.runtime.background
                self._loaders[host] = (
                    Loader(self, background, failed),
                    Loader(self, background, failed),
                )
            self._loaders[host][0].load(
                partial(self._service.stock, host), partial(self._found, host)
            )

    def _found(self, host: str, stock: Stock) -> None:
        if host in self._links:
            self._stocks[host] = stock
            self._failures.pop(host, None)
            self.new.setEnabled(True)
            if host not in self._counted:  # Counting takes seconds in a very large history.
                self._counted[host] = list(stock.skills)
                self._refresh()
            self._count(host)

    def _recount(self) -> None:
        for host in self._stocks:
            self._count(host)

    def _count(self, host: str) -> None:
        service, stock = self._service, self._stocks[host]
        is_whole = self.runtime.follower.is_caught_up.value

        def count() -> tuple[list[Skill], bool]:
            return service.counted(host, stock.skills), service.has_new_projects(host, stock)

        def show(counted: tuple[list[Skill], bool]) -> None:
            skills, has_new_projects = counted
            if host in self._stocks and (skills, is_whole) != (
                self._counted.get(host),
                self._is_whole,
            ):
                self._counted[host], self._is_whole = skills, is_whole
                self._refresh()
            self._show_problems()
            if has_new_projects and stock is self._stocks.get(host) and self.isVisible():
                self._look_at(host)

        self._loaders[host][1].load(count, show)

    def _failed(self, host: str, cause: str) -> None:
        if self._links.get(host) is Link.UP:
            self._failures[host] = cause
            self._refresh()

    def _show_problems(self) -> None:
        causes = [*self._failures.values(), *(p for s in self._stocks.values() for p in s.problems)]
        self.problems.say(_("Not all could be read") * bool(causes), "\n".join(causes))

    def _refresh(self, _cause: object = None) -> None:
        self._show_problems()
        if not self._counted and LOCAL not in self._failures:
            return
        skills = sorted((s for each in self._counted.values() for s in each), key=_order)
        agents = sorted({reader.agent for skill in skills for reader in skill.readers})
        self.agents.set_options([("", _("All agents")), *((a, agent_name(a)) for a in agents)])
        total = ngettext("{count} skill", "{count} skills", len(skills))
        unused = sum(skill.uses == 0 for skill in skills)
        counts = (
            (total, len(skills)),
            (ngettext("{count} unused", "{count} unused", unused), unused),
        )
        self.summary.setText(" · ".join(w.format(count=formats.number(n)) for w, n in counts if n))
        if not self._is_whole:
            self.summary.setText(_("History is still being read, so counts may rise."))
        by_key = {skill.key: skill for skill in skills}
        wanted = by_key.get(self._wanted) if self._wanted else None
        if wanted and not self._is_shown(wanted):
            self._clear_filters()
        self.table.show_records([*filter(self._is_shown, skills)], self._empty(bool(skills)))
        shown = self.inspector.skill
        first = next(iter(self.table.records), None) if self._is_whole and not shown else None
        if chosen := wanted or first:
            self.table.select(chosen.key)
            self.inspector.show_skill(chosen)
            self._wanted = None if wanted else self._wanted
        elif shown:
            self.table.select(shown.key, reveal=False)
            self.inspector.show_skill(by_key.get(shown.key))

    def _is_shown(self, skill: Skill) -> bool:
        words = fold(self.search.text()).split()
        facts = skill.name, skill.description, place_words(skill), _reader_names(skill)
        text = fold(" ".join(facts)) if words else ""
        return (
            self.hosts.value in ("", skill.host)
            and self.agents.value in ("", *(reader.agent for reader in skill.readers))
            and (not self.unused.value or skill.uses == 0)
            and all(word in text for word in words)
        )

    def _clear_filters(self) -> None:
        self.agents.select("")
        self.hosts.select("")
        self.unused.select(False)
        self.search.blockSignals(True)
        self.search.clear()
        self.search.blockSignals(False)

    def _empty(self, has_skills: bool) -> Message:
        if has_skills:
            return Message(_("No skill matches"), _("Change the search or the filters."), "search")
        if cause := self._failures.get(LOCAL):
            return Message(_("The skills could not be read"), cause, "circle-alert", "danger")
        advice = _(
            "A skill is a folder of instructions that an agent loads when it needs them. "
            "Make the first with New skill."
        )
        return Message(_("No skills yet"), advice, "zap")

    def _reachable(self) -> dict[str, Stock]:
        up = (host for host, link in self._links.items() if link is Link.UP)
        return {host: self._stocks[host] for host in up if host in self._stocks}

    def _create(self) -> None:
        if stocks := self._reachable():
            self.runtime.background.start(self._ask(NewDialog(self, self._service, stocks)))

    def _copy(self) -> None:
        if (skill := self.inspector.skill) and (stocks := self._reachable()):
            self.runtime.background.start(self._ask(CopyDialog(self, self._service, stocks, skill)))

    async def _ask(self, dialog: PlaceDialog) -> None:
        if await answer(dialog) and isValid(self):
            self._wanted = dialog.made
            self._look_at(dialog.made[0])
            self._refresh()


def _order(skill: Skill) -> tuple[str, str, str]:
    return fold(skill.name), skill.host, skill.folder


def _name(skill: Skill) -> Span:
    return Span(skill.name, "text", "strong", "triangle-alert" * bool(skill.problem), "danger")


def _uses(skill: Skill) -> Span:
    count = "?" if skill.uses is None else formats.number(skill.uses)
    return Span(count, "text" if skill.uses else "mute", "mono")


def _reader_names(skill: Skill) -> str:
    return reader_names(skill.readers)


def _readers(skill: Skill) -> Span:
    first, *others = skill.readers
    words = reader_names([first]) + f" +{len(others)}" * bool(others)
    return agent_span(first.agent)._replace(text=words)
