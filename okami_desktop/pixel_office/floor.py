"""All in the scene but the people: rooms, screens, racks, the board and the projects' names."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPixmap

from okami_desktop.domain.hosts import HostState
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.tasks import Column
from okami_desktop.pixel_office.art import sprites
from okami_desktop.pixel_office.art.lettering import lettering
from okami_desktop.pixel_office.art.model import Box, Fixture, Light, Plan
from okami_desktop.pixel_office.art.scenery import bake
from okami_desktop.pixel_office.bubbles import plate
from okami_desktop.pixel_office.sprite import LABEL_DEPTH, Sprite, Stage
from okami_desktop.ui.task_words import COLUMN_LOOKS

BACKGROUND_DEPTH = -2
LEAST_LABEL_WIDTH = 40


class Floor:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.plan: Plan | None = None
        self.light: Light | None = None
        self.states: dict[Fixture, str] = {}
        self.ambient: list[Sprite] = []
        self._scenery: list[Sprite] = []
        self._fixtures: dict[Fixture, Sprite] = {}
        self._board = stage.add(depth=BACKGROUND_DEPTH + 1)
        self._board_shown: object = None
        self._labels: dict[tuple[str, Box, float, float], Sprite] = {}

    def lay(self, plan: Plan, light: Light) -> None:
        if plan is self.plan and light is self.light:
            return
        self.plan, self.light, stage = plan, light, self._stage
        for sprite in (*self._scenery, *self.ambient):
            stage.remove(sprite)
        scenery = bake(plan, light)
        self._scenery = []
        for pixmap, *place in ((scenery.background, 0, 0, BACKGROUND_DEPTH), *scenery.cutouts):
            self._scenery.append(stage.add(*place))
            self._scenery[-1].setPixmap(pixmap)
        self.ambient = [stage.add(each.x, each.y, each.depth) for each in plan.ambient]
        for sprite, fixture in zip(self.ambient, plan.ambient, strict=True):
            sprite.set_frames(sprites.frames(f"{fixture.name}.on"))
        stage.setSceneRect(0, 0, plan.width, plan.height)

    def switch(self, states: dict[Fixture, str], lively: Collection[Fixture]) -> None:
        """Those that are not named are off."""
        for fixture in self._fixtures.keys() - states.keys():
            self._stage.remove(self._fixtures.pop(fixture))
        for fixture, state in states.items():
            if fixture not in self._fixtures:
                self._fixtures[fixture] = self._stage.add(fixture.x, fixture.y, fixture.depth)
            frames = sprites.frames(f"{fixture.name}.{state}")
            self._stage.play(self._fixtures[fixture], frames, fixture in lively)
        self.states = states

    def fill_board(self, box: Box, columns: Mapping[Column, int] | None) -> None:
        if (box, columns) != self._board_shown:
            self._board_shown = box, columns
            self._board.setPos(box.x, box.y)
            self._board.setPixmap(_board(box, columns or {}))

    def name_pods(self, plan: Plan, in_use: Collection[int]) -> None:
        stage, zoom = self._stage, self._stage.zoom
        wanted = {
            (base_name(pod.project), pod.label, zoom, stage.pixel_ratio)
            for pod in (plan.pods[index] for index in in_use)
            if pod.project and pod.label.width * zoom >= LEAST_LABEL_WIDTH
        }
        for key in self._labels.keys() - wanted:
            stage.remove(self._labels.pop(key))
        for key in wanted - self._labels.keys():
            name, box, _zoom, ratio = key
            pixmap = plate(name, int(box.width * zoom), ratio)
            middle = box.x + box.width // 2, box.y + box.height // 2
            sprite = self._labels[key] = stage.add(*middle, LABEL_DEPTH, is_text=True)
            sprite.setPixmap(pixmap)
            size = pixmap.deviceIndependentSize()
            sprite.setOffset(-(size.width() // 2), -(size.height() // 2))


def racks_of(plan: Plan, hosts: Sequence[HostState]) -> dict[Fixture, HostState]:
    return dict(zip(plan.racks, hosts, strict=False))


def rack_box(rack: Fixture) -> Box:
    picture = sprites.frames(f"{rack.name}.up")[0]
    return Box(rack.x, rack.y, picture.width(), picture.height())


def _board(box: Box, columns: Mapping[Column, int]) -> QPixmap:
    """Each column's count, above as many of its cards as fit."""
    pixmap = QPixmap(box.width, box.height)
    pixmap.fill(Qt.GlobalColor.transparent)
    width = box.width // len(Column)
    with QPainter(pixmap) as painter:
        for index, (column, count) in enumerate(columns.items()):
            left = index * width + (box.width - width * len(Column)) // 2
            figure = lettering(str(count) if count < 100 else "++")
            painter.drawPixmap(left + (width - figure.width()) // 2, 1, figure)
            tone = COLUMN_LOOKS[column][1]
            card = sprites.frames(f"card.{'orange' if tone == 'soft' else tone}")[0]
            tops = range(figure.height() + 3, box.height - card.height() + 1, card.height())
            for top in tops[:count]:
                painter.drawPixmap(left + (width - card.width()) // 2, top, card)
    return pixmap
