"""A user's crontab as text. A change touches one line, and all others stay as they are."""

import re

from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.jobs import require_one_line
from okami_desktop.i18n import _

PAUSED = "#okami-paused# "
_JOB = re.compile(
    rf"(?P<mark>\ufeff?)(?P<pause>{PAUSED})?(?P<indent>[ \t]*)"
    r"(?P<schedule>@\w+|[-\d*~][^ \t]*(?:[ \t]+[^ \t]+){4})(?P<gap>[ \t]+)"
    r"(?P<command>[^ \t\r].*?)(?P<end>[ \t]*\r?)"
)
_ZONE = re.compile(r"""\ufeff?\s*CRON_TZ\s*=\s*(["']?)(.*?)\1\s*""")
_NO_JOB = re.compile(r"""\ufeff?[ \t]*(?:(?:#|(?:[\w.-]+|".*"|'.*')[ \t]*=)[^\r]*)?\r?""")
_BARE_PERCENT = re.compile(r"(?<!\\)(?:\\\\)*%")


class Entry(Struct, frozen=True):
    line: int
    schedule: str
    command: str
    is_paused: bool
    zone: str  # The CRON_TZ in force.
    comment: str  # The line above, if it is a comment that stands alone.
    has_carriage_return: bool


def entries(text: str) -> list[Entry]:
    found, zone, comments = [], "", list[str]()
    for number, line in enumerate(text.split("\n")):
        if setting := _ZONE.fullmatch(line):
            zone = setting[2]
        elif job := _JOB.fullmatch(line):
            comment = comments[0] if len(comments) == 1 else ""
            # A job or a setting that was commented out is no name, nor are the column headings.
            if _JOB.fullmatch(comment) or re.match(r"m\s+h\s+dom|\w+\s*=", comment):
                comment = ""
            schedule, is_paused = " ".join(job["schedule"].split()), bool(job["pause"])
            found.append(
                Entry(
                    number, schedule, job["command"], is_paused, zone, comment, "\r" in job["end"]
                )
            )
        words = line.lstrip("\ufeff \t")
        is_comment = words.startswith("#") and not words.startswith(PAUSED)
        comments = [*comments[-1:], words.strip("# \t\r")] if is_comment else []
    return found


def unread_lines(text: str) -> list[int]:
    """Those that are no job, setting or comment, counted from 1."""
    lines = enumerate(text.split("\n"), start=1)
    return [
        number for number, line in lines if not (_JOB.fullmatch(line) or _NO_JOB.fullmatch(line))
    ]


def has_input(command: str) -> bool:
    """Cron ends a command at a bare %, and feeds it the rest."""
    return bool(_BARE_PERCENT.search(command))


def is_cut_short(command: str) -> bool:
    """Its first bare % is inside quotes or a date format, so it was not meant to begin input."""
    head, *rest = _BARE_PERCENT.split(command, maxsplit=1)
    is_open = head.count("(") > head.count(")") or any(head.count(mark) % 2 for mark in "'\"`")
    return bool(rest) and (is_open or head.endswith("+"))


def last_zone(text: str) -> str:
    """The CRON_TZ that a new job comes under."""
    return entries(added(text, "@daily", "true"))[-1].zone


def added(text: str, schedule: str, command: str) -> str:
    _check(command, "")
    before, line = _ended(text), f"{_spelled(schedule)} {command.strip()}\n"
    # A comment at the end is about something else, and must not become this job's name.
    takes_name = any(entry.comment for entry in entries(before + line)[-1:])
    return before + "\n" * takes_name + line


def edited(text: str, entry: Entry, schedule: str, command: str) -> str:
    changes = {}
    if schedule.split() != entry.schedule.split():
        changes["schedule"] = _spelled(schedule)
    if command != entry.command:
        _check(command, entry.command)
        changes["command"] = command.strip()
    return _with_parts(text, entry, changes)


def paused(text: str, entry: Entry, is_paused: bool) -> str:
    return _with_parts(text, entry, {"pause": PAUSED * is_paused})


def removed(text: str, entry: Entry) -> str:
    """An empty line keeps the job's name from passing to the job below."""
    lines = _ended(text).split("\n")
    is_named = entry.comment and lines[entry.line + 1].strip()
    lines[entry.line : entry.line + 1] = [""] if is_named else []
    return "\n".join(lines)


def _with_parts(text: str, entry: Entry, changes: dict[str, str]) -> str:
    lines = text.split("\n")
    job = _JOB.fullmatch(lines[entry.line])
    assert job
    lines[entry.line] = "".join((job.groupdict("") | changes).values())
    return text if lines[entry.line] == job[0] else _ended("\n".join(lines))


def _spelled(schedule: str) -> str:
    """Not every cron takes @DAILY."""
    return " ".join(schedule.lower().split())


def _ended(text: str) -> str:
    """Cron refuses or ignores a last line that has no line end."""
    return text if text.endswith("\n") or not text else text + "\n"


def _check(command: str, before: str) -> None:
    if not command.strip():
        raise InvalidInputError(_("Write the command to run."))
    require_one_line(command.strip())
    if has_input(command) and not has_input(before):
        raise InvalidInputError(_("Cron ends a command at %. Write \\% for a percent sign."))
