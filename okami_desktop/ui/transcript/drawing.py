"""Lays out and paints one block of a transcript."""

import re

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QPainter,
    QPalette,
    QTextCursor,
    QTextDocument,
    QTextOption,
)

from okami_desktop.domain.conversation import Action, Notice, Role, Step
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.search import Term, find_marks
from okami_desktop.i18n import _
from okami_desktop.ui import formats, theme
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.text import Span, paint_line
from okami_desktop.ui.transcript.blocks import Block, Kind
from okami_desktop.ui.transcript.markup import style_sheet, to_html
from okami_desktop.ui.vocabulary import agent_span, step_spans

INDENT = 22
FOLDS = (Kind.FOLD, Kind.SUBAGENT, Kind.NOTICE)
_LINE_HEIGHTS = {
    Kind.SPEAKER: 42,
    Kind.FOLD: 26,
    Kind.SUBAGENT: 30,
    Kind.NOTICE: 30,
    Kind.OMITTED: 26,
}
# Left and right of the text, above its first piece, and below its last.
_PADDING = {
    Kind.PROMPT: (14, 10, 10),
    Kind.ANSWER: (0, 5, 6),
    Kind.THOUGHT: (INDENT, 4, 8),
    Kind.CODE: (INDENT + 10, 8, 12),
    Kind.ASKED: (0, 10, 0),
}


