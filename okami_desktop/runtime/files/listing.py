"""Finds the files that layouts name, asking for each folder once. Blocks."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from okami_desktop.domain.files import Listed, Topic
from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.files.scope import memory_pattern, name_matches
from okami_desktop.runtime.hosts.base import Host


def global_files(host: Host, layouts: Sequence[Layout], topic: Topic) -> list[Listed]:
    names, found = cache(host.names), []
    for layout in layouts:
        patterns: Sequence[str] = getattr(layout, topic)
        home = patterns[0].rpartition(host.separator)[0] if patterns else ""
        for pattern in patterns:
            folder, _separator, last = pattern.rpartition(host.separator)
            for name, exists in _matching(last, names(folder)):
                path = host.join(folder, name)
                shown = path[len(home) + 1 :] if host.contains(home, path) else name
                found.append(Listed(path, shown, (layout.agent,), layout.profile, exists))
    return list(dict.fromkeys(found))


def project_files(
    host: Host, layouts: Sequence[Layout], topic: Topic, project: str
) -> list[Listed]:
    """A file that several agents read is listed once. A folder that is gone offers nothing."""
    names = cache(host.names)
    found: dict[str, Listed] = {}
    is_there = bool(names(project)) or host.is_folder(project)
    for layout in layouts:
        for pattern in getattr(layout, f"project_{topic}") if is_there else ():
            *above, last = pattern.split("/")
            folder = host.join(project, *above)
            held = names(folder) if not above or above[0] in names(project) else []
            for name, exists in _matching(last, held):
                path = host.join(folder, name)
                known = found.get(path) or Listed(path, "/".join([*above, name]), (), "", exists)
                agents = tuple(dict.fromkeys((*known.agents, layout.agent)))
                found[path] = replace(known, agents=agents)
        if topic == "instructions" and layout.project_memories:
            folder, _separator, last = memory_pattern(host, layout, project).rpartition(
                host.separator
            )
            for name, _exists in _matching(last, names(folder)):
                path = host.join(folder, name)
                found[path] = Listed(path, f"memory/{name}", (layout.agent,))
    return sorted(found.values(), key=lambda each: not each.exists)


def _matching(pattern: str, names: list[str]) -> list[tuple[str, bool]]:
    if "*" not in pattern:
        return [(pattern, pattern in names)]
    return [(name, True) for name in sorted(names, key=str.lower) if name_matches(pattern, name)]
