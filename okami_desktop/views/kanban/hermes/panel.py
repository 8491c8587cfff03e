"""A Hermes card, opened."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from okami_desktop.domain.hermes_boards import CardDetail, HermesCard
from okami_desktop.domain.periods import Zone
from okami_desktop.i18n import _
from okami_desktop.ui import formats, theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.theme import Style
from okami_desktop.views.kanban.hermes.board import facts_of

MOST_CHARACTERS = 20_000  # Of one text.


class CardPanel(Surface):
    closed = Signal()
    assign_asked = Signal()
    session_asked = Signal(str)

    def __init__(self) -> None:
        self.title, self.facts = Label("", "heading", wrap=True), Label("", "small", "mute")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setAccessibleName(_("The card's details"))
        self.assign = Button(_("Assign"), lambda: self.assign_asked.emit(), icon_name="user")
        self.session = Button(_("Open its session"), self._ask, icon_name="message-square")
        close = Button("", lambda: self.closed.emit(), "ghost", icon_name="x", hint=_("Close"))
        buttons = row(self.assign, self.session, STRETCH)
        parts = row((self.title, 1), close), self.facts, buttons, (self.text, 1)
        super().__init__(column(*parts, gap=10, margins=(16, 14, 16, 16)), sides="t")
        self.setMinimumWidth(360)
        self._session_id = ""
        self._shown: tuple[HermesCard, CardDetail | None] | None = None

    def show_card(self, card: HermesCard, detail: CardDetail | None, zone: Zone) -> None:
        """Without the detail, it is still loading."""
        if self._shown == (card, detail):
            return
        bar = self.text.verticalScrollBar()
        scrolled = bar.value() if self._shown and self._shown[0].id == card.id else 0
        self._shown = card, detail
        self.title.setText(card.title)
        self.facts.setText(" · ".join(facts_of(card)))
        sessions = [run.session_id for run in detail.runs if run.session_id] if detail else []
        self._session_id = sessions[-1] if sessions else ""
        self.session.setVisible(bool(sessions))
        self.text.clear()
        cursor = QTextCursor(self.text.document())
        cursor.beginEditBlock()
        if detail:
            _write_detail(cursor, card, detail, zone)
        else:
            _write(cursor, _("Loading…"), "body", "mute")
        cursor.endEditBlock()
        bar.setValue(scrolled)

    def _ask(self) -> None:
        self.session_asked.emit(self._session_id)


def _write_detail(cursor: QTextCursor, card: HermesCard, detail: CardDetail, zone: Zone) -> None:
    _write(cursor, detail.body or _("No description."), "body", "text" if detail.body else "mute")
    texts = (
        (_("Why it waits"), card.note * (card.status != "done") or ", ".join(card.waits_for)),
        (_("Result"), detail.result),
    )
    for heading, text in texts:
        if text:
            _write(cursor, f"\n{heading}", "strong", "text")
            _write(cursor, text, "body", "soft")
    lists = (_("Comments"), detail.comments), (_("Runs"), detail.runs), (_("Events"), detail.events)
    for heading, remarks in lists:
        if remarks:
            _write(cursor, f"\n{heading}", "strong", "text")
        for number, remark in enumerate(remarks):
            if number:
                _write(cursor, "", "small", "mute")
            when = formats.moment(remark.at_ms, zone) if remark.at_ms else ""
            _write(cursor, " · ".join(filter(None, [remark.heading, when])), "small", "mute")
            if remark.text:
                _write(cursor, remark.text, "body", "soft")


def _write(cursor: QTextCursor, text: str, style: Style, tone: str) -> None:
    look = QTextCharFormat()
    look.setFont(theme.font(style))
    look.setForeground(theme.color(tone))
    if cursor.position():
        cursor.insertBlock(QTextBlockFormat())
    cursor.insertText(text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS), look)
