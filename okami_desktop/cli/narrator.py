"""Prints a run: the answer to stdout, and what the agent does on the way to stderr."""

import re
import sys

from okami_desktop.cli.output import warn
from okami_desktop.domain.conversation import (
    Entry,
    Notice,
    Role,
    notice_label,
    one_line,
    printable,
)
from okami_desktop.domain.orders import CONTINUED, News
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _

HEADLINE_SOURCE = 2000
_LAST_WORD = re.compile(r"[^\s。，、]*")  # Matched against the reversed text.


class Narrator:
    def __init__(self) -> None:
        self._answer: Entry | None = None  # The one that may still grow.
        self._printed: dict[str, int] = {}  # Characters of each answer.
        self._last = ""  # The end of all that is on stdout.
        self._told: set[object] = set()

    def tell(self, news: News) -> None:
        for entry in news.entries:
            if entry.role is Role.ANSWER:
                self._stream(entry)
            elif line := _line(entry, news.cwd):
                self._once((entry.identity, line), line, ends_answer=entry.role is Role.TOOL_CALL)
        if news.is_held:
            self._once("held", _("Waits for a free slot"))
        if news.trouble and news.trouble not in self._told:
            self._told.add(news.trouble)
            warn(news.trouble)
        asked = {each.id for each in news.requests}
        if asked - self._told or news.ending:
            self._told |= asked
            self.end_answer()

    def end_answer(self) -> None:
        self._flush()
        if self._last and not self._last.endswith("\n"):
            self._write("\n")

    def _stream(self, entry: Entry) -> None:
        if self._answer and self._answer.ref != entry.ref:
            self._flush()
        self._answer = entry
        self._print(entry.ref, _settled(printable(entry.text)))

    def _flush(self) -> None:
        if answer := self._answer:
            self._answer = None
            self._print(answer.ref, printable(answer.text))

    def _print(self, ref: str, text: str) -> None:
        done = self._printed.get(ref, 0)
        if new := mask(text)[done:]:
            if self._last and not done and not ref.endswith(CONTINUED):
                self._write("\n" * (2 - len(self._last) + len(self._last.rstrip("\n"))))
            self._printed[ref] = done + len(new)
            self._write(new)

    def _write(self, text: str) -> None:
        self._last = (self._last + text)[-2:]
        print(text, end="", flush=True)

    def _once(self, key: object, line: str, *, ends_answer: bool = False) -> None:
        if key not in self._told:
            self._told.add(key)
            if ends_answer:
                self.end_answer()
            print(f"· {line}", file=sys.stderr)


def _settled(text: str) -> str:
    """Without the end that more text could turn into a secret. Only a password has spaces."""
    line = text.rpartition("\n")[2]
    word = _LAST_WORD.match(line[::-1])
    return text[: len(text) - (word.end() if word and "passw" not in line.lower() else len(line))]


def _line(entry: Entry, cwd: str) -> str:
    words = one_line(mask(printable((entry.target or entry.text)[:HEADLINE_SOURCE])))
    words = words.replace(cwd + "/", "")
    if entry.role is Role.TOOL_CALL and words:
        return f"{one_line(printable(entry.name))}: {words}"
    if entry.role is Role.TOOL_RESULT and entry.failed:
        return f"{_('Failed')}: {words}"
    # How the run ended is said last, with the next step.
    if entry.role is Role.NOTICE and entry.name not in (Notice.ERROR, Notice.INTERRUPTED):
        return f"{notice_label(entry)}: {words}".removesuffix(": ")
    return ""
