"""A picture in the scene that may have several frames."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGraphicsPixmapItem, QGraphicsScene

SIGN_DEPTH, BUBBLE_DEPTH = 1e6, 2e6
FRAME_MS = 400
NEAR = 2  # The zoom from which there is room for details.


class Sprite:
    """An item of the scene, and the frames that it goes through."""

    def __init__(self, item: QGraphicsPixmapItem) -> None:
        self.item = item
        item.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)  # A mask is slow.
        self.frames: Sequence[QPixmap] = ()
        self.frame_ms, self.phase_ms, self._shown = FRAME_MS, 0, 0

    def set_frames(self, frames: Sequence[QPixmap], frame_ms: int = FRAME_MS) -> None:
        if frames is not self.frames:
            self.frames, self.frame_ms, self._shown = frames, frame_ms, 0
            self.item.setPixmap(frames[0] if frames else QPixmap())

    def animate(self, now_ms: int) -> None:
        index = (now_ms + self.phase_ms) // self.frame_ms % len(self.frames)
        if index != self._shown:
            self._shown = index
            self.item.setPixmap(self.frames[index])


class Stage(QGraphicsScene):
    """Keeps the sprites, and knows which of them move."""

    def __init__(self) -> None:
        super().__init__()
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.lively: set[Sprite] = set()
        self.zoom, self.pixel_ratio = 1.0, 1.0
        self.is_distant = False  # The office is shown smaller than its own pixels.
        self._sprites: set[Sprite] = set()

    def add(self, x: float = 0, y: float = 0, depth: float = 0, *, is_text: bool = False) -> Sprite:
        """Text keeps its size at any zoom."""
        sprite = Sprite(self.addPixmap(QPixmap()))
        sprite.item.setPos(x, y)
        sprite.item.setZValue(depth)
        if is_text:
            sprite.item.setFlag(QGraphicsPixmapItem.GraphicsItemFlag.ItemIgnoresTransformations)
        else:
            sprite.item.setTransformationMode(self._mode)
            self._sprites.add(sprite)
        return sprite

    def remove(self, sprite: Sprite) -> None:
        self.lively.discard(sprite)
        self._sprites.discard(sprite)
        self.removeItem(sprite.item)

    def play(
        self, sprite: Sprite, frames: Sequence[QPixmap], is_lively: bool, frame_ms: int = FRAME_MS
    ) -> None:
        sprite.set_frames(frames, frame_ms)
        if is_lively and len(frames) > 1:
            self.lively.add(sprite)
        else:
            self.lively.discard(sprite)

    def set_zoom(self, zoom: float, pixel_ratio: float) -> None:
        self.zoom, self.pixel_ratio = zoom, pixel_ratio
        if self.is_distant != (zoom * pixel_ratio < 0.99):
            self.is_distant = not self.is_distant
            for sprite in self._sprites:
                sprite.item.setTransformationMode(self._mode)

    @property
    def _mode(self) -> Qt.TransformationMode:
        modes = Qt.TransformationMode
        return modes.SmoothTransformation if self.is_distant else modes.FastTransformation
