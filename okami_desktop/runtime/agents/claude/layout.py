"""Its config, instruction, skill and log files."""

from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.agents.claude import ACCOUNT_FILE, HOME_VARIABLE
from okami_desktop.runtime.hosts.base import Host


def layout(host: Host) -> Layout:
    home = host.setting(HOME_VARIABLE, ".claude")
    return Layout(
        agent="claude",
        configs=(
            host.join(home, "settings.json"),
            host.join(host.setting(HOME_VARIABLE), ACCOUNT_FILE),
        ),
        instructions=tuple(
            host.join(home, *name.split("/")) for name in ("CLAUDE.md", "agents/*.md", "rules/*.md")
        ),
        skills=(host.join(home, "skills"),),
        logs=(host.join(home, "debug", "*.txt"),),
        project_configs=(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
        project_instructions=(
            "CLAUDE.md",
            "CLAUDE.local.md",
            ".claude/CLAUDE.md",
            ".claude/agents/*.md",
            ".claude/rules/*.md",
        ),
        project_skills=(".claude/skills",),
        project_memories=host.join(home, "projects"),
    )
