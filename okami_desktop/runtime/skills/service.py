"""Skills as the view and the API use them. Every method blocks, and may raise HostDownError."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.files import BACKUP_ENDING
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.skills import LONGEST_NAME, SKILL_FILE, Shelf, Skill, Stock, with_uses
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.layouts import layouts
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.file_errors import working_on
from okami_desktop.runtime.history.folders import folders_on
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.private_folder import private_path
from okami_desktop.runtime.skills import copying
from okami_desktop.runtime.skills.finding import Finder
from okami_desktop.runtime.skills.front_matter import LONGEST_DESCRIPTION, first_text
from okami_desktop.runtime.skills.uses import UseReader

MOST_PROJECTS = 100
MOST_FILES = 500


class Copied(NamedTuple):
    folder: str
    left_out: list[str]  # Links that lead out of the skill, and special files.
    backup: str  # Of the skill that it replaced, on this machine.


class Skills:
    def __init__(
        self,
        hosts: Hosts,
        history: History,
        folder: DataFolder,
        settings: Observable[Settings],
        *,
        is_demo: bool = False,
    ) -> None:
        self._hosts, self._history, self._folder, self._settings = hosts, history, folder, settings
        self._is_demo = is_demo
        self._finders: dict[str, Finder] = {}
        self._readers: dict[str, UseReader] = {}

    def stock(self, name: str) -> Stock:
        """What is on a host now, with no counts from history yet."""
        host, finder = self._hosts.get(name), self._finders.setdefault(name, Finder())
        return finder.stock(host, layouts(host, self._settings.value), self._projects(host))

    def has_new_projects(self, name: str, stock: Stock) -> bool:
        """Whether history has learnt of a folder that the stock was taken without."""
        with suppress(HostDownError):
            return not set(self._projects(self._hosts.get(name))) <= set(stock.projects)
        return False

    def counted(self, name: str, skills: Sequence[Skill]) -> list[Skill]:
        """Reads only our own store."""
        reader = self._readers.setdefault(name, UseReader(self._history, name))
        return with_uses(skills, reader.read({each for skill in skills for each in skill.names}))

    def files(self, skill: Skill) -> list[str]:
        """Its SKILL.md first."""
        host = self._hosts.get(skill.host)
        found = (file.path for file in host.walk(skill.folder, ("",)) if not file.error)
        shown = (
            path
            for path in found
            if ".git" not in path[len(skill.folder) :].split(host.separator)
            and not path.endswith(BACKUP_ENDING)
        )
        return list(dict.fromkeys([skill.file, *sorted(islice(shown, MOST_FILES))]))

    def create(self, shelf: Shelf, name: str, description: str) -> str:
        """Returns its folder."""
        name, description = name.strip(), " ".join(description.split())
        if len(name) > LONGEST_NAME or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
            message = _("Name it with up to {count} lower-case letters, digits and single hyphens.")
            raise InvalidInputError(message.format(count=LONGEST_NAME))
        if not 0 < len(description) <= LONGEST_DESCRIPTION or not description.isprintable():
            message = _("Say in up to {count} characters of plain text when to use it.")
            raise InvalidInputError(message.format(count=LONGEST_DESCRIPTION))
        host = self._hosts.get(shelf.host)
        with working_on(folder := host.join(shelf.path, name)):
            if host.stat(folder):
                raise copying.taken(folder)
            host.write(host.join(folder, SKILL_FILE), first_text(name, description))
        return folder

    def copy(self, skill: Skill, shelf: Shelf, *, replaces: bool = False) -> Copied:
        """Raises SkillExistsError if one has its name there, unless it may replace that."""
        source, target = self._hosts.get(skill.host), self._hosts.get(shelf.host)
        name = skill.folder.rpartition(source.separator)[2]
        with working_on(folder := target.join(shelf.path, name)):
            if skill.host == shelf.host and target.contains(
                target.real_path(folder), source.real_path(skill.folder)
            ):
                raise InvalidInputError(_("The skill is there already. Choose another place."))
            exists = bool(target.stat(folder))
            if exists and not _is_skill(target, folder):  # Such as one of Hermes' categories.
                raise InvalidInputError(str(copying.taken(folder)))
            if exists and not replaces:
                raise copying.taken(folder)
            whole = copying.pack(source, skill.folder)
            archive, left_out = copying.self_contained(source, skill.folder, whole)
            backup = ""
            if exists:
                backup = os.path.join(
                    self._folder.path, "backups", "skills", f"{name}-{now_ms()}.tar"
                )
                self._hosts.local.write(backup, copying.pack(target, folder))
            copying.unpack(target, shelf.path, name, archive, replaces=replaces)
        return Copied(folder, left_out, backup)

    def _projects(self, host: Host) -> list[str]:
        worktrees = self._folder.worktrees, private_path(host, "worktrees")
        return [
            folder
            for folder in folders_on(self._history, host.name)
            if not any(host.contains(each, folder) for each in worktrees)
            and (not self._is_demo or host.contains(host.home, folder))
        ][:MOST_PROJECTS]


def _is_skill(host: Host, folder: str) -> bool:
    """Or an empty folder, where nothing is lost."""
    names = [name.lower() for name in host.names(folder)]
    return not names or SKILL_FILE.lower() in names
