"""Syntax colours, found off the UI thread."""

import re

from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.ui.transcript.markup import LONGEST_HIGHLIGHTED_LINE, lexer, token_tone

Run = tuple[int, int, str]  # Start, length and tone, in UTF-16 units as Qt counts them.
_PROSE_TONES = {"Heading": "orange", "Subheading": "orange", "Strong": "warning", "Emph": "violet"}
_LONG_LINE = re.compile(rf"^.{{{LONGEST_HIGHLIGHTED_LINE * 4},}}", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(---\n.*?\n---)\n", re.DOTALL)


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def colour(text: str, language: str) -> list[list[Run]]:
    """For each line."""
    if language == "markdown" and (top := _FRONT_MATTER.match(text)):
        return colour(top[1], "yaml") + _colour(text[top.end() :], language)
    return _colour(text, language)


def _colour(text: str, language: str) -> list[list[Run]]:
    text = _LONG_LINE.sub("", text)
    found, at = lexer(language), 0
    lines: list[list[Run]] = [[]]
    for kind, piece in found.get_tokens(text) if found else [("", text)]:
        tone = token_tone(kind) or _PROSE_TONES.get(str(kind).rpartition(".")[2], "")
        for index, part in enumerate(piece.split("\n")):
            if index:
                lines.append([])
                at = 0
            if tone and part:
                lines[-1].append((at, units(part), tone))
            at += units(part)
    for runs, line in zip(lines, text.split("\n"), strict=False):
        runs += ((units(line[: m.start()]), len(m[0]), "magenta") for m in TOKEN.finditer(line))
    return lines
