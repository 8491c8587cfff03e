"""Keeps the sprites in step with the office, and says when it next has anything to do."""

from itertools import chain
from math import inf

from okami_desktop.domain.hosts import HostState, Link
from okami_desktop.domain.sessions import base_name
from okami_desktop.pixel_office.art import sprites
from okami_desktop.pixel_office.art.model import TILE, Box, Fixture, Point, Pose, light_at
from okami_desktop.pixel_office.bubbles import (
    CHOSEN_PAPER,
    CLASH_PAPER,
    PAPER,
    PAPERS,
    Bubbles,
    Speech,
    Wording,
)
from okami_desktop.pixel_office.figure import SETTLES, Figure, pose_of
from okami_desktop.pixel_office.floor import Floor, rack_box, racks_of
from okami_desktop.pixel_office.office import Office
from okami_desktop.pixel_office.people import IN_TROUBLE, Doing
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.pixel_office.sprite import NEAR, Stage
from okami_desktop.pixel_office.words import wordings
from okami_desktop.ui.vocabulary import outage_words

FRAME_S = 0.033
BEAT_S = (
    0.13  # Poses change frames together, so that between beats only those who walk are painted.
)
ARRANGE_S, ARRANGE_EACH_S = 0.2, 0.005  # Between two looks for room for the bubbles.
SETTLE_S = 15.0
DRESSED_AT_ONCE = 60  # A new look takes a moment to draw, and a crowd of them would stall.
BOARD = "board"
_SCREENS = {
    Doing.NEEDS_USER: "wait",
    Doing.FAILED: "error",
    Doing.RATE_LIMITED: "error",
    Doing.EDITING: "code",
    Doing.READING: "read",
    Doing.UNKNOWN: "",
}

Thing = Figure | HostState | str | None  # A person, a rack, the board or nothing.