class Drawing:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.document = _document(block) if block.text and block.kind in _PADDING else None
        side, above, below = _PADDING.get(block.kind, (0, 0, 0))
        self._left = INDENT * block.depth + side
        self._right = min(side, 14)
        self._above = above if block.is_first else 0
        self._below = below if block.is_last else 8 * (block.language is None)
        self._marked: tuple[list[Term], list[tuple[int, int]]] = [], []

    def height(self, width: int) -> int:
        if self.document is None:
            return _LINE_HEIGHTS[self.block.kind]
        if self.document.textWidth() != (text_width := max(width - self._left - self._right, 80)):
            self.document.setTextWidth(text_width)
        return round(self.document.size().height()) + self._above + self._below

    def in_document(self, point: QPointF) -> QPointF:
        return point - QPointF(self._left, self._above)

    def cursor(self, start: int, end: int | None) -> QTextCursor:
        """From one position to another, or to the end."""
        assert self.document
        cursor, last = QTextCursor(self.document), self.document.characterCount() - 1
        cursor.setPosition(min(start, last))
        cursor.setPosition(last if end is None else min(end, last), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def paint(
        self,
        painter: QPainter,
        area: QRect,
        zone: Zone,
        terms: list[Term],
        selection: tuple[int, int | None] | None,
    ) -> None:
        block = self.block
        for level in range(block.depth):
            painter.fillRect(
                area.x() + INDENT * level + 6, area.y(), 1, area.height(), theme.color("edge")
            )
        inner = area.adjusted(INDENT * block.depth, 0, 0, 0)
        if self.document is None:
            _paint_line_block(painter, inner, block, zone, terms)
            return
        if block.kind is Kind.PROMPT:
            painter.fillRect(inner, theme.color("raised"))
            painter.fillRect(inner.x(), inner.y(), 2, inner.height(), theme.color("soft"))
        elif block.kind is Kind.CODE:
            frame = inner.adjusted(INDENT, 0, 0, -4 * block.is_last)
            painter.fillRect(frame, theme.color("line"))
            painter.fillRect(
                frame.adjusted(1, block.is_first, -1, -block.is_last), theme.color("card")
            )
        context = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        palette.setColor(
            QPalette.ColorRole.Text,
            theme.color("soft" if block.kind in (Kind.THOUGHT, Kind.CODE) else "text"),
        )
        spans = [(*mark, theme.fill("warning", 0.32)) for mark in self._marks(terms)]
        selected = [(*selection, theme.fill("cyan", 0.3))] if selection else []
        context.palette = palette
        context.selections = [self._tint(*each) for each in (*spans, *selected)]
        painter.save()
        painter.translate(area.x() + self._left, area.y() + self._above)
        painter.setClipRect(QRectF(0, 0, self.document.textWidth() + 2, area.height()))
        self.document.documentLayout().draw(painter, context)
        painter.restore()

    def _tint(
        self, start: int, end: int | None, color: QColor
    ) -> QAbstractTextDocumentLayout.Selection:
        tint = QAbstractTextDocumentLayout.Selection()
        tint.cursor = self.cursor(start, end)
        tint.format.setBackground(color)
        return tint

    def _marks(self, terms: list[Term]) -> list[tuple[int, int]]:
        if self.document and terms is not self._marked[0]:
            text = self.document.toRawText()
            # Qt counts UTF-16 units.
            units = [
                [len(text[:i].encode("utf-16-le")) // 2 for i in mark]
                for mark in find_marks(text, terms)
            ]
            self._marked = terms, [(start, end) for start, end in units]
        return self._marked[1]


def _document(block: Block) -> QTextDocument:
    document = QTextDocument()
    document.setUndoRedoEnabled(False)
    document.setDocumentMargin(0)
    document.setIndentWidth(20)
    document.setDefaultFont(theme.font("prose"))
    document.setDefaultStyleSheet(style_sheet())
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    document.setDefaultTextOption(option)
    document.setHtml(to_html(block.text, block.language, theme.name))
    return document


def _paint_line_block(
    painter: QPainter, area: QRect, block: Block, zone: Zone, terms: list[Term]
) -> None:
    step, session = block.step, block.session
    left: list[Span]
    right: list[Span] = []
    if step is None:
        left = [
            Span(_("Subagent"), "soft", "strong", "bot", "violet"),
            Span(session.name, "soft", "small"),
        ]
        right = [Span(formats.cost(session.usage), "mute", "mono")]
    elif block.kind is Kind.SPEAKER:
        is_user = step.entry.role is Role.PROMPT
        asker = _("You") if session.parent_row is None else _("Task")
        when = formats.moment(step.entry.at_ms, zone) if step.entry.at_ms else _("Not sent")
        who = (
            _sender(step.entry.text) or Span(asker, "text", "strong")
            if is_user
            else agent_span(session.agent, "text", "strong")
        )
        left, area = (
            [who, Span(when, "mute", "small")],
            area.adjusted(0, 14, 0, 0),
        )
    elif block.kind is Kind.OMITTED:
        words = _("The rest of this output was in a file that is gone.")
        if block.text:
            words = _("The rest of this output is out of reach. {cause}").format(cause=block.text)
        left, area = [Span(words, "mute", "small", "info")], area.adjusted(INDENT, 0, 0, 0)
    else:
        left, right = step_spans(step, session.project), _outcome(step)
        left[1] = left[1]._replace(marks=find_marks(left[1].text, terms))
        if step.entry.role is Role.NOTICE and step.entry.name == Notice.ERROR:
            left = [
                Span(left[0].text, "danger", "small", "circle-alert"),
                left[1]._replace(tone="danger"),
            ]
    if can_fold(block):
        arrow = "chevron-down" if block.is_open else "chevron-right"
        paint_icon(painter, arrow, "mute", area.x(), area.y() + area.height() // 2, 13)
    paint_line(painter, area.adjusted(INDENT * (block.kind in FOLDS), 0, -6, 0), left, right)


def can_fold(block: Block) -> bool:
    return block.kind in FOLDS and (
        block.kind is not Kind.NOTICE or bool(block.step and block.step.entry.text)
    )


def _outcome(step: Step) -> list[Span]:
    if step.failed:
        return [Span(_("failed"), "danger", "small", "circle-alert")]
    if step.entry.action is not Action.EDIT:
        return []
    text = "\n" + step.entry.text
    counts = (("+", "+", "success"), ("-", "−", "danger"))
    return [
        Span(f"{sign}{n}", tone, "mono")
        for mark, sign, tone in counts
        if (n := text.count("\n" + mark))
    ]


def _sender(prompt: str) -> Span | None:
    """Of a prompt that Okami sent for another agent, or for an event."""
    if re.match(r"\[(?:Event from |\d+ events\])", prompt):
        return Span(_("Event"), "soft", "strong", "clock", "cyan")
    found = re.match(r"\[(?:Message|Result|Task|News) from ([\w-]+)\]", prompt)
    return Span(found[1], "soft", "strong", "network", "violet") if found else None
