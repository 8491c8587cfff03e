"""Line icons, tinted with a theme colour."""

from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from okami_desktop.assets import asset_path
from okami_desktop.ui import theme


@cache
def _renderer(name: str, color: str) -> QSvgRenderer:
    path = asset_path("logo.svg") if name == "logo" else asset_path("icons", f"{name}.svg")
    with open(path, "rb") as file:
        return QSvgRenderer(file.read().replace(b"currentColor", color.encode()))


@cache
def _pixmap(name: str, color: str, size: int, scale: float) -> QPixmap:
    pixmap = QPixmap(round(size * scale), round(size * scale))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _renderer(name, color).render(painter, QRectF(pixmap.rect()))
    pixmap.setDevicePixelRatio(scale)
    return pixmap


def pixmap(name: str, tone: str, size: int, scale: float) -> QPixmap:
    return _pixmap(name, theme.hex_color(tone), size, scale)


def icon(name: str, tone: str = "soft", size: int = 14) -> QIcon:
    made = QIcon()
    for scale in (1.0, 2.0):
        made.addPixmap(pixmap(name, tone, size, scale))
        made.addPixmap(pixmap(name, "mute", size, scale), QIcon.Mode.Disabled)
    return made


def swatch(tone: str) -> QIcon:
    picture = QPixmap(28, 28)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.fillRect(6, 6, 16, 16, theme.fill(tone))
    return QIcon(picture)


def paint_icon(
    painter: QPainter, name: str, tone: str, x: int, middle: int, size: int = 14
) -> None:
    scale = painter.device().devicePixelRatioF()
    painter.drawPixmap(x, middle - size // 2, pixmap(name, tone, size, scale))
