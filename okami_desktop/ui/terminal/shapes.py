"""Box drawing and blocks, painted to fill their cells exactly. A font's would leave seams.

What each looks like is read from its Unicode name. Few fonts have the signs of a tape recorder,
which Claude Code shows, so those are painted too.
"""

import unicodedata
from functools import cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

_SIDES = {
    "LEFT": "l",
    "RIGHT": "r",
    "UP": "u",
    "DOWN": "d",
    "HORIZONTAL": "lr",
    "VERTICAL": "ud",
}
_WEIGHTS = {"LIGHT": 1, "SINGLE": 1, "HEAVY": 2, "DOUBLE": 3}
_DASHES = {"DOUBLE": 2, "TRIPLE": 3, "QUADRUPLE": 4}
_COUNTS = {"ONE": 1, "THREE": 3, "FIVE": 5, "SEVEN": 7}
_SHADES = {"░": 64, "▒": 128, "▓": 192}
_SIGNS = "⏵⏸⏹⏺"


def is_shape(char: str) -> bool:
    is_line = "\u2500" <= char <= "\u259f" and char not in "╱╲╳"
    return len(char) == 1 and (is_line or char in _SIGNS)


def paint_shape(painter: QPainter, char: str, cell: QRect, ink: QColor, ground: QColor) -> None:
    if char in _SHADES:
        painter.fillRect(cell, QColor(ink.red(), ink.green(), ink.blue(), _SHADES[char]))
    elif char in _SIGNS:
        _paint_sign(painter, char, cell, ink)
    elif char in "╭╮╯╰":
        _paint_arc(painter, char, cell, ink)
    else:
        for part, is_ink in _parts(char, cell.width(), cell.height()):
            painter.fillRect(part.translated(cell.topLeft()), ink if is_ink else ground)


@cache
def _parts(char: str, width: int, height: int) -> list[tuple[QRect, bool]]:
    name = unicodedata.name(char)
    if not name.startswith("BOX"):
        return [(_eighths(part, width, height), True) for part in _blocks(name)]
    thin, words = _thin(width), name.split()
    dashes = _DASHES[words[words.index("DASH") - 1]] if "DASH" in words else 0
    arms = _arms(name.replace("DOUBLE DASH", ""))
    parts = []
    for side, weight in arms.items():
        crossing = max(arms.get(other, 0) for other in ("ud" if side in "lr" else "lr"))
        parts.append((_arm(side, weight * thin, (crossing or 1) * thin, width, height), True))
    # A double line is a thick one with its middle taken out.
    parts += [(_arm(s, thin, thin, width, height), False) for s in arms if arms[s] == 3]
    for dash in range(1, dashes + 1):
        across = QRect(dash * width // dashes - thin, 0, thin, height)
        down = QRect(0, dash * height // dashes - 2 * thin, width, 2 * thin)
        parts.append((across if "l" in arms else down, False))
    return parts


def _thin(cell_width: int) -> int:
    return max(round(cell_width / 8), 1)


def _arms(name: str) -> dict[str, int]:
    """As in LIGHT DOWN AND RIGHT, or DOWN HEAVY AND LEFT UP LIGHT."""
    arms: dict[str, int] = {}
    weight = 1
    for words in map(str.split, name.split(" AND ")):
        weight = next((_WEIGHTS[word] for word in words if word in _WEIGHTS), weight)
        arms |= {side: weight for word in words for side in _SIDES.get(word, "")}
    return arms


def _arm(side: str, thickness: int, crossing: int, width: int, height: int) -> QRect:
    """From an edge, through the line that crosses the middle."""
    length, breadth = (width, height) if side in "lr" else (height, width)
    middle, offset = (length - crossing) // 2, (breadth - thickness) // 2
    start, size = (0, middle + crossing) if side in "lu" else (middle, length - middle)
    if side in "lr":
        return QRect(start, offset, size, thickness)
    return QRect(offset, start, thickness, size)


def _blocks(name: str) -> list[tuple[int, int, int, int]]:
    """Left, top, right and bottom, in eighths."""
    if name.startswith("QUADRANT"):
        corners = [(4 * ("RIGHT" in part), 4 * ("LOWER" in part)) for part in name.split(" AND ")]
        return [(x, y, x + 4, y + 4) for x, y in corners]
    side, amount, *_rest = name.split()
    size = _COUNTS.get(amount, 4) * (2 if "QUARTER" in name else 1)
    sides = {
        "UPPER": (0, 0, 8, size),
        "LOWER": (0, 8 - size, 8, 8),
        "LEFT": (0, 0, size, 8),
        "RIGHT": (8 - size, 0, 8, 8),
    }
    return [sides.get(side, (0, 0, 8, 8))]


def _eighths(edges: tuple[int, int, int, int], width: int, height: int) -> QRect:
    sizes = width, height, width, height
    left, top, right, bottom = (round(e * size / 8) for e, size in zip(edges, sizes, strict=True))
    return QRect(left, top, right - left, bottom - top)


def _paint_sign(painter: QPainter, char: str, cell: QRect, ink: QColor) -> None:
    side, path = cell.width() * 0.85, QPainterPath()
    box = QRectF(0, 0, side, side)
    box.moveCenter(QRectF(cell).center())
    if char == "⏵":
        path.addPolygon([box.topLeft(), QPointF(box.right(), box.center().y()), box.bottomLeft()])
    elif char == "⏺":
        path.addEllipse(box)
    else:
        bar = side * (0.35 if char == "⏸" else 0.5)
        for left in (box.left(), box.right() - bar):
            path.addRect(left, box.top(), bar, side)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(path, ink)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _paint_arc(painter: QPainter, char: str, cell: QRect, ink: QColor) -> None:
    thin, width, height = _thin(cell.width()), cell.width(), cell.height()
    x = cell.x() + (width - thin) // 2 + thin / 2
    y = cell.y() + (height - thin) // 2 + thin / 2
    goes_down, goes_right = char in "╭╮", char in "╭╰"
    path = QPainterPath(QPointF(x, cell.y() + height * goes_down))
    path.lineTo(x, y + width / 2 * (1 if goes_down else -1))
    path.quadTo(x, y, cell.x() + width * goes_right, y)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(path, QPen(ink, thin, c=Qt.PenCapStyle.FlatCap))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
