"""What a member is told about itself. The user's copy of a prompt wins over ours."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template

from okami_desktop.assets import asset_path
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.events import ScheduledEvent
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.team import Member, Project, in_tree_order
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder

LONGEST_SNAPSHOT = 14_000  # Characters, of up to four bytes each.


def role_text(folder: DataFolder, roles: Iterable[str], facts: Mapping[str, object]) -> str:
    """Blocks."""
    texts = (Template(_read(folder, role)).safe_substitute(facts).strip() for role in roles)
    return "\n\n".join(texts)


def memory_text(
    notes: str,
    projects: Iterable[Project],
    members: Mapping[str, Member],
    events: Iterable[ScheduledEvent],
) -> str:
    """For the assistant, as its process starts."""
    lines = {
        "Open projects": [f"- {each.id}: {each.name}" for each in projects],
        "Agents": [_line(each) for each in in_tree_order(members) if each.depth],
        "Scheduled events": [
            f"- {each.id}, for {each.receiver}: {one_line(mask(each.payload[:1000]))}"
            for each in events
        ],
    }
    state = "\n\n".join(f"{title}:\n" + ("\n".join(e) or "- none") for title, e in lines.items())
    return (
        f"# Your notes\n\n{notes.strip() or 'None yet.'}\n\n"
        f"# The team when you were last started\n\n{state[:LONGEST_SNAPSHOT]}"
    )


def _line(member: Member) -> str:
    project = f", project {member.project_id}" if member.project_id else ""
    facts = f"{member.agent}, {member.health}{project}"
    return f"{'  ' * (member.depth - 1)}- {member.name} ({facts}): {one_line(member.task)}"


def _read(folder: DataFolder, role: str) -> str:
    own = Path(folder.path, "prompts", f"{role}.md")
    path = own if own.exists() else Path(asset_path("prompts", own.name))
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        message = _("Cannot read {path}: {cause}. Save it as UTF-8, or delete it.")
        raise AgentError(message.format(path=path, cause=error), Fault.SETUP) from error
