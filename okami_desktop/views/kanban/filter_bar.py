"""Narrows the board down."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from okami_desktop.domain.tasks import Priority
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.agents import agent_name
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, QuietSelect, SearchField
from okami_desktop.ui.layout import Surface, row
from okami_desktop.ui.task_words import priority_label
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.views.kanban.arrangement import Arrangement, Sieve

COUNTED_FROM, ALL_OFFERED_FROM = 860, 620
FILTER_HEIGHT = 41


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, place: QWidget) -> None:
        super().__init__(place)
        place.setLayout(row(self))
        self.search = SearchField(_("Filter cards"))
        self.search.setMinimumWidth(90)
        self.search.setMaximumWidth(240)
        self.agent = QuietSelect[str | None](_("Agent"), self._report)
        self.owner = QuietSelect[str | None](_("Owner"), self._report)
        self.priority = QuietSelect[Priority | None](_("Priority"), self._report)
        priorities = [(each, priority_label(each)) for each in reversed(Priority)]
        self.priority.set_options([(None, _("Priority: any")), *priorities])
        self._offer([], [])
        self.archived = QCheckBox(_("Archived"))
        self.archived.setAccessibleName(_("Show archived cards"))
        self.archived.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.count = TextLine()
        self._clear = Button(_("Clear"), self.clear, "ghost", icon_name="x", hint=_("Show all"))
        self.selects = row(self.agent, self.owner, self.priority, gap=0)
        items = (
            (self.search, 4),
            self.selects,
            self.archived,
            (Surface(row(self.count)), 1),
            self._clear,
        )
        self.setLayout(row(*items, margins=(20, 0, 20, 11)))
        self._clear.hide()
        self.search.textChanged.connect(self._report)
        self.archived.clicked.connect(self._report)

    def sieve(self, board: str) -> Sieve:
        words, archived = tuple(self.search.text().casefold().split()), self.archived.isChecked()
        return Sieve(
            board, words, self.agent.value, self.owner.value, self.priority.value, archived
        )

    def clear(self) -> None:
        for select in (self.agent, self.owner, self.priority):
            select.setCurrentIndex(0)
        self.search.clear()
        self.changed.emit()

    def describe(self, arrangement: Arrangement) -> None:
        sieve, total, shown = arrangement.sieve, arrangement.total, arrangement.shown
        # A choice stays on offer after its last card is gone, or the filter would change by itself.
        self._offer(
            list(filter(None, dict.fromkeys([*arrangement.agents, sieve.agent]))),
            list(filter(None, dict.fromkeys([*arrangement.owners, sieve.owner]))),
        )
        is_narrowed = sieve != Sieve(sieve.board, shows_archived=sieve.shows_archived)
        words = ngettext("{count} card", "{count} cards", total)
        if is_narrowed:
            words = ngettext("{shown} of {count} card", "{shown} of {count} cards", total)
        words = words.format(shown=formats.number(shown), count=formats.number(total))
        self.count.show_spans([], [Span(words, "soft" if is_narrowed else "mute", "small")])
        self._clear.setVisible(is_narrowed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.count.setVisible(self.width() >= COUNTED_FROM)
        for select in (self.agent, self.owner, self.priority):  # One in use is never hidden.
            select.setVisible(self.width() >= ALL_OFFERED_FROM or select.currentIndex() > 0)

    def _offer(self, agents: list[str], owners: list[str]) -> None:
        self.agent.set_options([(None, _("Agent: any")), *((a, agent_name(a)) for a in agents)])
        named = [(each, each) for each in owners]
        self.owner.set_options([(None, _("Owner: any")), ("", _("No owner")), *named])

    def _report(self, _value: object) -> None:
        self.changed.emit()
