"""How tall each kind of row is, and how it looks."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cache

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter

from okami_desktop.domain.changes import Comment, DiffLine
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats, theme
from okami_desktop.ui.diff import wording
from okami_desktop.ui.diff.ink import PLAIN
from okami_desktop.ui.diff.section import Gap, Section, key
from okami_desktop.ui.diff.sheet import Note, Reason, Sheet
from okami_desktop.ui.diff.wrapping import LINE_HEIGHT, NEW_LINE, Wrapped, visible
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.text import Span, paint_line

HEADER_HEIGHT = 34
GAP_HEIGHT = 24
REASON_HEIGHT = 40
SIGN_WIDTH = 20
NOTE_MARGIN = 8
NOTE_PADDING = 12
NOTE_TITLE_HEIGHT = 30
WIDEST_NOTE = 680
LONGEST_LINE = 4000
LAYOUTS_KEPT = 400

LINE_TINT, GUTTER_TINT, WORD_TINT, SELECTED_TINT = 0.09, 0.15, 0.28, 0.11
_TONES = {"+": "success", "-": "danger"}
_NUMBER = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Drawing:
    def __init__(self) -> None:
        self.sheet = Sheet()
        self.conflicts: frozenset[str] = frozenset()
        self.width = 0
        self.editor_height = 0
        self._layouts: OrderedDict[Hashable, Wrapped] = OrderedDict()
        self._digit = theme.metrics("mono").horizontalAdvance("0")

    @property
    def gutter(self) -> int:
        return 2 * (max(self.sheet.digits, 2) * self._digit + 12) + 6

    def height(self, index: int) -> int:
        match row := self.sheet.rows[index]:
            case DiffLine():
                return self._code(self.sheet.section_at(index), row).height
            case Section():
                return HEADER_HEIGHT
            case Gap():
                return GAP_HEIGHT
            case Reason():
                return REASON_HEIGHT
        return self.note_box(row, 0).height() + 2 * NOTE_MARGIN

    def note_box(self, note: Note, top: int) -> QRect:
        if note.is_draft:
            height = self.editor_height
        else:
            quote_height = (LINE_HEIGHT + 4) * note.is_outdated
            height = NOTE_TITLE_HEIGHT + quote_height + self._prose(note.comment).height + 8
        return QRect(self._note_x, top + NOTE_MARGIN, self.note_width, height)

    @property
    def note_width(self) -> int:
        return min(self.width - self._note_x - NOTE_PADDING, WIDEST_NOTE)

    def note_buttons(self, note: Note, top: int) -> dict[str, QRect]:
        """By icon."""
        box = self.note_box(note, top)
        last = QRect(box.right() - 28, box.y() + 4, 24, 24)
        return {"pencil": last.translated(-26, 0), "trash-2": last}

    def paint(self, painter: QPainter, index: int, area: QRect, *, is_selected: bool) -> None:
        section = self.sheet.section_at(index)
        match row := self.sheet.rows[index]:
            case DiffLine():
                self._paint_code(painter, area, section, row, is_selected)
            case Section():
                self._paint_header(painter, area, row)
            case Gap():
                self._paint_gap(painter, area, row)
            case Reason():
                painter.fillRect(area, theme.color("card"))
                said = Span(wording.reason(section), "mute", "small")
                paint_line(painter, area.adjusted(34, 0, -12, 0), [said])
            case Note():
                self._paint_note(painter, area, row)

    def paint_invitation(self, painter: QPainter, area: QRect) -> None:
        """Shows that a click would begin a comment."""
        box = QRect(self.gutter + 1, area.y() + 2, 16, 16)
        painter.fillRect(box, theme.color("orange"))
        paint_icon(painter, "plus", "on_accent", box.x() + 1, box.y() + 8)

    def paint_note_buttons(self, painter: QPainter, note: Note, top: int, hovered: str) -> None:
        for name, box in self.note_buttons(note, top).items():
            if name == hovered:
                painter.fillRect(box, theme.color("line"))
            tone = "text" if name == hovered else "mute"
            paint_icon(painter, name, tone, box.x() + 5, box.y() + 12)

    def words(self, index: int) -> str:
        """For screen readers and tooltips."""
        match row := self.sheet.rows[index]:
            case DiffLine():
                return f"{row.sign}{row.new or row.old} {row.text[:LONGEST_LINE]}".strip()
            case Section():
                word = wording.mark(row, self.conflicts)[0]
                return " · ".join([row.file.path, word, *wording.details(row.file)])
            case Gap():
                return _unchanged(row)
            case Reason():
                return wording.reason(self.sheet.section_at(index))
        return row.comment.text

    @property
    def _note_x(self) -> int:
        return self.gutter + SIGN_WIDTH if self.width > 600 else NOTE_PADDING

    def _layout(self, name: Hashable, make: Callable[[], Wrapped]) -> Wrapped:
        self._layouts[name] = found = self._layouts.pop(name, None) or make()
        if len(self._layouts) > LAYOUTS_KEPT:
            self._layouts.popitem(last=False)
        return found

    def _code(self, section: Section, line: DiffLine) -> Wrapped:
        ink = section.inks.get(key(line), PLAIN)
        width = self.width - self.gutter - SIGN_WIDTH - 6
        remark = _remark(section, line)

        def make() -> Wrapped:
            text = visible(line.text[:LONGEST_LINE])
            # On its stronger tint, a changed word needs the strongest ink.
            colours = [*ink.colours, *((*mark, "text") for mark in ink.marks)]
            if remark:
                colours.append((len(text), len(text) + len(remark), "magenta"))
            return Wrapped(text + remark, "mono", width, colours)

        return self._layout((line.text, remark, ink, width), make)

    def _prose(self, comment: Comment) -> Wrapped:
        text, width = comment.text, self.note_width - 2 * NOTE_PADDING
        return self._layout(
            (text, width), lambda: Wrapped(text.replace("\n", NEW_LINE), "body", width)
        )

    def _paint_code(
        self, painter: QPainter, area: QRect, section: Section, line: DiffLine, is_selected: bool
    ) -> None:
        tone, gutter, top = _TONES.get(line.sign, ""), self.gutter, area.y()
        painter.fillRect(
            area, _tint("cyan", SELECTED_TINT) if is_selected else _tint(tone, LINE_TINT)
        )
        painter.fillRect(0, top, gutter, area.height(), _tint(tone, GUTTER_TINT))
        painter.setFont(theme.font("mono"))
        painter.setPen(theme.color("soft" if tone else "mute"))
        for number, right in ((line.old, gutter // 2 - 4), (line.new, gutter - 8)):
            if number:
                painter.drawText(QRect(0, top, right, LINE_HEIGHT), _NUMBER, str(number))
        if tone:
            painter.setPen(theme.color(tone))
            sign = QRect(gutter, top, SIGN_WIDTH - 2, LINE_HEIGHT)
            painter.drawText(sign, Qt.AlignmentFlag.AlignCenter, line.sign.replace("-", "−"))
        code, x = self._code(section, line), gutter + SIGN_WIDTH
        for mark in section.inks.get(key(line), PLAIN).marks:
            for box in code.areas(mark):
                painter.fillRect(box.translated(x, top), _tint(tone, WORD_TINT))
        code.draw(painter, x, top)

    def _paint_header(self, painter: QPainter, area: QRect, section: Section) -> None:
        file, middle = section.file, area.center().y() + 1
        painter.fillRect(area, theme.color("raised"))
        for edge in (area.top() - 1, area.bottom()):
            painter.fillRect(0, edge, area.width(), 1, _tint("edge", 0.6))
        is_folded = file.path in self.sheet.folded
        paint_icon(painter, "chevron-right" if is_folded else "chevron-down", "mute", 12, middle)
        word, icon, tone = wording.mark(section, self.conflicts)
        paint_icon(painter, icon, tone, 34, middle)
        left = [Span(visible(file.path), "text", "strong", is_path=True)]
        if icon != wording.STATUSES["modified"][1]:
            left.append(Span(word, tone, "small"))
        left.append(Span(" · ".join(wording.details(file)), "mute", "small"))
        comments = len(self.sheet.comments.get(file.path, ()))
        right = wording.counts(file.added, file.removed, comments)
        paint_line(painter, area.adjusted(56, 0, -12, 0), left, right)

    def _paint_gap(self, painter: QPainter, area: QRect, gap: Gap) -> None:
        painter.fillRect(area, _tint("violet", LINE_TINT))
        paint_icon(painter, "ellipsis", "mute", self.gutter // 2 - 7, area.center().y() + 1)
        paint_line(
            painter,
            area.adjusted(self.gutter + SIGN_WIDTH, 0, -12, 0),
            [Span(visible(gap.heading), "mute", "mono")],
            [Span(_unchanged(gap), "mute", "small")],
        )

    def _paint_note(self, painter: QPainter, area: QRect, note: Note) -> None:
        painter.fillRect(area, theme.color("page"))
        if note.is_draft:
            return
        box, comment = self.note_box(note, area.y()), note.comment
        painter.fillRect(box, theme.color("edge", 0.7))
        painter.fillRect(box.adjusted(1, 1, -1, -1), theme.color("card"))
        painter.fillRect(box.x(), box.y(), 2, box.height(), theme.fill("orange"))
        x, y = box.x() + NOTE_PADDING, box.y() + NOTE_TITLE_HEIGHT
        width = box.width() - 2 * NOTE_PADDING
        title = [Span(_("Your comment"), "soft", "small", "message-square", "orange")]
        if note.is_outdated:
            gone = _("Line {number} has changed since").format(number=comment.line)
            title.append(Span(gone, "warning", "small"))
            quote = Span(visible(comment.quote[:LONGEST_LINE].strip()), "mute", "mono")
            painter.fillRect(x, y, width, LINE_HEIGHT, theme.color("raised"))
            paint_line(painter, QRect(x + 6, y, width - 12, LINE_HEIGHT), [quote])
            y += LINE_HEIGHT + 4
        paint_line(painter, QRect(x, box.y() + 2, width - 50, NOTE_TITLE_HEIGHT - 2), title)
        self._prose(comment).draw(painter, x, y)


def _tint(tone: str, share: float) -> QColor:
    return _blend(tone, share, theme.name) if tone else theme.color("card")


@cache
def _blend(tone: str, share: float, _theme_name: str) -> QColor:
    return theme.blend(tone, "card", share)


def _unchanged(gap: Gap) -> str:
    said = ngettext("{count} unchanged line", "{count} unchanged lines", gap.lines)
    return said.format(count=formats.number(gap.lines))


def _remark(section: Section, line: DiffLine) -> str:
    """What the text of a line does not show."""
    if (more := len(line.text) - LONGEST_LINE) > 0:
        said = _("{count} more characters; copy the line to read them")
        return "… " + said.format(count=formats.number(more))
    if line.sign == " ":
        return ""
    if not line.ending and section.file.new_mode != wording.LINK_MODE:
        return "  " + _("‹no newline at the end›")
    return "  ‹CRLF›" if line.ending == "\r\n" and section.has_mixed_endings else ""
