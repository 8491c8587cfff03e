"""Whether the user has typed something to a terminal and not sent it yet.

Keys alone do not tell: most of those given to vim or less are no text. So the screen has the say.
"""

import re

from okami_desktop.domain.terminals import Screen, without_styles

SHORTEST = 3
PASTED = "pasted"  # Agent CLIs show a long paste as a note with this word.
_PROMPT = re.compile(r"[$#>❯›➜»]\s|(?<!\d)%\s")
_INDENTED_INPUT = re.compile(r"^[❯›]\s(.*(?:\n(?:  .*)?)*\n  .*)\Z", re.MULTILINE)
_SENDS_OR_DROPS = re.compile("(?<!\x1b)\r|[\x03\x15]")
_ESCAPED = re.compile(r"\x1b(?:\[M...|\[[^@-~]*[@-~]|.|$)", re.DOTALL)


def squeezed(text: str) -> str:
    """Without what a program adds or drops when it lays text out."""
    return re.sub(r"[\s\x00-\x1f\u2500-\u259f]+", "", text).casefold()


def _since_prompt(rows: list[str]) -> str:
    """The rows end at the cursor. An agent CLI indents the further lines of its input."""
    if prompt := _PROMPT.search(rows[-1]):
        return rows[-1][prompt.end() :]
    block = _INDENTED_INPUT.search("\n".join(rows))
    return block[1] if block else ""


class Draft:
    def __init__(self, *, may_exist: bool) -> None:
        """It may exist in a terminal that was used while we did not see the keys."""
        self.may_exist = may_exist
        self._typed = ""

    def type(self, keys: str) -> None:
        *sent, rest = _SENDS_OR_DROPS.split(keys)
        if sent:
            self.drop()
        self.may_exist = self.may_exist or bool(rest)
        for char in _ESCAPED.sub("", rest):
            self._typed = self._typed[:-1] if char in "\x7f\x08" else self._typed + char

    def paste(self, text: str) -> None:
        self._typed, self.may_exist = self._typed + text[:100], True

    def drop(self) -> None:
        self._typed, self.may_exist = "", False

    def is_on(self, screen: Screen) -> bool:
        if not (self.may_exist and screen.pages):
            return False
        x, y = screen.cursor
        rows = [without_styles(row) for row in screen.pages[-1]]
        if len(squeezed(_since_prompt([*rows[:y], rows[y][:x].ljust(x)]))) >= SHORTEST:
            return True
        # The prompt is of an unknown kind, or the cursor has been moved back.
        typed = squeezed(self._typed)
        shown = squeezed("".join(rows[max(y - 8, 0) : y + 9] if screen.shows_cursor else rows))
        return len(typed) >= SHORTEST and (typed[:8] in shown or typed[-8:] in shown)
