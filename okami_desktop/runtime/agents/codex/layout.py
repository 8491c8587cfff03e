"""Its config, instruction, skill and log files."""

from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.hosts.base import Host


def layout(host: Host) -> Layout:
    home = host.setting("CODEX_HOME", ".codex")
    return Layout(
        agent="codex",
        configs=tuple(
            host.join(home, name) for name in ("config.toml", "*.config.toml", "hooks.json")
        ),
        instructions=(host.join(home, "AGENTS.md"), host.join(home, "AGENTS.override.md")),
        skills=(host.join(home, "skills"), host.join(host.home, ".agents", "skills")),
        logs=(host.join(home, "log", "*.log"), host.join(home, "logs_*.sqlite")),
        project_configs=(".codex/config.toml",),
        project_instructions=("AGENTS.md",),
        project_skills=(".agents/skills",),
    )