class OfficeScene(Stage):
    def __init__(self) -> None:
        super().__init__()
        self.office, self.floor, self.bubbles = Office(), Floor(self), Bubbles(self)
        self.picture = Picture({}, 0, None)
        self.figures: dict[str, Figure] = {}
        self.selected = self.hovered = ""
        self.sight = Box(0, 0, 0, 0)  # In the scene's units times the zoom.
        self._ring = self.add()
        self._wordings: dict[str, list[Wording]] = {}
        self._settling: dict[str, float] = {}
        self._is_untidy = False
        self._beat_s = self._arranged_s = -inf

    def show(self, picture: Picture, now_s: float, *, at_once: bool = False) -> None:
        office, self.picture = self.office, picture
        office.advance(now_s)
        office.show(
            picture.people, max(len(picture.hosts), 1), at_once=at_once, at_ms=picture.at_ms
        )
        self.floor.lay(office.plan, light_at(picture.hour))
        self.floor.fill_board(office.plan.board, picture.columns)
        self._is_untidy = True
        if at_once:
            self._arranged_s = -inf

    def hold_still(self, is_still: bool) -> None:
        self.office.is_instant = is_still
        if is_still:
            self.office.settle()
        self.office.changed.update(self.figures)

    def single_out(self, selected: str, hovered: str) -> None:
        if (selected, hovered) != (self.selected, self.hovered):
            self.selected, self.hovered = selected, hovered
            self._is_untidy, self._arranged_s = True, -inf

    def look_through(self, sight: Box, zoom: float, pixel_ratio: float) -> None:
        if (zoom, pixel_ratio) != (self.zoom, self.pixel_ratio):
            was_distant = self.is_distant
            self.set_zoom(zoom, pixel_ratio)
            if self.is_distant != was_distant:
                self.floor.keep_distance()
            self._is_untidy, self._arranged_s = True, -inf
        self._is_untidy |= sight != self.sight
        self.sight = sight

    def tick(self, now_s: float) -> float:
        """Returns the seconds until the next is due, which is never in an office at rest."""
        office = self.office
        office.advance(now_s)
        beat_s = BEAT_S * (2 if self.is_distant else 1)
        arrange_s = ARRANGE_S + ARRANGE_EACH_S * len(self.figures)
        for key in [key for key, end_s in self._settling.items() if end_s <= now_s]:
            self._dress(key, is_fresh=False)
        if office.changed:
            self._is_untidy = True
            for _ in range(min(len(office.changed), DRESSED_AT_ONCE)):
                self._dress(office.changed.pop(), is_fresh=True)
            if office.changed:
                return 0
        for key, start_s in office.walkers.items():
            self.figures[key].step(is_queuing=start_s > now_s)
        if self._is_untidy and now_s >= self._arranged_s + arrange_s:
            self._is_untidy, self._arranged_s = False, now_s
            self._arrange()
        if self.selected or self._ring.frames:
            self._place_ring()
        if self.lively and now_s >= self._beat_s + beat_s - FRAME_S / 2:
            self._beat_s, now_ms = now_s, int(now_s * 1000)
            for sprite in chain(self.lively, () if self.is_distant else self.floor.ambient):
                sprite.animate(now_ms)
        if office.walkers:
            return FRAME_S
        dues = [office.due_s, *self._settling.values()]
        dues += [self._beat_s + beat_s] * bool(self.lively)
        dues += [self._arranged_s + arrange_s] * self._is_untidy
        return min(dues) - now_s

    def thing_at(self, x: float, y: float) -> Thing:
        for key, placement in self.bubbles.placed.items():
            if _holds(placement.box, x * self.zoom, y * self.zoom):
                hosts = (host for host in self.picture.hosts if _rack_key(host) == key)
                return self.figures.get(key) or next(hosts, None)
        hits = [f for f in self.figures.values() if _holds(f.box, x, y) and not f.actor.is_leaving]
        if hits:
            return max(hits, key=lambda figure: figure.at[1])
        racks = racks_of(self.office.plan, self.picture.hosts)
        rack = next((host for each, host in racks.items() if _holds(rack_box(each), x, y)), None)
        return rack or (BOARD if _holds(self.office.plan.board, x, y) else None)

    def _dress(self, key: str, *, is_fresh: bool) -> None:
        office, actor = self.office, self.office.actors.get(key)
        self._settling.pop(key, None)
        if key in self.figures and not self.figures[key].depicts(actor):
            self.figures.pop(key).remove()
            del self._wordings[key]
        if actor is None or actor.is_walking:
            self.bubbles.drop(key)
        if actor is None:
            return
        if key not in self.figures:
            self.figures[key] = Figure(self, actor)
        gathering = office.gathering_of(key)
        pose = pose_of(
            actor,
            is_in_kitchen=actor.goal in office.plan.leisure["kitchen"],
            leads_meeting=gathering.keys[0] == key if gathering else None,
        )
        is_lively = not office.is_instant
        if is_lively and actor.person.deed.doing in SETTLES and pose is not Pose.WALK:
            is_lively = is_fresh
            if is_fresh:
                self._settling[key] = office.now_s + SETTLE_S
        self.figures[key].show(pose, is_lively)
        self._wordings[key] = (
            [] if actor.is_leaving else wordings(actor.person, is_singled_out=False)
        )

    def _place_ring(self) -> None:
        figure = self.figures.get(self.selected)
        frames = sprites.frames("ring") if figure else ()
        self._ring.set_frames(frames)
        if figure:
            x, y = figure.at
            self._ring.item.setPos(x - frames[0].width() // 2, y - frames[0].height() // 2)
            self._ring.item.setZValue(figure.depth - 0.5)

    def _arrange(self) -> None:
        plan = self.office.plan
        self._switch_fixtures()
        self.floor.name_pods(plan, self.office.seating.pods_in_use)
        # One that is walking says nothing, so that no bubble moves and none can run into another.
        boxes = {
            key: each.box for key, each in self.figures.items() if key not in self.office.walkers
        }
        speeches = [each for key, box in boxes.items() if (each := self._speech(key, box))]
        speeches.sort(key=self._precedence)
        speeches[:0] = [
            Speech(
                _rack_key(host),
                rack_box(rack),
                [(outage_words(host, None)[0], "")],
                PAPERS[Doing.FAILED],
                True,
            )
            for rack, host in racks_of(plan, self.picture.hosts).items()
            if host.link is Link.DOWN
        ]
        self.bubbles.show(
            speeches, [plan.board, *self.floor.label_boxes, *boxes.values()], self.sight
        )

    def _precedence(self, speech: Speech) -> tuple[bool, bool, bool, bool, float]:
        """One that says the same as before keeps its room. Then comes the latest news."""
        actor = self.figures[speech.key].actor
        is_shown = self.bubbles.said.get(speech.key) in speech.wordings
        is_usual = actor.person.deed.doing not in IN_TROUBLE
        news_s = actor.since_s * (not is_shown)
        return speech.key != self.selected, not speech.insists, is_usual, not is_shown, -news_s

    def _speech(self, key: str, box: Box) -> Speech | None:
        person, forms = self.figures[key].actor.person, self._wordings[key]
        doing = person.deed.doing
        is_clashing = doing is Doing.EDITING and person.deed.brief in map(base_name, person.clashes)
        paper = CLASH_PAPER if is_clashing else PAPERS.get(doing, PAPER)
        if is_singled_out := key == self.selected and doing not in IN_TROUBLE:
            forms, paper = wordings(person, is_singled_out=True), CHOSEN_PAPER
        elif self.zoom < NEAR and key != self.hovered and doing is not Doing.NEEDS_USER:
            forms = forms[1:] if len(forms) > 2 else forms  # The fullest would hide half a room.
        insists = is_singled_out or doing is Doing.NEEDS_USER or key == self.hovered
        has_sign = bool(self.figures[key].sign)
        return Speech(key, box, forms, paper, insists, has_sign) if forms else None

    def _switch_fixtures(self) -> None:
        office, plan = self.office, self.office.plan
        states = {rack: str(host.link) for rack, host in racks_of(plan, self.picture.hosts).items()}
        terminals = {spot: pod.terminal for pod in plan.pods for spot in pod.terminal_spots}
        lively: set[Fixture] = set()
        for key, actor in office.actors.items():
            doing = actor.person.deed.doing
            if self.is_distant and doing not in IN_TROUBLE:
                continue  # From afar only trouble lights a screen.
            if (desk := office.desk_of(key)) and (screen := _SCREENS.get(doing, "on")):
                states[desk.monitor] = screen
                if doing not in SETTLES:
                    lively.add(desk.monitor)
            if key not in office.walkers and (terminal := terminals.get(actor.goal)):
                states[terminal] = "on"
                lively.add(terminal)
        if any(_is_near(self.figures[key].at, plan.entrance.at) for key in office.walkers):
            states[plan.door] = "open"
        self._is_untidy = (
            any(office.actors[key].is_leaving for key in office.walkers) or plan.door in states
        )
        self.floor.switch(states, () if office.is_instant or self.zoom < NEAR else lively)


def _rack_key(host: HostState) -> str:
    return f"rack:{host.name}"


def _holds(box: Box, x: float, y: float) -> bool:
    return box.x <= x < box.x + box.width and box.y <= y < box.y + box.height


def _is_near(one: Point, other: Point) -> bool:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) <= 2 * TILE
