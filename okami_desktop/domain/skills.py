"""Skills: folders with a SKILL.md, and how often the agents have used each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Entry, Notice, Role
from okami_desktop.domain.errors import OkamiError

SKILL_FILE = "SKILL.md"
LONGEST_NAME = 64
# Their history shows each use. Hermes counts for itself, and of any other nothing is known.
RECORDING_AGENTS = ("claude", "codex", "opencode", "gemini")
_SKILL_TOOLS = {"claude": "Skill", "opencode": "skill", "gemini": "activate_skill"}
_NAME_ARGUMENT = re.compile(r"^(?:name|skill): (.+)$", re.MULTILINE)
_MENTION = re.compile(r"(?<![\w$])\$([a-z0-9][\w-]*)")
_READING = re.compile(r"\b(?:cat|sed|head|nl|bat|less|type|Get-Content)\b([^|;&>\n]*)")
_SKILL_PATH = re.compile(r"([^/\\\s'\"]+)[/\\]SKILL\.md")


class SkillExistsError(OkamiError):
    """It is replaced only on the user's word."""


class Reader(Struct, frozen=True):
    agent: str
    profile: str = ""


class Shelf(Struct, frozen=True):
    """A folder that agents take skills from. It need not exist yet."""

    host: str
    path: str
    readers: tuple[Reader, ...]
    project: str = ""


class Skill(Struct, frozen=True, kw_only=True):
    host: str
    folder: str
    file: str
    name: str
    description: str = ""
    problem: str = ""
    readers: tuple[Reader, ...] = ()
    project: str = ""  # Empty for one that holds everywhere on its host.
    uses: int | None = None  # None where nothing records them.
    last_used_ms: int = 0

    @property
    def key(self) -> tuple[str, str]:
        return self.host, self.folder

    @property
    def names(self) -> set[str]:
        """Some agents call it by its folder."""
        return {self.name, _parts(self.folder)[-1]}


class Stock(Struct, frozen=True):
    """All that one host has."""

    shelves: tuple[Shelf, ...] = ()
    skills: tuple[Skill, ...] = ()
    problems: tuple[str, ...] = ()  # Folders and counts that could not be read.
    projects: tuple[str, ...] = ()  # Those that were searched.


class Use(Struct, frozen=True):
    agent: str
    name: str
    at_ms: int
    project: str = ""


def uses_in(agent: str, entries: Sequence[Entry]) -> list[tuple[str, int]]:
    """The names that may be skills', each once a turn, with the time. Failed calls are left out."""
    failed = {entry.ref for entry in entries if entry.failed and entry.ref}
    found: list[tuple[str, int]] = []
    in_turn: set[str] = set()
    for entry in entries:
        if entry.role is Role.PROMPT or _is_command(entry):
            in_turn.clear()
        for name in () if entry.ref in failed else _named(agent, entry):
            if name not in in_turn:
                in_turn.add(name)
                found.append((name, entry.at_ms))
    return found


def with_uses(skills: Sequence[Skill], uses: Iterable[Use]) -> list[Skill]:
    """All of one host. A use counts for one skill alone: the one that its agent would take."""
    times: dict[str, list[int]] = {skill.folder: [] for skill in skills}
    named: dict[tuple[str, str], list[Skill]] = {}
    for skill in skills:
        for agent in {reader.agent for reader in skill.readers}:
            for name in skill.names:
                named.setdefault((agent, name), []).append(skill)
    for use in uses:
        found = named.get((use.agent, use.name), [])
        everywhere = [skill for skill in found if not skill.project]
        nearby = [skill for skill in found if skill.project and _is_in(use.project, skill.project)]
        nearby.sort(key=lambda skill: -len(skill.project))
        order = (everywhere, nearby) if use.agent == "claude" else (nearby, everywhere)
        if taken := next(chain(*order), None):
            times[taken.folder].append(use.at_ms)
    return [
        replace(
            skill,
            uses=(skill.uses or 0) + len(times[skill.folder]),
            last_used_ms=max([skill.last_used_ms, *times[skill.folder]]),
        )
        if any(reader.agent in RECORDING_AGENTS for reader in skill.readers)
        else skill
        for skill in skills
    ]


def _is_command(entry: Entry) -> bool:
    return entry.role is Role.NOTICE and entry.name == Notice.COMMAND and entry.text[:1] == "/"


def _named(agent: str, entry: Entry) -> Iterator[str]:
    if entry.role is Role.TOOL_CALL and entry.name == _SKILL_TOOLS.get(agent):
        argument = _NAME_ARGUMENT.search(entry.text)
        yield (entry.target or (argument[1] if argument else "")).strip().lstrip("/")
    elif agent == "claude" and _is_command(entry):
        yield entry.text.split()[0][1:]
    elif agent == "codex" and entry.role is Role.PROMPT:
        yield from _MENTION.findall(entry.text)
    elif agent == "codex" and entry.action is Action.RUN and SKILL_FILE in entry.text:
        for arguments in _READING.findall(entry.text):
            yield from _SKILL_PATH.findall(arguments) if " -i" not in arguments else ()


def _is_in(folder: str, project: str) -> bool:
    """Or in a task's worktree, which bears its repository's name."""
    inner, outer = _parts(folder), _parts(project)
    is_worktree = "worktrees" in inner and outer[-1] in inner[inner.index("worktrees") :]
    return inner[: len(outer)] == outer or is_worktree


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", path)
