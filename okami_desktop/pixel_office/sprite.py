"""A picture in the scene that may have several frames."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGraphicsPixmapItem, QGraphicsScene

SIGN_DEPTH, LABEL_DEPTH, BUBBLE_DEPTH = 1e6, 0.9e6, 2e6
FRAME_MS = 400


class Sprite(QGraphicsPixmapItem):
    def __init__(self) -> None:
        super().__init__()
        self.setShapeMode(
            QGraphicsPixmapItem.ShapeMode.BoundingRectShape
        )  # A mask is slow to make.
        self.frames: Sequence[QPixmap] = ()
        self.frame_ms, self.phase_ms, self._shown = FRAME_MS, 0, 0

    def set_frames(self, frames: Sequence[QPixmap], frame_ms: int = FRAME_MS) -> None:
        if frames is not self.frames:
            self.frames, self.frame_ms, self._shown = frames, frame_ms, 0
            self.setPixmap(frames[0] if frames else QPixmap())

    def animate(self, now_ms: int) -> None:
        index = (now_ms + self.phase_ms) // self.frame_ms % len(self.frames)
        if index != self._shown:
            self._shown = index
            self.setPixmap(self.frames[index])


class Stage(QGraphicsScene):
    """Keeps the sprites, and knows which of them move."""

    def __init__(self) -> None:
        super().__init__()
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.lively: set[Sprite] = set()
        self.zoom, self.pixel_ratio = 1.0, 1.0
        self._sprites: set[Sprite] = set()
        self._mode = Qt.TransformationMode.FastTransformation

    def add(self, x: float = 0, y: float = 0, depth: float = 0, *, is_text: bool = False) -> Sprite:
        """Text keeps its size at any zoom."""
        sprite = Sprite()
        sprite.setPos(x, y)
        sprite.setZValue(depth)
        if is_text:
            sprite.setFlag(QGraphicsPixmapItem.GraphicsItemFlag.ItemIgnoresTransformations)
        else:
            sprite.setTransformationMode(self._mode)
            self._sprites.add(sprite)
        self.addItem(sprite)
        return sprite

    def remove(self, sprite: Sprite) -> None:
        self.lively.discard(sprite)
        self._sprites.discard(sprite)
        self.removeItem(sprite)

    def play(
        self, sprite: Sprite, frames: Sequence[QPixmap], is_lively: bool, frame_ms: int = FRAME_MS
    ) -> None:
        sprite.set_frames(frames, frame_ms)
        if is_lively and len(frames) > 1:
            self.lively.add(sprite)
        else:
            self.lively.discard(sprite)

    def set_zoom(self, zoom: float, pixel_ratio: float) -> None:
        """Only an office that has to be shown smaller than its own pixels is smoothed."""
        self.zoom, self.pixel_ratio = zoom, pixel_ratio
        modes = Qt.TransformationMode
        mode = modes.SmoothTransformation if zoom * pixel_ratio < 0.99 else modes.FastTransformation
        if mode is not self._mode:
            self._mode = mode
            for sprite in self._sprites:
                sprite.setTransformationMode(mode)
