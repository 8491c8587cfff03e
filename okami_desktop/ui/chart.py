"""What a bar chart shows, and the parts that the small and the large chart share."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from okami_desktop.ui.text import SWATCH, Span


class Series(NamedTuple):
    name: str
    tone: str
    values: Sequence[float]


class Bars(NamedTuple):
    labels: Sequence[str]  # On the axis.
    titles: Sequence[str]  # On hover.
    series: Sequence[Series]
    format_value: Callable[[float], str]
    format_tick: Callable[[float], str]

    def legend(self) -> list[Span]:
        return [Span(each.name, "soft", "small", SWATCH, each.tone) for each in self.series]

    def axis_width(self, ticks: Sequence[float]) -> int:
        return 22 + max(Span(self.format_tick(tick), style="small").width() for tick in ticks)

    def values_at(self, index: int) -> list[Span]:
        """The legend, with each series' value in the bar under the pointer."""
        return [
            span._replace(text=f"{span.text} {self.format_value(each.values[index])}")
            for span, each in zip(self.legend(), self.series, strict=True)
        ]


def value_ticks(largest: float, most: int) -> list[float]:
    """Round values from zero to at least the largest."""
    rough = (largest or 1) / most
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * index for index in range(math.ceil((largest or 1) / step) + 1)]


def label_stride(count: int, width: float, label_width: int) -> int:
    """Label every so many bars, so that labels do not touch."""
    return max(math.ceil(count * label_width / max(width, 1)), 1)
