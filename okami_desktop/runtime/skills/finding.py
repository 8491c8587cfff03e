"""Finds the skills on one host. Blocks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.layout import Layout
from okami_desktop.domain.skills import SKILL_FILE, Reader, Shelf, Skill, Stock
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import FileInfo, Host
from okami_desktop.runtime.skills.front_matter import FrontMatter, read_front_matter

AT_ONCE = 8  # On an SSH host, each call is a round trip.
LARGEST_BYTES = 2_000_000


class _Tally(Struct):
    """Hermes' own count. One load raises its view count too, so that is not added."""

    use_count: int = 0
    last_used_at: datetime | None = None


class Finder:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], FrontMatter] = {}  # By path and stamp.

    def stock(self, host: Host, layouts: Sequence[Layout], projects: Sequence[str]) -> Stock:
        shelves = _shelves(host, layouts, projects)
        problems: list[str] = []
        with ThreadPoolExecutor(AT_ONCE) as pool:
            listed = list(pool.map(lambda shelf: _skill_files(host, shelf, problems), shelves))
            files = {(file.path, file.stamp): file for each in listed for file in each}
            matters = pool.map(lambda file: self._front_matter(host, file), files.values())
            known = dict(zip(files, matters, strict=True))
        self._known = {key: each for key, each in known.items() if not each.problem}
        # A link to a skill leads to the same file, so it is the same skill.
        skills: dict[str, Skill] = {}
        for shelf, found in zip(shelves, listed, strict=True):
            tallies = _tallies(host, shelf, problems) if found else None
            for file in found:
                skill = _skill(host, shelf, file, known[file.path, file.stamp])
                same = file.stamp if file.inode else file.path
                if first := skills.get(same):
                    readers = tuple(dict.fromkeys((*first.readers, *skill.readers)))
                    skill = replace(first, readers=readers)
                skills[same] = skill if tallies is None else _counted(skill, tallies)
        return Stock(
            tuple(shelves), tuple(skills.values()), tuple(sorted(problems)), tuple(projects)
        )

    def _front_matter(self, host: Host, file: FileInfo) -> FrontMatter:
        if file.size > LARGEST_BYTES:
            return FrontMatter(problem=_("It is larger than 2 MB, so it was not read."))
        try:
            return self._known.get((file.path, file.stamp)) or read_front_matter(
                host.read(file.path)
            )
        except HostDownError:
            raise
        except OSError as error:
            return FrontMatter(problem=_unreadable(file.path, error.strerror or error))


def _shelves(host: Host, layouts: Sequence[Layout], projects: Sequence[str]) -> list[Shelf]:
    def places() -> Iterator[tuple[Layout, str, str]]:
        for layout in layouts:
            yield from ((layout, path, "") for path in layout.skills)
        for project in projects:
            for layout in layouts:
                for path in layout.project_skills:
                    yield layout, host.join(project, *path.split("/")), project

    shelves: dict[str, Shelf] = {}
    for layout, path, project in places():
        shelf = shelves.get(path) or Shelf(host.name, path, (), project)
        if (reader := Reader(layout.agent, layout.profile)) not in shelf.readers:
            shelves[path] = replace(shelf, readers=(*shelf.readers, reader))
    return list(shelves.values())


def _skill_files(host: Host, shelf: Shelf, problems: list[str]) -> list[FileInfo]:
    """Not those in hidden folders, nor an example that another skill carries."""
    found: dict[tuple[str, ...], FileInfo] = {}
    for file in host.walk(shelf.path, (SKILL_FILE.lower(),)):
        *folders, name = file.path[len(shelf.path) + 1 :].split(host.separator)
        if file.error:
            problems.append(_unreadable(file.path, file.error))
        elif name.lower() == SKILL_FILE.lower() and folders:
            found[tuple(folders)] = file
    return [
        file
        for folders, file in sorted(found.items())
        if not any(name[0] == "." or folders[:at] in found for at, name in enumerate(folders))
    ]


def _skill(host: Host, shelf: Shelf, file: FileInfo, matter: FrontMatter) -> Skill:
    folder = file.path.rpartition(host.separator)[0]
    return Skill(
        host=host.name,
        folder=folder,
        file=file.path,
        name=matter.name or folder.rpartition(host.separator)[2],
        description=matter.description,
        problem=matter.problem,
        readers=shelf.readers,
        project=shelf.project,
    )


def _tallies(host: Host, shelf: Shelf, problems: list[str]) -> dict[str, _Tally] | None:
    if shelf.project or all(reader.agent != "hermes" for reader in shelf.readers):
        return None
    path = host.join(shelf.path, ".usage.json")
    try:
        return json.decode(host.read(path).decode("utf-8-sig"), type=dict[str, _Tally])
    except FileNotFoundError:
        return {}
    except HostDownError:
        raise
    except (OSError, UnicodeError, DecodeError) as error:
        problems.append(_unreadable(path, error))
        return None


def _counted(skill: Skill, tallies: dict[str, _Tally]) -> Skill:
    tally = tallies.get(skill.name, _Tally())
    at = tally.last_used_at
    at_ms = int(at.replace(tzinfo=at.tzinfo or UTC).timestamp() * 1000) if at else 0
    uses = (skill.uses or 0) + tally.use_count
    return replace(skill, uses=uses, last_used_ms=max(at_ms, skill.last_used_ms))


def _unreadable(path: str, cause: object) -> str:
    return _("{path} could not be read: {cause}").format(path=path, cause=cause)
