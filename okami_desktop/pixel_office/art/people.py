"""Stacks the layers of a person, in the colours of their look."""

from PySide6.QtGui import QImage, QPainter, QPixmap, QTransform

from okami_desktop.pixel_office.art.looks import Look
from okami_desktop.pixel_office.art.model import Facing, Pose, Stance
from okami_desktop.pixel_office.art.sources import grids, size_of, table
from okami_desktop.pixel_office.art.sprites import blank, draw, frame_count, swapped

SIZE = 24, 32
FEET = 12, 30
FRAME_MS = {Pose(pose): int(ms) for pose, ms, *_frames in table("poses")}

_STEPS = {Pose(pose): frames for pose, _ms, *frames in table("poses")}
_VIEWS = ("front", "back", "side")
_VIEW_OF = {Facing.DOWN: 0, Facing.UP: 1, Facing.RIGHT: 2, Facing.LEFT: 2}
_SEATED_LEGS = 3
_SITTING_DROP = 2
# A small person is a grown one without a few rows of forehead, chest and leg, and two columns.
_SMALL_LACKS_ROWS = (7, 10, 21, 25, 26)
_SMALL_LACKS_COLUMNS = ((10, 13), (10, 13), (8, 12))


def head_top(look: Look, stance: Stance) -> int:
    """How far above the feet a sign can start."""
    standing = FEET[1] - 2 - len(_SMALL_LACKS_ROWS) * look.small
    return standing - _SITTING_DROP * (stance is not Stance.STANDING)


def person_frames(
    look: Look, pose: Pose, facing: Facing, stance: Stance = Stance.STANDING
) -> tuple[QPixmap, ...]:
    """Not cached: a look is one person's, and its frames should go when they do."""
    colours = swapped({"QXY": look.skin, "abcd": look.hair, "qLMN": look.top, "lmn": look.trousers})
    view = _VIEW_OF[facing]
    made = {}
    for step in set(_STEPS[pose]):
        picture = _stack(_layers(look, pose, view, stance, step), colours)
        if look.small:
            picture = _shrunk(picture, view, _SITTING_DROP * (stance is not Stance.STANDING))
        if facing is Facing.LEFT:
            picture = picture.transformed(QTransform.fromScale(-1, 1))
        made[step] = QPixmap.fromImage(picture)
    return tuple(made[step] for step in _STEPS[pose])


def _layers(
    look: Look, pose: Pose, view: int, stance: Stance, step: str
) -> list[tuple[str, int, int]]:
    """Each sprite with its frame and how far it is lowered, from back to front."""
    arms_frame, face, legs, bounce, nod = step.split(":")
    side = _VIEWS[view]
    body = int(bounce) + _SITTING_DROP * (stance is not Stance.STANDING)
    head = body + int(nod)
    below = {
        Stance.STANDING: [("person.shadow", 0, 0), (f"legs.{side}", int(legs), 0)],
        Stance.SEATED: [(f"legs.{side}", _SEATED_LEGS, 0)],
        Stance.AT_DESK: [],
    }[stance]
    arms = f"arms.{pose}.{side}"
    arms = arms if arms in grids() else f"arms.still.{side}"
    on_head = ["head", f"face.{face}", look.accessory, look.hair_style, look.headgear]
    return [
        *below,
        (look.outfit, view, body),
        *((name, view, head) for name in on_head if name),
        (arms, int(arms_frame) % frame_count(arms), body),
    ]


def _stack(layers: list[tuple[str, int, int]], colours: list[int]) -> QImage:
    picture = blank(*SIZE)
    with QPainter(picture) as painter:
        for name, frame, drop in layers:
            x, y = (SIZE[0] - size_of(name)[0]) // 2, int(grids()[name].options["top"])
            painter.drawImage(x, y + drop, draw(name, colours, frame))
    return picture


def _shrunk(picture: QImage, view: int, drop: int) -> QImage:
    for row in _SMALL_LACKS_ROWS:
        _slide(picture, (0, 0, SIZE[0], row + drop), 0, 1)
    left, right = _SMALL_LACKS_COLUMNS[view]
    _slide(picture, (0, 0, left, SIZE[1]), 1, 0)
    _slide(picture, (right + 1, 0, SIZE[0] - right - 1, SIZE[1]), -1, 0)
    return picture


def _slide(picture: QImage, part: tuple[int, int, int, int], across: int, down: int) -> None:
    moved = picture.copy(*part)
    with QPainter(picture) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.fillRect(*part, 0)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
        painter.drawImage(part[0] + across, part[1] + down, moved)
