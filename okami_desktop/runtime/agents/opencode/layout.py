"""Its config, instruction, skill and log files."""

from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.hosts.base import Host


def layout(host: Host) -> Layout:
    home = host.join(host.setting("XDG_CONFIG_HOME", ".config"), "opencode")
    data = host.join(host.setting("XDG_DATA_HOME", ".local", "share"), "opencode")
    shared = (host.join(host.home, name, "skills") for name in (".claude", ".agents"))
    return Layout(
        agent="opencode",
        configs=(host.join(home, "opencode.json"), host.join(home, "opencode.jsonc")),
        instructions=(host.join(home, "AGENTS.md"), host.join(home, "agents", "*.md")),
        skills=(host.join(home, "skills"), *shared),
        logs=(host.join(data, "log", "*.log"),),
        project_configs=("opencode.json", "opencode.jsonc"),
        project_instructions=("AGENTS.md", ".opencode/agents/*.md"),
        project_skills=(".opencode/skills", ".claude/skills", ".agents/skills"),
    )
