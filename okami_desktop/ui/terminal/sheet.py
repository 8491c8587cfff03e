"""The rows of a screen by number, from the start of the scrollback, and selections among them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from okami_desktop.domain.terminals import Screen, without_styles
from okami_desktop.ui.terminal.cells import PLAIN, SECOND_HALF, Row, parse_row

WORD_BREAKS = frozenset(" \t\"'`()[]{}<>|│,;")


class Place(NamedTuple):
    """Between two cells."""

    row: int
    column: int


Selection = tuple[Place, Place]


class Sheet:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self._rows = [row for page in screen.pages for row in page]
        self.first, self.end = screen.above, screen.above + len(self._rows)
        self.screen_top = self.end - sum(map(len, screen.pages[-1:]))
        self.cursor = Place(self.screen_top + screen.cursor[1], screen.cursor[0])

    def resting_top(self, height: int) -> int:
        """Of a screen that is too tall, the part that is in use shows."""
        end = self.end
        while end > max(self.screen_top + height, self.cursor.row + 1) and self._is_blank(end - 1):
            end -= 1
        return max(self.screen_top, end - height)

    def rows(self, top: int, end: int) -> Iterator[tuple[int, Row]]:
        """From the start of the page that holds the top, since styles run on from there."""
        number = self.first
        for page in self.screen.pages:
            if number + len(page) > top:
                style = PLAIN
                for offset, text in enumerate(page[: max(end - number, 0)]):
                    yield number + offset, (row := parse_row(text, style, self.screen.joins_emoji))
                    style = row.next_style
            number += len(page)

    def word_at(self, place: Place) -> Selection:
        """It goes on where a line is wrapped, as a long path or address does."""

        def edge(row: int, column: int, step: int) -> Place:
            while True:
                chars = self._chars(row)
                while 0 <= (at := column + min(step, 0)) < len(chars):
                    if chars[at] in WORD_BREAKS:
                        return Place(row, column)
                    column += step
                if row + min(step, 0) not in self._wrapped:
                    return Place(row, column)
                row += step
                column = 0 if step > 0 else len(self._chars(row))

        return edge(*place, -1), edge(*place, 1)

    def line_at(self, place: Place) -> Selection:
        first = last = place.row
        while first - 1 in self._wrapped:
            first -= 1
        while last in self._wrapped:
            last += 1
        return Place(first, 0), Place(last, self.screen.columns)

    def text(self, start: Place, end: Place) -> str:
        pieces = []
        for row in range(max(start.row, self.first), min(end.row + 1, self.end)):
            text = without_styles(self._rows[row - self.first])
            if row in (start.row, end.row):
                chars = self._chars(row)
                left = start.column if row == start.row else 0
                left -= chars[left : left + 1] == (SECOND_HALF,)
                before = len("".join(chars[:left]))
                text = "".join(chars[left : end.column if row == end.row else None])
            else:
                before = 0
            if row == end.row:
                pieces.append(text.rstrip())
            elif row in self._wrapped:
                pieces.append(text[: self._wrapped[row] - before])
            else:
                pieces.append(text.rstrip() + "\n")
        return "".join(pieces)

    def _chars(self, row: int) -> tuple[str, ...]:
        text = self._rows[row - self.first] if self.first <= row < self.end else ""
        return parse_row(text, PLAIN, self.screen.joins_emoji).chars

    def _is_blank(self, row: int) -> bool:
        return not without_styles(self._rows[row - self.first]).strip()

    @cached_property
    def _wrapped(self) -> dict[int, int]:
        """The length of each row that goes on in the next. The joined text gives them away."""
        wrapped, lines = {}, iter(self.screen.text.split("\n"))
        rest = next(lines)
        for number, row in enumerate(map(without_styles, self._rows), self.first):
            if len(rest) > len(written := row.rstrip()) and rest.startswith(written):
                # A wide character that did not fit leaves the last cell empty.
                wrapped[number] = len(next(filter(rest.startswith, (row, row[:-1], written))))
                rest = rest[wrapped[number] :]
            else:
                rest = next(lines, "")
        return wrapped
