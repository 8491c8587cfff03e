"""All in the scene but the people: rooms, screens, racks, the board and the projects' names."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QGraphicsItem

from okami_desktop.domain.hosts import HostState
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.tasks import Column
from okami_desktop.pixel_office.art import sprites
from okami_desktop.pixel_office.art.lettering import lettering
from okami_desktop.pixel_office.art.model import Box, Fixture, Light, Plan
from okami_desktop.pixel_office.art.scenery import Scenery, bake
from okami_desktop.pixel_office.bubbles import plate
from okami_desktop.pixel_office.sprite import NEAR, Sprite, Stage
from okami_desktop.ui.task_words import COLUMN_LOOKS

BACKGROUND_DEPTH = -2
LABELS_FROM = 0.6  # A zoom.
LABEL_MARGIN = 1
LABEL_REACH = 1.6  # How much wider than its place a long name may be.


class Floor:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.plan: Plan | None = None
        self.light: Light | None = None
        self.states: dict[Fixture, str] = {}
        self.ambient: list[Sprite] = []
        self._scenery: Scenery | None = None
        self._background = stage.add(depth=BACKGROUND_DEPTH)
        self._cutouts: dict[tuple[int, int, int], Sprite] = {}
        self._fixtures: dict[Fixture, Sprite] = {}
        self._board = stage.add(depth=BACKGROUND_DEPTH + 1)
        self._board_shown: object = None
        self._labels: dict[tuple[str, Box, float, float], tuple[Sprite, Box]] = {}

    @property
    def label_boxes(self) -> list[Box]:
        """Those that bubbles keep clear of, but for the margin below the letters."""
        return [box for _sprite, box in self._labels.values()]

    def lay(self, plan: Plan, light: Light) -> None:
        if plan is self.plan and light is self.light:
            return
        self.plan, self.light, stage = plan, light, self._stage
        self._scenery = bake(plan, light)
        self._background.item.setPixmap(self._scenery.background)
        self._cut_out()
        for sprite in self.ambient:
            stage.remove(sprite)
        self.ambient = [stage.add(each.x, each.y, each.depth) for each in plan.ambient]
        for sprite, fixture in zip(self.ambient, plan.ambient, strict=True):
            sprite.set_frames(sprites.frames(f"{fixture.name}.on"))
        stage.setSceneRect(0, 0, plan.width, plan.height)

    def keep_distance(self) -> None:
        """From afar the furniture hides nobody, and the floor is shrunk once, not at each paint."""
        modes, is_distant = QGraphicsItem.CacheMode, self._stage.is_distant
        self._background.item.setCacheMode(
            modes.DeviceCoordinateCache if is_distant else modes.NoCache
        )
        self._cut_out()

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
            self._board.item.setPos(box.x, box.y)
            self._board.item.setPixmap(_board(box, columns or {}))

    def name_pods(self, plan: Plan, projects: Mapping[int, str]) -> None:
        """`projects` has those of the benches that are in use."""
        stage, zoom = self._stage, self._stage.zoom
        if zoom < NEAR:  # The rugs tell the rest.
            firsts = {project: pod for pod, project in sorted(projects.items(), reverse=True)}
            projects = {pod: project for project, pod in firsts.items()}
        wanted = {
            (base_name(project), plan.pods[pod].label, zoom, stage.pixel_ratio)
            for pod, project in projects.items()
            if project and zoom >= LABELS_FROM
        }
        for key in self._labels.keys() - wanted:
            stage.remove(self._labels.pop(key)[0])
        for key in wanted - self._labels.keys():
            name, box, _zoom, ratio = key
            pixmap = plate(name, int(box.width * zoom * LABEL_REACH), ratio)
            middle = box.x + box.width // 2, box.y + box.height // 2
            sprite = stage.add(*middle, box.y + box.height, is_text=True)
            sprite.item.setPixmap(pixmap)
            size = pixmap.deviceIndependentSize()
            sprite.item.setOffset(-(size.width() // 2), -(size.height() // 2))
            width, height = round(size.width() / zoom), round((size.height() - LABEL_MARGIN) / zoom)
            corner = middle[0] - width // 2, middle[1] - round(size.height() / zoom / 2)
            self._labels[key] = sprite, Box(*corner, width, height)

    def _cut_out(self) -> None:
        stage = self._stage
        cutouts = self._scenery.cutouts if self._scenery and not stage.is_distant else ()
        pixmaps = {(x, y, depth): pixmap for pixmap, x, y, depth in cutouts}
        for place in self._cutouts.keys() - pixmaps.keys():
            stage.remove(self._cutouts.pop(place))
        for place, pixmap in pixmaps.items():
            if place not in self._cutouts:
                self._cutouts[place] = stage.add(*place)
            self._cutouts[place].item.setPixmap(pixmap)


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
            figure = lettering(str(count or "-") if count < 100 else "++")
            painter.drawPixmap(left + (width - figure.width()) // 2, 1, figure)
            tone = COLUMN_LOOKS[column][1]
            card = sprites.frames(f"card.{'orange' if tone == 'soft' else tone}")[0]
            tops = range(figure.height() + 3, box.height - card.height() + 1, card.height())
            for top in tops[:count]:
                painter.drawPixmap(left + (width - card.width()) // 2, top, card)
    return pixmap
