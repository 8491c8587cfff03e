"""A Hermes card, opened."""

from PySide6.QtCore import Signal

from okami_desktop.domain.hermes_boards import CardDetail, HermesCard
from okami_desktop.domain.periods import Zone
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label, Span
from okami_desktop.views.kanban.hermes.board import facts_of
from okami_desktop.views.passages import Passages, remarks, section


class CardPanel(Surface):
    closed = Signal()
    assign_asked = Signal()
    session_asked = Signal(str)

    def __init__(self) -> None:
        self.title, self.facts = Label("", "heading", wrap=True), Label("", "small", "mute")
        self.text = Passages(_("The card's details"), is_framed=True)
        self.assign = Button(_("Assign"), lambda: self.assign_asked.emit(), icon_name="user")
        self.session = Button(_("Open its session"), self._ask, icon_name="message-square")
        close = Button("", lambda: self.closed.emit(), "ghost", icon_name="x", hint=_("Close"))
        buttons = row(self.assign, self.session, STRETCH)
        parts = row((self.title, 1), close), self.facts, buttons, (self.text, 1)
        super().__init__(column(*parts, gap=10, margins=(16, 14, 16, 16)), sides="t")
        self.setMinimumWidth(360)
        self._session_id = ""

    def show_card(self, card: HermesCard, detail: CardDetail | None, zone: Zone) -> None:
        """Without the detail, it is still loading."""
        self.title.setText(card.title)
        self.facts.setText(" · ".join(facts_of(card)))
        sessions = [run.session_id for run in detail.runs if run.session_id] if detail else []
        self._session_id = sessions[-1] if sessions else ""
        self.session.setVisible(bool(sessions))
        passages = _passages(card, detail, zone) if detail else [Span(_("Loading…"), "mute")]
        self.text.show_passages(card.id, passages)

    def _ask(self) -> None:
        self.session_asked.emit(self._session_id)


def _passages(card: HermesCard, detail: CardDetail, zone: Zone) -> list[Span]:
    reason = card.note * (card.status != "done") or ", ".join(card.waits_for)
    passages = [
        Span(detail.body or _("No description."), "text" if detail.body else "mute"),
        *section(_("Why it waits"), reason),
        *section(_("Result"), detail.result),
    ]
    lists = (_("Comments"), detail.comments), (_("Runs"), detail.runs), (_("Events"), detail.events)
    for heading, said in lists:
        passages += remarks(
            heading,
            (([e.heading, formats.moment(e.at_ms, zone) if e.at_ms else ""], e.text) for e in said),
        )
    return passages
