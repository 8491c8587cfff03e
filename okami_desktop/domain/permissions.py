"""Which of an agent's requests Okami may answer for the user."""

import re
from collections.abc import Container
from urllib.parse import urlsplit

from okami_desktop.domain.conversation import Action, one_line
from okami_desktop.domain.driving import Ask, Mode, Request
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _

EDITS = "edits"  # This grant is Mode.EDIT.
GLANCE_CHARACTERS = 240
GLANCE_LINES = 6
# An edit to one of these changes what runs unasked: git's hooks, an agent's rules, a shell's.
_POWERFUL = re.compile(
    r"(?:^|[\\/])(?:\.(?:git|gitconfig|husky|claude|codex|agents|opencode|gemini|cursor|vscode|"
    r"hermes|envrc|mcp\.json|claude\.json|ssh|bashrc|zshrc|zshenv|(?:bash_|z)?profile|"
    r"config[\\/](?:git|opencode|fish))|opencode\.jsonc?|okami[\\/]config\.toml)"
    r"[. ]*(?:$|[\\/])"  # Windows drops dots and spaces at the end of a name.
    r"(?:(?<=\.git.)|(?!worktrees[\\/]))",  # Agents keep checkouts of their own there.
    re.IGNORECASE,
)
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
)


def is_powerful(path: str) -> bool:
    return _POWERFUL.search(path) is not None


def grant_for(request: Request) -> str:
    """What "allow for this task" would cover. Empty if it cannot be offered."""
    call = request.call
    if request.kind is not Ask.PERMISSION or request.is_unusual:
        return ""
    if request.worker_place:
        return f"workers:{request.worker_place}"
    if call.action is Action.EDIT:
        return EDITS if call.files else ""
    if call.action is Action.RUN:
        return f"run:{call.text}" if call.text else ""
    if call.action is Action.WEB and (site := _site(call.target)):
        return f"site:{site}"
    return f"tool:{call.name}" if call.name else ""


def grant_label(grant: str) -> str:
    kind, _colon, what = grant.partition(":")
    words = {
        EDITS: _("Edits inside this task's folder"),
        "run": _("This exact command: {what}"),
        "site": _("Pages on {what}"),
        "workers": _("Starting workers in {what}"),
        "tool": _("Every use of {what}"),
    }
    return words[kind].format(what=one_line(mask(what), 90))


def is_allowed(request: Request, mode: Mode, grants: Container[str]) -> bool:
    if request.needs_user:
        return False
    if mode is Mode.SKIP:
        return request.kind is Ask.PERMISSION
    grant = grant_for(request)
    return mode is Mode.EDIT if grant == EDITS else bool(grant) and grant in grants


def exact(text: str) -> str:
    """With the characters spelled out that could hide a part of what is being allowed."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def at_a_glance(request: Request) -> str:
    """The request for a notification. Empty if it cannot be judged from so little."""
    call = request.call
    if request.kind is not Ask.PERMISSION or request.is_unusual:
        return ""
    lines = exact(call.text).splitlines()
    if call.action is Action.EDIT:  # An edit in the task's folder is reviewed as a diff anyway.
        shown = [one_line(line, 70) for line in lines if line.startswith(("+", "-"))]
        return mask("\n".join(shown[:GLANCE_LINES] + ["…"] * (len(shown) > GLANCE_LINES))) or "…"
    text = "\n".join(lines or [exact(call.target)])
    is_whole = len(text) <= GLANCE_CHARACTERS and len(lines) <= GLANCE_LINES and mask(text) == text
    return text if is_whole else ""


def _site(address: str) -> str:
    try:
        # A browser ends the host at a backslash; Python does not.
        return urlsplit(address.replace("\\", "/")).hostname or ""
    except ValueError:
        return ""
