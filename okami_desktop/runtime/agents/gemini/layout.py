"""Its config, instruction, skill and log files."""

from okami_desktop.domain.layout import Layout
from okami_desktop.runtime.hosts.base import Host


def layout(host: Host) -> Layout:
    home = host.join(host.setting("GEMINI_CLI_HOME"), ".gemini")
    return Layout(
        agent="gemini",
        configs=(host.join(home, "settings.json"), host.join(home, ".env")),
        instructions=(host.join(home, "GEMINI.md"), host.join(home, "agents", "*.md")),
        skills=(host.join(home, "skills"), host.join(host.home, ".agents", "skills")),
        project_configs=(".gemini/settings.json",),
        project_instructions=("GEMINI.md",),
        project_skills=(".gemini/skills", ".agents/skills"),
    )
