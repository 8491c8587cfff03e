"""The scrolling transcript, with selection, links, folds and the keyboard."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRect, Qt, QUrl, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDesktopServices,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QMenu

from okami_desktop.domain.periods import Zone
from okami_desktop.domain.search import Term
from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.ui.text import tooltip
from okami_desktop.ui.transcript.blocks import Key
from okami_desktop.ui.transcript.drawing import Drawing, can_fold
from okami_desktop.ui.transcript.scroller import DRAWINGS_KEPT, STEP, Scroller

OPENED_SCHEMES = ("http", "https", "mailto")

Spot = tuple[Key, int]  # A block, and a position in its text.


class Canvas(Scroller):
    toggled = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.zone: Zone = None
        self.terms: list[Term] = []
        self.message: Message | None = None
        self._selection: tuple[Spot, Spot] | None = None
        self._hovered: Key = ()
        self._focused: Key = ()
        self.setAccessibleName(_("Conversation"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)

    def selected_text(self) -> str:
        blocks = self.sheet.blocks
        selected = self._selected(range(len(blocks)))
        # Laying out a very long selection would stall; its middle is copied as it was written.
        as_written = len(selected) > DRAWINGS_KEPT
        return "\n".join(
            blocks[index].text
            if as_written and part == (0, None)
            else self.drawing(index).cursor(*part).selection().toPlainText()
            for index, part in selected.items()
            if blocks[index].text
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if not self.sheet.blocks:
                paint_message(painter, self.viewport().rect(), self.message)
                return
            shown = list(self.visible())
            selected = self._selected(range(shown[0][0], shown[-1][0] + 1))
            for index, drawing, area in shown:
                has_focus = self.hasFocus() and drawing.block.key == self._focused
                if has_focus or drawing.block.key == self._hovered:
                    painter.fillRect(area.adjusted(-6, 0, 0, 0), theme.color("raised", 0.7))
                if has_focus:
                    painter.fillRect(area.x() - 8, area.y(), 2, area.height(), theme.fill("cyan"))
                drawing.paint(painter, area, self.zone, self.terms, selected.get(index))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (spot := self._spot(event.position())):
            self._selection, self._focused = (spot, spot), ()
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.buttons() & Qt.MouseButton.LeftButton and self._selection:
            self.scroll_by(round(min(point.y(), 0) + max(point.y() - self.viewport().height(), 0)))
            self._selection = self._selection[0], self._spot(point) or self._selection[1]
            return
        found, link = self._at(point), self._link(point)
        is_fold = found is not None and can_fold(found[0].block)
        self._hover(found[0].block.key if found and is_fold else ())
        shape = Qt.CursorShape.PointingHandCursor if is_fold or link else Qt.CursorShape.IBeamCursor
        self.viewport().setCursor(shape)
        self.viewport().setToolTip(tooltip(link))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        found, was_dragged = (
            self._at(event.position()),
            self._selection and len(set(self._selection)) > 1,
        )
        if event.button() is not Qt.MouseButton.LeftButton or was_dragged or not found:
            return
        if can_fold(found[0].block):
            self._toggle(found[0].block.key)
        elif link := self._link(event.position()):
            QDesktopServices.openUrl(QUrl(link))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        found, spot = self._at(event.position()), self._spot(event.position())
        if found and spot and found[0].document:
            word = found[0].cursor(spot[1], spot[1])
            word.select(QTextCursor.SelectionType.WordUnderCursor)
            self._selection = (spot[0], word.selectionStart()), (spot[0], word.selectionEnd())
            self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        found = self._at(QPointF(event.pos()))
        step = found[0].block.step if found else None
        whole = step.entry.text or step.entry.target if step else ""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, text in (
            (_("Copy selection"), self.selected_text()),
            (_("Copy message"), whole),
        ):
            action = menu.addAction(title, partial(_copy, text))
            action.setEnabled(bool(text))
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, page = Qt.Key(event.key()), self.viewport().height() - STEP
        steps = {
            Qt.Key.Key_Up: -STEP,
            Qt.Key.Key_Down: STEP,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
        }
        if event.matches(QKeySequence.StandardKey.Copy):
            _copy(self.selected_text())
        elif not self.sheet.blocks:
            event.ignore()
        elif key in steps:
            self.scroll_by(steps[key])
        elif key is Qt.Key.Key_Home:
            self.reveal(0)
        elif key is Qt.Key.Key_End:
            self.scroll_to_end()
        elif key in (Qt.Key.Key_Right, Qt.Key.Key_Left):
            self._focus_fold(1 if key is Qt.Key.Key_Right else -1)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self._focused:
            self._toggle(self._focused)
        else:
            event.ignore()

    def _toggle(self, key: Key) -> None:
        self.follows = False  # What opens should not push its own line away.
        self.toggled.emit(key)

    def _focus_fold(self, direction: int) -> None:
        shown = [index for index, _drawing, _area in self.visible()]
        index = self.sheet.index_of.get(self._focused, -1)
        index = index + direction if index in shown else shown[0 if direction > 0 else -1]
        while 0 <= index < len(self.sheet.blocks) and not can_fold(self.sheet.blocks[index]):
            index += direction
        if 0 <= index < len(self.sheet.blocks):
            self._focused = self.sheet.blocks[index].key
            if index not in shown[1:-1]:
                self.reveal(index)
            self.viewport().update()

    def _hover(self, key: Key) -> None:
        if key != self._hovered:
            self._hovered = key
            self.viewport().update()

    def _at(self, point: QPointF) -> tuple[Drawing, QRect] | None:
        return next(
            ((d, area) for _i, d, area in self.visible() if point.y() <= area.bottom()), None
        )

    def _spot(self, point: QPointF) -> Spot | None:
        if (found := self._at(point)) is None:
            return None
        drawing, area = found
        if drawing.document is None:
            return drawing.block.key, 0
        inside = drawing.in_document(point - QPointF(area.topLeft()))
        position = drawing.document.documentLayout().hitTest(inside, Qt.HitTestAccuracy.FuzzyHit)
        return drawing.block.key, max(position, 0)

    def _link(self, point: QPointF) -> str:
        found = self._at(point)
        if found is None or found[0].document is None:
            return ""
        inside = found[0].in_document(point - QPointF(found[1].topLeft()))
        link = found[0].document.documentLayout().anchorAt(inside)
        return link if QUrl(link).scheme().lower() in OPENED_SCHEMES else ""

    def _selected(self, among: range) -> dict[int, tuple[int, int | None]]:
        """The selected part of each block; None is its end."""
        index_of = self.sheet.index_of
        spots = sorted((index_of[key], at) for key, at in self._selection or () if key in index_of)
        if len(set(spots)) < 2:
            return {}
        (first, start), (last, end) = spots
        return {
            index: (start if index == first else 0, end if index == last else None)
            for index in range(max(first, among.start), min(last + 1, among.stop))
        }


def _copy(text: str) -> None:
    if text:
        QGuiApplication.clipboard().setText(text)
