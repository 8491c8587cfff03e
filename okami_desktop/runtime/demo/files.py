"""Instruction and config files for the demo's agents, and for one project inside its home."""

from pathlib import Path

PROJECT = "code", "storefront"
_HABITS = """\
# How I work

## Code

- Keep functions short, and name them after what they return.
- Run `make test` before you call something done.
- Ask before adding a dependency.

## Commits

Use a short imperative subject. Say **why** in the body.

## Never

| What | Instead |
|---|---|
| Push to `main` | Open a pull request |
| Edit a released migration | Add a new one |
"""
_FILES = {
    ".claude/CLAUDE.md": _HABITS,
    ".claude/agents/reviewer.md": """\
---
name: reviewer
description: Reads a diff and lists what could break.
tools: Read, Grep
---

Look for missing tests and unhandled errors. Do not change any file.
""",
    ".claude/settings.json": """\
{
  "model": "sonnet",
  "cleanupPeriodDays": 60,
  "includeCoAuthoredBy": false,
  "permissions": {
    "allow": ["Bash(make test)", "Bash(git diff:*)"],
    "deny": ["Read(./.env)"]
  },
  "env": {
    "SENTRY_AUTH_TOKEN": "demo-0000-not-a-real-token",
    "BASH_DEFAULT_TIMEOUT_MS": "120000"
  }
}
""",
    ".codex/AGENTS.md": _HABITS,
    ".codex/config.toml": """\
# Slower, but better at migrations.
model_reasoning_effort = "high"
approval_policy = "on-request"

[sandbox_workspace_write]
network_access = false

[mcp_servers.tickets]
command = "tickets-mcp"
args = ["--read-only"]
env = { TICKETS_KEY = "demo-1111-not-a-real-key" }
""",
    ".gemini/.env": "# The team's key.\nGEMINI_API_KEY=demo-2222-not-a-real-key\nDEBUG=false\n",
    "code/storefront/AGENTS.md": """\
# Storefront

Prices are whole cents. Start the shop with `make dev`.
""",
}


def write_files(home: str) -> None:
    for name, text in _FILES.items():
        path = Path(home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
