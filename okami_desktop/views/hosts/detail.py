"""One host: how it stands, its history, its Hermes and its commands."""

import asyncio
from functools import partial
from operator import attrgetter

from msgspec.structs import replace

from okami_desktop.domain.health import SourceHealth
from okami_desktop.domain.hosts import LOCAL, HostState, Link, Trial, host_label
from okami_desktop.domain.periods import Zone
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.hermes.status import HermesStatus, Profile, read_status
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import SPACE, Card, Scrolling, Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import agent_span, outage_words
from okami_desktop.views.base import Context, View
from okami_desktop.views.hosts.commands import Commands
from okami_desktop.views.hosts.dialog import edit_host
from okami_desktop.views.hosts.steps import TrialSteps, latency_text

LISTS_HEIGHT = 216


def link_span(state: HostState) -> Span:
    return {
        Link.UP: Span(_("Connected"), "success", "small", "circle-dot"),
        Link.CONNECTING: Span(_("Connecting"), "soft", "small", "refresh-cw"),
        Link.DOWN: Span(_("Down"), "danger", "small", "circle-alert"),
    }[state.link]


class HostDetail(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        start = self.runtime.background.start
        self.state = HostState("")
        self._history, self._trials = self.loader(), self.loader()
        self._hermes = Loader(self, self.runtime.background, self._lose_hermes)
        self.title, self.facts, self.steps = TextLine(height=30), TextLine(), TrialSteps()
        self.test = Button(_("Test"), self._test, icon_name="refresh-cw")
        self.edit = Button(_("Change…"), lambda: start(edit_host(self, self.state.name)))
        self.remove = Button(
            "", lambda: start(self._remove()), icon_name="trash-2", hint=_("Remove")
        )
        top = row((self.title, 1), self.test, self.edit, self.remove, gap=6)
        head = Surface(
            column(top, self.facts, self.steps, gap=4, margins=(22, 14, 16, 10)), sides="b"
        )
        self.outage = Banner("danger", "circle-alert")
        zone = self.runtime.zone
        self.sources = RowList[SourceHealth](
            _("History"), attrgetter("agent"), partial(_source_row, zone=zone), 34, ruled=False
        )
        self.profiles = RowList[Profile]("Hermes", attrgetter("name"), _profile_row, 50)
        self.sources.is_clickable = self.profiles.is_clickable = False
        self.commands = Commands(context)
        lists = Surface(
            row(Card(_("History"), self.sources), Card("Hermes", self.profiles), gap=SPACE)
        )
        lists.setFixedHeight(LISTS_HEIGHT)
        page = column(lists, (self.commands, 1), gap=SPACE, margins=(22, 14, 16, 16))
        self.setLayout(column(head, self.outage, (Scrolling(page), 1), gap=0))
        self.follow(self.runtime.follower.revision, lambda _revision: self._read_history())
        self.follow(self.runtime.minute, lambda _minute: self._read_hermes())

    def show_state(self, state: HostState) -> None:
        before, self.state = self.state, state
        is_remote = state.name != LOCAL
        self.title.show_spans([Span(host_label(state.name), style="heading")])
        latency = Span(latency_text(state.latency_ms) * (state.link is Link.UP), "soft", "mono")
        place = Span(state.target or self.runtime.host.home, "mute", "mono")
        self.facts.show_spans([*[link_span(state)] * is_remote, latency, place])
        for button in (self.test, self.edit, self.remove):
            button.setVisible(is_remote)
        self.outage.say(
            *outage_words(state, self.runtime.zone) if state.link is Link.DOWN else ("",)
        )
        if state.name != before.name:
            self._trials.drop()
            self.steps.hide()
            self.profiles.show_records([], Message(""))
            self._read_history()
        if (state.name, state.link) != (before.name, before.link):
            self._read_hermes()
            self.commands.show_host(state.name, is_up=state.link is Link.UP)

    def _read_history(self) -> None:
        if name := self.state.name:
            empty = Message(_("No history yet"), _("It appears once the host has been read."))
            self._history.load(
                partial(self.runtime.history.health, name),
                lambda sources: self.sources.show_records(sources, empty),
                drop_earlier=True,
            )

    def _read_hermes(self) -> None:
        hosts, name = self.runtime.hosts, self.state.name
        if name:
            self._hermes.load(
                lambda: read_status(hosts.get(name)), self._show_hermes, drop_earlier=True
            )

    def _show_hermes(self, status: HermesStatus | None) -> None:
        none = Message(_("No Hermes here"), _("It has no files on this host."), "bot")
        self.profiles.show_records(status.profiles if status else (), none)

    def _lose_hermes(self, _cause: str) -> None:
        self.profiles.show_records((), Message(_("Unknown"), _("The host is not connected")))

    def _test(self) -> None:
        name, hosts = self.state.name, self.runtime.hosts
        remote = self.runtime.settings.value.hosts[name]
        self.steps.show_trying()
        self._trials.load(
            partial(hosts.try_host, remote, name=name), self._tested, drop_earlier=True
        )

    def _tested(self, trial: Trial) -> None:
        if trial.new_key or trial.needs:
            cause = _("It needs a host key or a secret from you. Choose Change.")
            trial = replace(trial, new_key=None, cause=cause)
        self.steps.show_trial(trial)
        if trial.failed_at is None and self.state.link is Link.DOWN:
            self.runtime.hosts.reconnect(self.state.name)

    async def _remove(self) -> None:
        runtime, name = self.runtime, self.state.name
        consequence = _(
            "Okami disconnects, which stops its agents there, and forgets the host's key and "
            "password. The history that it has read stays."
        )
        if await confirm(self, _("Remove {host}?").format(host=name), consequence, _("Remove")):
            await asyncio.to_thread(runtime.hosts.forget, name)
            settings = runtime.settings.value
            hosts = {each: remote for each, remote in settings.hosts.items() if each != name}
            await runtime.change_settings(replace(settings, hosts=hosts))


def _source_row(source: SourceHealth, zone: Zone) -> Row:
    count = ngettext("{count} session", "{count} sessions", source.sessions)
    figures = [Span(_("no history"), "mute", "small")]
    if source.updated_ms:
        figures = [
            Span(count.format(count=formats.number(source.sessions)), "soft", "small"),
            Span(formats.age(source.updated_ms, zone), "mute", "small"),
        ]
    return Row([Line([agent_span(source.agent, "text", "body")], figures)])


def _profile_row(profile: Profile) -> Row:
    state, note = Span(_("No gateway"), "mute", "small", "circle"), profile.folder
    if gateway := profile.gateway:
        state = Span(_("Gateway runs"), "success", "small", "circle-dot")
        note = " · ".join([f"pid {gateway.pid}", *gateway.platforms])
    return Row(
        [
            Line([Span(profile.name, style="strong")], [state]),
            Line([Span(note, "mute", "mono", is_path=True)]),
        ],
        hint=profile.folder,
    )
