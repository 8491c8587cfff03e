"""How one person is drawn: its pose, the sign above it and the ring below."""

from zlib import crc32

from PySide6.QtGui import QPixmap

from okami_desktop.pixel_office.actor import Actor
from okami_desktop.pixel_office.art import sprites
from okami_desktop.pixel_office.art.looks import look_for
from okami_desktop.pixel_office.art.model import Box, Facing, Point, Pose, Stance
from okami_desktop.pixel_office.art.people import FEET, FRAME_MS, head_top, person_frames
from okami_desktop.pixel_office.people import AT_REST, Doing
from okami_desktop.pixel_office.sprite import SIGN_DEPTH, Sprite, Stage

HALF_WIDTH = 7
GHOST_OPACITY = 0.45
_POSES = {
    Doing.NEEDS_USER: Pose.WAVE,
    Doing.FAILED: Pose.SLUMP,
    Doing.RATE_LIMITED: Pose.REST,
    Doing.DELEGATING: Pose.TALK,
    Doing.EDITING: Pose.TYPE,
    Doing.RUNNING: Pose.TYPE,
    Doing.WORKING: Pose.TYPE,
    Doing.READING: Pose.READ,
    Doing.THINKING: Pose.THINK,
}
_SIGNS = {
    Doing.NEEDS_USER: "sign.needs_you",
    Doing.FAILED: "sign.error",
    Doing.RATE_LIMITED: "sign.rate_limit",
    Doing.THINKING: "sign.think",
    Doing.FINISHED: "sign.done",
}
# These last for hours, and an office that is left on screen should come to rest.
SETTLES = frozenset((*AT_REST, Doing.FAILED, Doing.RATE_LIMITED, Doing.UNKNOWN))


def pose_of(actor: Actor, *, is_in_kitchen: bool, leads_meeting: bool | None) -> Pose:
    """`leads_meeting` is None for one that is in none."""
    doing = actor.person.deed.doing
    if actor.is_walking:
        return Pose.WALK
    if leads_meeting is not None:
        return Pose.TALK if leads_meeting else Pose.READ if doing is Doing.READING else Pose.STILL
    if doing in AT_REST:
        return Pose.DRINK if is_in_kitchen else Pose.STILL
    return _POSES.get(doing, Pose.STILL)


class Figure:
    def __init__(self, stage: Stage, actor: Actor) -> None:
        person = actor.person
        self.actor, self._stage, self._kind = actor, stage, person.kind
        self.look = look_for(
            person.key, person.kind, assistant=person.is_assistant, small=person.is_subagent
        )
        self.body = stage.add()
        self.body.item.setOffset(-FEET[0], -FEET[1])
        self.body.phase_ms = crc32(person.key.encode()) % 5000
        self._frames: dict[tuple[Pose, Facing, Stance], tuple[QPixmap, ...]] = {}
        self.sign: Sprite | None = None
        self.sign_name, self.pose = "", Pose.STILL
        self.at: Point = -1, -1
        self.depth = 0
        self._is_hidden = False
        self._heading: Facing | None = None
        self._height = self._sign_height = 0

    @property
    def box(self) -> Box:
        """The body with its sign."""
        height = self._height + self._sign_height
        return Box(self.at[0] - HALF_WIDTH, self.at[1] - height, 2 * HALF_WIDTH, height)

    def depicts(self, actor: Actor | None) -> bool:
        """A terminal agent changes its clothes when a CLI starts in it."""
        return actor is self.actor and actor.person.kind == self._kind

    def show(self, pose: Pose, is_lively: bool) -> None:
        actor, doing = self.actor, self.actor.person.deed.doing
        self.pose, self._heading = pose, None
        if self._is_hidden:
            self._hide(False)
        stance = Stance.STANDING if pose is Pose.WALK else actor.goal.stance
        self._height = head_top(self.look, stance)
        self._show_sign("" if actor.is_leaving else _SIGNS.get(doing, ""), is_lively)
        self.body.item.setOpacity(GHOST_OPACITY if doing is Doing.UNKNOWN else 1)
        if pose is Pose.WALK:
            self.step()
            return
        facing = Facing.DOWN if pose is Pose.WAVE else actor.goal.facing
        self._play(pose, facing, stance, is_lively)
        self._move(actor.goal.at, actor.goal.depth)

    def step(self, *, is_queuing: bool = False) -> None:
        """Newcomers stay out of sight until it is their turn, or they would stand in a heap."""
        actor = self.actor
        if is_queuing != self._is_hidden:
            self._hide(is_queuing)
        if actor.heading is not self._heading:
            self._heading = actor.heading
            self._play(Pose.WALK, actor.heading, Stance.STANDING, True)
        if (at := (round(actor.x), round(actor.y))) != self.at:
            # A new depth has the whole scene sorted, and from afar nobody would see it.
            self._move(at, self.depth if self._stage.is_distant else at[1])

    def remove(self) -> None:
        self._show_sign("", False)
        self._stage.remove(self.body)

    def _hide(self, is_hidden: bool) -> None:
        self._is_hidden = is_hidden
        for sprite in filter(None, (self.body, self.sign)):
            sprite.item.setVisible(not is_hidden)

    def _play(self, pose: Pose, facing: Facing, stance: Stance, is_lively: bool) -> None:
        if (key := (pose, facing, stance)) not in self._frames:
            self._frames[key] = person_frames(self.look, *key)
        self._stage.play(self.body, self._frames[key], is_lively, FRAME_MS[pose])

    def _move(self, at: Point, depth: int) -> None:
        self.at = at
        self.body.item.setPos(*at)
        if depth != self.depth:
            self.depth = depth
            self.body.item.setZValue(depth)
        if self.sign:
            self.sign.item.setPos(*at)

    def _show_sign(self, name: str, is_lively: bool) -> None:
        self.sign_name, self._sign_height = name, 0
        if name:
            frames = sprites.frames(name)
            self.sign = self.sign or self._stage.add(*self.at, SIGN_DEPTH)
            self._sign_height = frames[0].height() + 1
            self.sign.item.setOffset(-(frames[0].width() // 2), -self._height - self._sign_height)
            self._stage.play(self.sign, frames, is_lively)
        elif self.sign:
            self._stage.remove(self.sign)
            self.sign = None
