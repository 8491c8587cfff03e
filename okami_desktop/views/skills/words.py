"""How skills and their places read."""

from collections.abc import Sequence

from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.skills import Reader, Shelf, Skill
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name


def reader_name(reader: Reader) -> str:
    name = agent_name(reader.agent)
    return name if reader.profile in ("", "default") else f"{name} ({reader.profile})"


def reader_names(readers: Sequence[Reader]) -> str:
    return ", ".join(map(reader_name, readers))


def scope_words(project: str) -> str:
    return base_name(project) if project else _("All projects")


def place_words(skill: Skill) -> str:
    if skill.host == LOCAL:
        return scope_words(skill.project)
    return " · ".join(filter(None, (skill.host, base_name(skill.project))))


def shelves_for(shelves: Sequence[Shelf], project: str) -> list[tuple[Shelf, str]]:
    return [(each, reader_names(each.readers)) for each in shelves if each.project == project]
