from functools import lru_cache

from PySide6.QtGui import QColor, QPainter, QPixmap

from okami_desktop.pixel_office.art.looks import Look
from okami_desktop.pixel_office.art.model import Facing, Pose, Stance
from okami_desktop.pixel_office.art.sprites import blank, palette

SIZE = 24, 32
FEET = 12, 30
FRAME_MS = dict.fromkeys(Pose, 400) | {Pose.WALK: 130, Pose.TYPE: 200, Pose.WAVE: 220}


def head_top(look: Look, stance: Stance) -> int:
    return 27


@lru_cache(maxsize=2048)
def person_frames(
    look: Look, pose: Pose, facing: Facing, stance: Stance = Stance.STANDING
) -> tuple[QPixmap, ...]:
    made = blank(*SIZE)
    with QPainter(made) as painter:
        painter.fillRect(6, 5, 12, 12, QColor(palette()[ord(look.skin[2])]))
        painter.fillRect(7, 17, 10, 10, QColor(palette()[ord(look.top[2])]))
    return (QPixmap.fromImage(made),)
