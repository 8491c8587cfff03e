"""How agents and their CLIs know `okami mcp`."""

SERVER = "okami"
TOKEN_VARIABLE = "OKAMI_AGENT_TOKEN"


def spellings(tool: str) -> tuple[str, ...]:
    """As Claude Code and Hermes, Codex, Gemini CLI and OpenCode name one of its tools."""
    return f"mcp__{SERVER}__{tool}", f"{SERVER}.{tool}", f"mcp_{SERVER}_{tool}", f"{SERVER}_{tool}"
