"""Cuts a transcript into blocks, each small enough to lay out within a frame. No Qt here."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from heapq import merge

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Entry, Role, Step, printable
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.markdown_export import fence_marks, open_fence
from okami_desktop.domain.sessions import Session, Transcript

PIECE_CHARACTERS = 2000
PIECE_LINES = 50
SHORT_TARGET = 70  # Its fold's own line shows all of it.

Key = tuple[object, ...]
Item = Step | Session  # A session here is a subagent.


class Kind(Enum):
    SPEAKER = auto()  # Who speaks next, and when.
    PROMPT = auto()
    ANSWER = auto()
    FOLD = auto()  # One line for a thought or a tool call.
    SUBAGENT = auto()
    THOUGHT = auto()
    CODE = auto()
    ASKED = auto()  # The command or diff of a request, on its own.
    OMITTED = auto()  # Says that the rest of a tool's output is gone with its file.
    NOTICE = auto()


class Block(Struct, frozen=True, gc=False):
    key: Key
    kind: Kind
    depth: int  # How many subagents deep.
    session: Session
    step: Step | None = None
    text: str = ""
    language: str | None = None  # None is Markdown.
    is_open: bool = False
    is_first: bool = True  # Of the pieces of one text.
    is_last: bool = True

    @property
    def weight(self) -> int:
        """A guess at its height, for the scroll bar."""
        return 28 + len(self.text) // 5 + 10 * self.text.count("\n")


class Cutter:
    def __init__(
        self,
        opened: frozenset[Key],
        load: Callable[[str], Transcript],
        whole_output: Callable[[Session, Entry], Entry],
    ) -> None:
        self._opened, self._load, self._whole_output = opened, load, whole_output

    def by_item(
        self, session: Session, items: list[Item], first: int = 0, depth: int = 0
    ) -> Iterator[list[Block]]:
        """The blocks of each item, from the given one on."""
        spoken = (items[index] for index in reversed(range(first)))
        roles = (item.entry.role for item in spoken if isinstance(item, Step))
        agent_speaks = (
            next((r for r in roles if r is not Role.NOTICE), Role.PROMPT) is not Role.PROMPT
        )
        for item in items[first:]:
            if isinstance(item, Session):
                yield list(self._subagent(item, depth))
                continue
            role, key, speaker = item.entry.role, step_key(session, item), []
            if role is Role.PROMPT or (role is not Role.NOTICE and not agent_speaks):
                agent_speaks = role is not Role.PROMPT
                speaker = [Block((*key, "speaker"), Kind.SPEAKER, depth, session, item)]
            yield [*speaker, *self._step(key, depth, session, item)]

    def _subagent(self, session: Session, depth: int) -> Iterator[Block]:
        key = subagent_key(session.id)
        yield Block(key, Kind.SUBAGENT, depth, session, is_open=key in self._opened)
        if key in self._opened:
            for blocks in self.by_item(session, items_of(self._load(session.id)), depth=depth + 1):
                yield from blocks

    def _step(self, key: Key, depth: int, session: Session, step: Step) -> Iterator[Block]:
        def text(part: str, kind: Kind, words: str, language: str | None = None) -> Iterator[Block]:
            return text_blocks(Block((*key, part), kind, depth, session, step, words, language))

        entry = step.entry
        if entry.role in (Role.PROMPT, Role.ANSWER):
            yield from text(
                "", Kind.PROMPT if entry.role is Role.PROMPT else Kind.ANSWER, entry.text
            )
            return
        is_open = key in self._opened
        yield Block(
            key,
            Kind.NOTICE if entry.role is Role.NOTICE else Kind.FOLD,
            depth,
            session,
            step,
            is_open=is_open,
        )
        if not is_open:
            return
        if entry.role is Role.THINKING:
            yield from text("", Kind.THOUGHT, entry.text)
            return
        language = {Action.RUN: "bash", Action.EDIT: "diff"}.get(entry.action, "")
        is_short = step.result is not None and len(entry.target) < SHORT_TARGET
        yield from text("call", Kind.CODE, entry.text or entry.target * (not is_short), language)
        if step.result:
            try:
                result, cause = self._whole_output(session, step.result), ""
            except HostDownError as error:
                result, cause = step.result, str(error)
            yield from text("output", Kind.CODE, result.text.rstrip(), "")
            if result.omitted:
                yield Block((*key, "omitted"), Kind.OMITTED, depth, session, step, cause)


def text_blocks(whole: Block) -> Iterator[Block]:
    pieces = cut(whole.text, is_markdown=whole.language is None)
    for index, piece in enumerate(pieces):
        is_last = index == len(pieces) - 1
        yield replace(
            whole, key=(*whole.key, index), text=piece, is_first=not index, is_last=is_last
        )


def items_of(transcript: Transcript) -> list[Item]:
    """A subagent shows where it began, which is right after the call that started it."""
    both: list[Sequence[Item]] = [transcript.steps, transcript.subagents]
    return list(merge(*both, key=_time))


def step_key(session: Session, step: Step) -> Key:
    return session.id, step.entry.identity


def subagent_key(session_id: str) -> Key:
    return (session_id,)


def _time(item: Item) -> int:
    return item.started_ms if isinstance(item, Session) else item.entry.at_ms


def cut(text: str, *, is_markdown: bool) -> list[str]:
    """Markdown is cut between paragraphs if it can be. A cut code block is closed and reopened."""
    text = printable(text)
    if len(text) <= PIECE_CHARACTERS and text.count("\n") <= PIECE_LINES:
        return [text] if text else []
    pieces: list[str] = []
    lines: list[str] = []
    size, opener = 0, ""
    for whole in text.split("\n"):
        for start in range(0, len(whole) or 1, PIECE_CHARACTERS):
            line = whole[start : start + PIECE_CHARACTERS]
            fullness = max(size / PIECE_CHARACTERS, len(lines) / PIECE_LINES)
            is_seam = not is_markdown or (not opener and lines[-1:] == [""] and line[:1].strip())
            if fullness >= 2 or (fullness >= 1 and is_seam):
                pieces.append("\n".join([*lines, fence_marks(opener)] if opener else lines))
                lines, size = [opener] if opener else [], 0
            lines.append(line)
            size += len(line)
            opener = open_fence([line], opener) if is_markdown else ""
    return [*pieces, "\n".join(lines)]
