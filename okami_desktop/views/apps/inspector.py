"""One app or provider: how it stands, and its recent results."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from okami_desktop.domain.apps import PRESETS, Check, Endpoint, Provider, uptime
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Card, Surface, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.table import Column, Table
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.views.apps import rows


class Actions(NamedTuple):
    check: Callable[[], object]
    browse: Callable[[], object]
    edit: Callable[[], object]
    delete: Callable[[], object]


class _Fact(Surface):
    def __init__(self) -> None:
        self.lines = TextLine(), TextLine(height=26), TextLine()
        super().__init__(column(*self.lines, gap=0, margins=(14, 10, 10, 10)), "card", "ltrb")

    def say(self, title: str, value: Span, note: str = "") -> None:
        figure = value._replace(style="heading")
        spans = Span(title, "soft", "caption"), figure, Span(note, "mute", "small")
        for line, span in zip(self.lines, spans, strict=True):
            line.show_spans([span])


class Inspector(Surface):
    def __init__(self, actions: Actions, zone: Callable[[], Zone]) -> None:
        self._zone = zone
        self._item: Endpoint | Provider = Endpoint("", "", "")
        self.title, self.address = TextLine(height=30), TextLine()
        self.check = Button(_("Check"), actions.check, icon_name="refresh-cw")
        self.browse = Button(
            "", actions.browse, icon_name="external-link", hint=_("Open in a browser")
        )
        edit = Button(_("Edit"), actions.edit, icon_name="pencil")
        delete = Button("", actions.delete, icon_name="trash-2", hint=_("Delete"))
        self.facts = [_Fact() for _each in range(4)]
        self.cause = Label("", "body", "danger", wrap=True)
        self.note = Label("", "body", "soft", wrap=True)
        self.note.setMinimumWidth(1)
        self.cause.setMinimumWidth(1)
        columns = [
            Column[Check](_("Time"), self._time, width=170),
            Column[Check](_("Result"), lambda check: rows.state_span(self._item, check), width=90),
            Column[Check](_("Detail"), _detail),
            Column[Check](
                _("Latency"), lambda c: Span(rows.latency(c), "soft", "mono"), None, 90, True, True
            ),
        ]
        self.results = Table[Check](_("Recent results"), columns, attrgetter("at_ms"))
        self.results.is_clickable = False
        top = row((self.title, 1), self.check, self.browse, edit, delete, gap=6)
        parts = column(top, self.address, gap=0), row(*self.facts), self.cause, self.note
        card = Card(_("Recent results"), self.results)
        super().__init__(column(*parts, (card, 1), gap=12, margins=(20, 14, 20, 16)))

    def show_item(self, item: Endpoint | Provider, is_busy: bool, whereabouts: str) -> None:
        self._item, check, zone = item, rows.last_check(item), self._zone()
        self.title.show_spans([Span(item.name, style="heading")])
        self.address.show_spans([Span(item.url, "mute", "mono")])
        self.check.set_title(_("Check") if isinstance(item, Endpoint) else _("Test"))
        self.check.setEnabled(not is_busy)
        self.browse.setVisible(isinstance(item, Endpoint))
        state, speed, third, certificate = self.facts
        age = formats.age(check.at_ms, zone) if check else ""
        state.say(_("Status"), rows.state_span(item, check), age)
        status = f"HTTP {check.status}" if check and check.status else ""
        speed.say(_("Latency"), Span(rows.latency(check)), status)
        expiry_ms = check.certificate_ms if check else None
        until = formats.moment(expiry_ms, zone) if expiry_ms else ""
        certificate.say(_("Certificate"), rows.certificate_span(check), until)
        if isinstance(item, Endpoint):
            share, count = uptime(item.checks), len(item.checks)
            words = ngettext("of {count} check", "of {count} checks", count).format(count=count)
            figure = "—" if share is None else formats.number(share * 100, int(0 < share < 1)) + "%"
            third.say(_("Uptime"), Span(figure), words * bool(count))
            note, advice = item.note, _("Press Check to try it now.")
        else:
            third.say(_("Key fingerprint"), Span(rows.key_words(item)), PRESETS[item.dialect].name)
            note = "\n\n".join(
                filter(None, [item.note, check.answer if check else "", whereabouts])
            )
            advice = _("Test sends the key in one call that costs nothing.")
        for label, text in ((self.cause, check.cause if check else ""), (self.note, note)):
            label.setText(mask(text)[:1000])
            label.setVisible(bool(text))
        self.results.show_records(item.checks[::-1], Message(_("No results yet"), advice, "gauge"))

    def _time(self, check: Check) -> Span:
        return Span(formats.moment(check.at_ms, self._zone(), seconds=True), "soft", "small")


def _detail(check: Check) -> Span:
    return Span(check.cause or f"HTTP {check.status}", "soft", "small")
