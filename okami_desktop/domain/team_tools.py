"""How agents, their CLIs and the user know the tools of `okami mcp`."""

from okami_desktop.i18n import N_, _

SERVER = "okami"
TOKEN_VARIABLE = "OKAMI_AGENT_TOKEN"
_LABELS = {
    "spawn_agent": N_("Start a worker"),
    "list_agents": N_("Look at the team"),
    "read_agent": N_("Read a worker"),
    "message_agent": N_("Send a message"),
    "stop_agent": N_("Stop a worker"),
    "kill_agent": N_("Kill a worker"),
    "report_status": N_("Report its status"),
    "complete": N_("Hand in the result"),
    "list_backends": N_("List the agent CLIs"),
    "list_projects": N_("List the projects"),
    "add_project": N_("Open a project"),
    "complete_project": N_("Complete a project"),
    "read_notes": N_("Read its notes"),
    "write_notes": N_("Write its notes"),
    "search_sessions": N_("Search past sessions"),
    "read_session": N_("Read a past session"),
    "schedule_event": N_("Schedule an event"),
    "list_events": N_("List the events"),
    "cancel_event": N_("Cancel an event"),
    "slack_reply": N_("Reply in Slack"),
    "desktop_screenshot": N_("Look at the screen"),
    "desktop_mouse": N_("Use the mouse"),
    "desktop_keyboard": N_("Use the keyboard"),
    "desktop_release": N_("Give up the desktop"),
}


def spellings(tool: str) -> tuple[str, ...]:
    """As Claude Code and Hermes, Codex, Gemini CLI and OpenCode name one of its tools."""
    return f"mcp__{SERVER}__{tool}", f"{SERVER}.{tool}", f"mcp_{SERVER}_{tool}", f"{SERVER}_{tool}"


_BY_SPELLING = {each: label for tool, label in _LABELS.items() for each in spellings(tool)}


def tool_label(name: str) -> str:
    """Empty for a tool that is not ours."""
    return _(_BY_SPELLING[name]) if name in _BY_SPELLING else ""
