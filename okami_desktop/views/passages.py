"""Plain text to read and copy, in passages that each have a look."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from okami_desktop.ui import theme
from okami_desktop.ui.text import Span

MOST_CHARACTERS = 20_000  # Of one passage.


class Passages(QPlainTextEdit):
    def __init__(self, name: str, *, is_framed: bool = False) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setObjectName("" if is_framed else "bare")
        self.setAccessibleName(name)
        self.setUndoRedoEnabled(False)
        self._shown: tuple[Hashable, Sequence[Span]] = None, ()

    def show_passages(self, subject: Hashable, passages: Sequence[Span]) -> None:
        """While the subject is the same, the scroll and the selection stay."""
        if (subject, passages) == self._shown:
            return
        bar, chosen = self.verticalScrollBar(), self.textCursor()
        place = bar.value(), chosen.anchor(), chosen.position()
        scrolled, anchor, position = place if subject == self._shown[0] else (0, 0, 0)
        self._shown = subject, passages
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for passage in passages:
            _write(cursor, passage)
        cursor.endEditBlock()
        end = cursor.position()
        cursor.setPosition(min(anchor, end))
        cursor.setPosition(min(position, end), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)
        bar.setValue(scrolled)


def section(heading: str, text: str) -> list[Span]:
    """Nothing without a text."""
    return [Span(f"\n{heading}", style="strong"), Span(text, "soft")] * bool(text)


def remarks(heading: str, said: Iterable[tuple[Sequence[str], str]]) -> Iterator[Span]:
    """Each is who and when, and then its text."""
    for number, (facts, text) in enumerate(said):
        yield Span("", "mute", "small") if number else Span(f"\n{heading}", style="strong")
        if about := " · ".join(filter(None, facts)):
            yield Span(about, "mute", "small")
        if text:
            yield Span(text, "soft")


def _write(cursor: QTextCursor, passage: Span) -> None:
    look, text = QTextCharFormat(), passage.text
    look.setFont(theme.font(passage.style))
    look.setForeground(theme.color(passage.tone))
    if cursor.position():
        cursor.insertBlock(QTextBlockFormat())
    else:
        text = text.removeprefix("\n")
    cursor.insertText(text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS), look)
