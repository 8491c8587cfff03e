"""What is said of a changed file."""

from okami_desktop.domain.changes import FileChange, Omission, Status
from okami_desktop.i18n import N_, _
from okami_desktop.ui import formats
from okami_desktop.ui.diff.section import Section
from okami_desktop.ui.diff.wrapping import visible
from okami_desktop.ui.text import Span

STATUSES: dict[Status, tuple[str, str, str]] = {
    "added": (N_("Added"), "square-plus", "success"),
    "deleted": (N_("Deleted"), "square-minus", "danger"),
    "modified": (N_("Modified"), "square-dot", "warning"),
    "renamed": (N_("Renamed"), "square-arrow-right", "cyan"),
}
_OMISSIONS: dict[Omission, str] = {
    "binary": N_("A binary file."),
    "large": N_("Too large to show. Read it in your editor."),
    "overflow": N_("The diff is too large to show this file too. Read it in your editor."),
    "repository": N_("A git repository. Only its commit is recorded, not its files."),
    "unreadable": N_("Git cannot read this, so a merge leaves it out."),
}
_EXECUTABLE, LINK_MODE = "100755", "120000"


def mark(section: Section, conflicts: frozenset[str]) -> tuple[str, str, str]:
    """A word, an icon and a tone."""
    if section.is_gone:
        return _("Unchanged"), "square", "mute"
    if section.file.path in conflicts:
        return _("Conflict"), "triangle-alert", "danger"
    word, icon, tone = STATUSES[section.file.status]
    return _(word), icon, tone


def reason(section: Section) -> str:
    file = section.file
    if section.is_gone:
        return _("This file is no longer among the changes.")
    if file.omitted:
        return _(_OMISSIONS[file.omitted])
    if file.status in ("added", "deleted"):
        return _("An empty file.")
    return _("Its content is unchanged.")


def details(file: FileChange) -> list[str]:
    said = []
    if file.old_path:
        said.append(_("from {path}").format(path=visible(file.old_path)))
    if file.new_mode == LINK_MODE:
        said.append(_("symbolic link"))
    elif file.new_mode == _EXECUTABLE != file.old_mode:
        said.append(_("now executable"))
    elif file.old_mode == _EXECUTABLE and file.new_mode not in ("", _EXECUTABLE):
        said.append(_("no longer executable"))
    return said


def counts(added: int, removed: int, comments: int = 0) -> list[Span]:
    spans = [Span(str(comments), "orange", "small", "message-square")] * bool(comments)
    spans += [Span(f"+{formats.number(added)}", "success", "mono")] * bool(added)
    return spans + [Span(f"−{formats.number(removed)}", "danger", "mono")] * bool(removed)
