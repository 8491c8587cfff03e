"""The agent kinds. To add one, subclass AgentKind in a package of its own and list it here."""

from okami_desktop.runtime.agents.claude import Claude
from okami_desktop.runtime.agents.codex import Codex
from okami_desktop.runtime.agents.gemini import Gemini
from okami_desktop.runtime.agents.hermes import Hermes
from okami_desktop.runtime.agents.kind import AgentKind
from okami_desktop.runtime.agents.opencode import OpenCode

KINDS: dict[str, AgentKind] = {
    kind.id: kind for kind in (Claude(), Codex(), OpenCode(), Gemini(), Hermes())
}


def agent_name(kind: str) -> str:
    return KINDS[kind].name if kind in KINDS else kind
