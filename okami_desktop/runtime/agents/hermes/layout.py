"""A profile's config, instruction, skill and log files."""

from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.hosts.base import Host


def layout(host: Host, profile: str, folder: str) -> Layout:
    memories = (host.join(folder, "memories", name) for name in ("MEMORY.md", "USER.md"))
    return Layout(
        agent="hermes",
        profile=profile,
        configs=(host.join(folder, "config.yaml"), host.join(folder, ".env")),
        instructions=(host.join(folder, "SOUL.md"), *memories),
        skills=(host.join(folder, "skills"),),
        logs=(host.join(folder, "logs", "agent.log"),),  # errors.log and gateway.log repeat it.
        project_instructions=("AGENTS.md", ".hermes.md", "HERMES.md"),
    )
