"""One backend in Hosts: how it stands, what is wrong with it, and what it sends."""

from operator import attrgetter
from typing import NamedTuple

from okami_desktop.domain.backends import BackendState, key_of
from okami_desktop.domain.contract_contents import Contents
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import SPACE, Card, Scrolling, column, row
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.text import Span
from okami_desktop.views.backends import words
from okami_desktop.views.backends.dialog import edit_backend
from okami_desktop.views.backends.inspector import MARGINS, Head, listed, when
from okami_desktop.views.backends.metrics import Metrics
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, View
from okami_desktop.views.passages import Passages, section


class Share(NamedTuple):
    """What a backend adds to one view."""

    view_id: str
    title: str
    icon: str
    part: str  # Of its contents.
    size: int = 0


SHARES = (
    Share("overview", N_("Agents"), "bot", "agents"),
    Share("kanban", N_("Cards"), "kanban", "cards"),
    Share("sessions", N_("Sessions"), "messages-square", "sessions"),
    Share("logs", N_("Log lines"), "scroll-text", "lines"),
    Share("apps", N_("Apps"), "layout-grid", "apps"),
    Share("docs", N_("Docs"), "book-open", "docs"),
)


class BackendDetail(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        start, self.name = self.runtime.background.start, ""
        self._backends = self.runtime.service(Backends)
        self.retry = Button(_("Try now"), self._retry, icon_name="refresh-cw")
        self.edit = Button(_("Change…"), lambda: start(edit_backend(self, self.name)))
        self.remove = Button(
            "", lambda: start(self._remove()), icon_name="trash-2", hint=_("Remove")
        )
        self.head = Head(self.retry, self.edit, self.remove)
        self.strips = Strips(context, "status", only=lambda state: state.name == self.name)
        self.metrics = Metrics(lambda: self._open("overview"))
        self.shares = RowList[Share](_("What it sends"), attrgetter("part"), _share_row, 38)
        self.shares.opened.connect(lambda share: self._open(share.view_id))
        self.report = Passages(_("Status and problems"))
        self._report_card = Card(
            _("Status and problems"), column(self.report, margins=(10, 0, 2, 6))
        )
        sends = Card(_("What it sends"), self.shares)
        sends.setMinimumHeight(38 * (len(SHARES) + 1) + 4)
        cards = row((sends, 2), (self._report_card, 3), gap=SPACE)
        page = Scrolling(column(self.metrics, (cards, 1), gap=SPACE, margins=MARGINS))
        self.setLayout(column(self.head, self.strips, (page, 1), gap=0))

    def show_state(self, state: BackendState) -> None:
        self.name, contents = state.name, state.contents or Contents()
        self.head.title.show_spans([Span(state.name, style="heading")])
        address = Span(state.url, "mute", "mono")
        self.head.facts.show_spans(
            [words.standing_span(state), words.transport_span(state), address]
        )
        self.retry.setVisible(not state.is_streaming or state.is_stale)
        self.strips.refresh()
        self.metrics.show_metrics(contents.state.metrics)
        shares = [each._replace(size=len(getattr(contents, each.part))) for each in SHARES]
        self.shares.show_records(shares if state.contents else [], words.nothing_from(state))
        self.report.show_passages(state.name, self._report(state, contents))
        count = len(contents.problems)
        self._report_card.set_note(str(count or ""), "warning" * bool(count))

    def _report(self, state: BackendState, contents: Contents) -> list[Span]:
        status, zone = contents.state.status, self.runtime.zone
        health = {True: _("Healthy"), False: _("Unhealthy"), None: ""}[status.healthy]
        demo = _("Yes, though some backends say so of real data too.")
        own = listed(
            (_("Status"), words.own_status(state)),
            (_("Health"), health),
            (_("Updated"), when(status.updated_at, zone).strip(".… ")),
            (_("Demo"), demo * contents.state.demo.enabled),
        )
        stream = _("Okami polls, and keeps trying the stream. {cause}")
        problems = "\n".join(each.words for each in contents.problems)
        return [
            *section(*words.outage_words(state, zone)),
            *section(
                _("No stream"), stream.format(cause=state.stream_cause) * bool(state.stream_cause)
            ),
            *section(_("In its own words"), "".join(each.text for each in own)),
            *section(
                _("Problems"), problems or _("None. All that it sends fits.") * bool(state.contents)
            ),
        ]

    def _retry(self) -> None:
        self._backends.reconnect(self.name)

    def _open(self, view_id: str) -> None:
        self.shell.open_view(view_id, ItemPlace(key_of(self.name)))

    async def _remove(self) -> None:
        name = self.name
        consequence = _(
            "Okami stops following it and erases its token. Nothing changes on the backend."
        )
        if await confirm(self, _("Remove {host}?").format(host=name), consequence, _("Remove")):
            await (await self._backends.book()).remove(name)


def _share_row(share: Share) -> Row:
    count = Span(formats.number(share.size), "text" if share.size else "mute", "mono")
    return Row([Line([Span(_(share.title))], [count])], share.icon)
