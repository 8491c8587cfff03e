"""The files of every agent on a host, the user's own runtimes included. Blocks."""

from okami_desktop.domain.layout import Layout
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.hosts.base import Host


def layouts(host: Host, settings: Settings) -> list[Layout]:
    found = [layout for kind in KINDS.values() for layout in kind.layouts(host)]
    for name, runtime in settings.runtimes.items():
        home = host.resolve(runtime.home)
        configs = tuple(
            host.resolve(path if path.startswith(("/", "~")) else host.join(home, path))
            for path in runtime.configs
        )
        found.append(
            Layout(
                agent=name,
                configs=configs,
                instructions=(host.join(home, "*.md"), host.join(home, "workspace", "*.md")),
                skills=(host.join(home, "skills"),),
                logs=(host.join(home, "logs", "*.log"),),
            )
        )
    return found
