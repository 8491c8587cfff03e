"""Which files may be read and changed, and where a link may lead. Blocks."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from okami_desktop.domain.files import OutOfScopeError, ending
from okami_desktop.domain.layout import Layout
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host

_CLOSED_FOLDERS = {".ssh", ".gnupg", ".aws", ".kube", ".docker", ".password-store", ".git"}


class Scoped(NamedTuple):
    path: str
    real_path: str
    agent: str
    project: str = ""
    is_config: bool = False


def check(
    host: Host, path: str, layouts: Sequence[Layout], projects: Callable[[], list[str]]
) -> Scoped:
    refusal = _("{path} is not among the agents' files, so it is left alone.")
    if "\0" in path:
        raise OutOfScopeError(refusal.format(path=repr(path)))
    path = host.resolve(path)
    real = host.real_path(path)
    is_closed = bool(_CLOSED_FOLDERS & set(real.lower().split(host.separator)))
    for scoped, stays_inside in _claims(host, path, real, layouts, projects):
        if stays_inside and not is_closed:
            return scoped
        if real != path:
            refusal = _("{path} leads to {target}, outside the agents' files, so it is left alone.")
    raise OutOfScopeError(refusal.format(path=path, target=real))


def memory_pattern(host: Host, layout: Layout, project: str) -> str:
    dashed = re.sub(r"[^A-Za-z0-9]", "-", project)
    return host.join(layout.project_memories, dashed, "memory", "*.md")


def name_matches(pattern: str, name: str) -> bool:
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def _claims(
    host: Host, path: str, real: str, layouts: Sequence[Layout], projects: Callable[[], list[str]]
) -> Iterator[tuple[Scoped, bool]]:
    """Each scope that names the path, and whether its links end where that scope allows."""
    folder, _separator, name = path.rpartition(host.separator)
    is_alike = ending(real) == ending(path)

    def is_named(patterns: Sequence[str], *base: str) -> bool:
        if base:
            patterns = [host.join(*base, *each.split("/")) for each in patterns]
        parts = (each.rpartition(host.separator) for each in patterns)
        return any(above == folder and name_matches(last, name) for above, _sep, last in parts)

    def is_within(above: str) -> bool:
        return real == path or host.contains(host.real_path(above), real)

    for layout in layouts:
        # The user made the links in an agent's home, usually into a repository of dotfiles.
        if is_named((*layout.configs, *layout.instructions)):
            scoped = Scoped(path, real, layout.agent, "", is_named(layout.configs))
            yield scoped, is_alike and (is_within(folder) or is_within(host.home))
        for root in layout.skills:
            if host.contains(root, folder):
                scoped = Scoped(path, real, layout.agent)
                yield scoped, is_within(root)
                yield scoped, any(map(is_within, _skills_above(host, root, folder)))
                yield scoped, name == "SKILL.md" and is_alike and is_within(host.home)
    # A project may be a stranger's, and so may its links.
    for project in filter(None, projects()):
        for layout in layouts:
            if layout.project_memories and is_named([memory_pattern(host, layout, project)]):
                yield Scoped(path, real, layout.agent, project), is_alike and is_within(folder)
            if not host.contains(project, path):
                continue
            is_config = is_named(layout.project_configs, project)
            roots = (host.join(project, *each.split("/")) for each in layout.project_skills)
            if (
                is_config
                or is_named(layout.project_instructions, project)
                or any(host.contains(root, folder) for root in roots)
            ):
                scoped = Scoped(path, real, layout.agent, project, is_config)
                yield scoped, is_alike and is_within(project)


def _skills_above(host: Host, root: str, folder: str) -> Iterator[str]:
    """A whole skill may be a link to where the user keeps it."""
    while folder != root:
        if host.stat(host.join(folder, "SKILL.md")):
            yield folder
        folder = folder.rpartition(host.separator)[0]
