"""A conversation as a Markdown document."""

import re

from okami_desktop.domain.conversation import Action, Role, Step, notice_label
from okami_desktop.domain.periods import iso
from okami_desktop.domain.sessions import Session
from okami_desktop.i18n import _

LANGUAGES = {Action.RUN: "bash", Action.EDIT: "diff"}


def header(session: Session, agent: str, depth: int) -> str:
    title = _escape(session.name)
    if session.parent_row is not None:
        title = _("Subagent: {title}").format(title=title)
    usage = session.usage
    cost = _("${cost:,.4f} at API list price").format(cost=usage.cost_usd)
    if usage.unpriced_tokens:
        cost += ", " + _("{tokens} tokens unpriced").format(tokens=f"{usage.unpriced_tokens:,}")
    facts = {
        _("Agent"): agent,
        _("Session"): code_span(session.id),
        _("Project"): code_span(session.project),
        _("Branch"): code_span(session.branch),
        _("Started"): iso(session.started_ms),
        _("Tokens"): f"{usage.tokens:,}",
        _("Cost"): cost,
    }
    lines = "".join(f"- {name}: {value}\n" for name, value in facts.items() if value)
    return f"{'#' * min(depth, 6)} {title}\n\n{lines}\n"


def step_section(step: Step, depth: int) -> str:
    entry = step.entry
    if entry.role in (Role.PROMPT, Role.ANSWER):
        speaker = _("User") if entry.role is Role.PROMPT else _("Assistant")
        return f"{'#' * min(depth, 6)} {speaker}\n\n{_close_fence(entry.text)}\n\n"
    if entry.role is not Role.TOOL_CALL:
        label = _("Thinking") if entry.role is Role.THINKING else notice_label(entry)
        return f"> **{label}** {entry.text}".rstrip().replace("\n", "\n> ") + "\n\n"
    failed = f"({_('failed')})" * step.failed
    parts = [
        " ".join(filter(None, (f"**{_escape(entry.name)}**", code_span(entry.target), failed)))
    ]
    if entry.text:
        parts.append(fence(entry.text, LANGUAGES.get(entry.action, "")))
    if step.result and step.result.text:
        parts.append(fence(step.result.text))
        if step.result.omitted:
            parts.append("*" + _("{count} more characters").format(count=step.result.omitted) + "*")
    return "\n\n".join(parts) + "\n\n"


def fence(text: str, language: str = "") -> str:
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def code_span(text: str) -> str:
    ticks, padding = "`" * (_longest_ticks(text) + 1), " " * ("`" in text)
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}" if text else ""


def open_fence(lines: list[str], opener: str = "") -> str:
    """The line that began the code block which these lines leave open, if any."""
    for line in lines:
        if found := re.match(r" {0,3}(`{3,}(?!.*`)|~{3,})(.*)", line):
            if not opener:
                opener = line.strip()
            elif found[1].startswith(fence_marks(opener)) and not found[2].strip():
                opener = ""
    return opener


def fence_marks(opener: str) -> str:
    return opener[: len(opener) - len(opener.lstrip(opener[0]))]


def _close_fence(text: str) -> str:
    """A reply that was cut off in a code block must not swallow the rest of the document."""
    opener = open_fence(text.splitlines())
    return f"{text}\n{fence_marks(opener)}" if opener else text


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _escape(text: str) -> str:
    return re.sub(r"[\\`*<\[\]]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
