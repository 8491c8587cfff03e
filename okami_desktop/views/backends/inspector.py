"""The frame of a page that shows one thing of a backend's."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.backends import BackendState
from okami_desktop.domain.contract_contents import moment_ms
from okami_desktop.domain.contract_hermes import Moment
from okami_desktop.domain.periods import Zone
from okami_desktop.ui import formats
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.views.backends.words import line, read_only_span, source_span

MARGINS = 18, 14, 16, 16  # A text adds 4 of its own on the left.


class Head(Surface):
    """Its title, whose it is, and a line of facts."""

    def __init__(self, *actions: QWidget) -> None:
        self.title, self.facts = TextLine(height=30), TextLine()
        box = column(
            row((self.title, 1), *actions, gap=6), self.facts, gap=4, margins=(22, 14, 16, 10)
        )
        super().__init__(box, sides="b")

    def say(self, title: str, source: BackendState, facts: Sequence[Span]) -> None:
        self.title.show_spans([Span(line(title), style="heading")])
        self.title.setToolTip(tooltip(title))
        self.facts.show_spans([source_span(source), *facts], [read_only_span()])


def when(moment: Moment, zone: Zone) -> str:
    """What is no date stays as it came."""
    if at_ms := moment_ms(moment):
        return formats.moment(at_ms, zone)
    return line(moment) if isinstance(moment, str) else ""


def listed(*facts: tuple[str, str]) -> list[Span]:
    """Those that are known, one a line."""
    text = "\n".join(f"{name}: {line(value)}" for name, value in facts if value)
    return [Span(text, "soft")] * bool(text)
