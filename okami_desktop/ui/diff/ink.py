"""Syntax colours and changed words. Slow, so it runs off the UI thread."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from okami_desktop.domain.changes import DiffLine
from okami_desktop.ui.transcript.markup import LONGEST_HIGHLIGHTED_LINE, lexer, token_tone

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LEAST_LIKENESS = 0.4  # Below it a line was replaced rather than edited.
LINES_TRIED = 6
_WORD = re.compile(r"\w+|\s+|.")

Colour = tuple[int, int, str]
Mark = tuple[int, int]


class Ink(NamedTuple):
    colours: Sequence[Colour] = ()
    marks: Sequence[Mark] = ()


PLAIN = Ink()


def ink(path: str, lines: Sequence[DiffLine]) -> list[Ink]:
    """For lines that follow each other. Each version of the file is read as a text of its own."""
    texts = [line.text if len(line.text) <= LONGEST_HIGHLIGHTED_LINE else "" for line in lines]
    colours: dict[int, tuple[Colour, ...]] = {}
    if found := _lexer_for(path.rpartition("/")[2]):
        for absent in "+-" if any(line.sign == "-" for line in lines) else "-":
            places = [place for place, line in enumerate(lines) if line.sign != absent]
            code = "".join(f"{texts[place]}\n" for place in places)
            opener = "" if 1 in (lines[0].old, lines[0].new) else _opener(found, code)
            coloured = _colours(found, opener + code)[bool(opener) :]
            colours.update(zip(places, coloured, strict=False))
    marks = dict(_marks(lines, texts))
    return [Ink(colours.get(place, ()), marks.get(place, ())) for place in range(len(lines))]


@lru_cache(maxsize=256)
def _lexer_for(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(name)
    return lexer(found.aliases[0]) if found and found.aliases else None


def _colours(found: "Lexer", code: str) -> list[tuple[Colour, ...]]:
    lines: list[list[Colour]] = [[]]
    column = 0
    for _start, kind, token in found.get_tokens_unprocessed(code):
        tone = token_tone(kind)
        for number, part in enumerate(token.split("\n")):
            if number:
                lines.append([])
                column = 0
            if tone and part:
                lines[-1].append((column, column + len(part), tone))
            column += len(part)
    return [tuple(line) for line in lines]


def _opener(found: "Lexer", code: str) -> str:
    """A hunk may begin inside a docstring or comment, whose end would be read as a start."""
    if found.name == "Python":
        before, quotes, after = code.partition('"""')
        opens = re.search(r"(^|[:=(,]\s*|\b[rfb]{1,2})\Z", before) or after[:1] not in "\n)"
        return '"""\n' if quotes and not opens else ""
    return "/*\n" if re.search(r"(^|\s)\*/$", code.partition("/*")[0], re.MULTILINE) else ""


def _marks(
    lines: Sequence[DiffLine], texts: Sequence[str]
) -> Iterator[tuple[int, tuple[Mark, ...]]]:
    runs = [(sign, list(run)) for sign, run in groupby(range(len(lines)), lambda i: lines[i].sign)]
    for (first, removed), (second, added) in pairwise(runs):
        if (first, second) != ("-", "+"):
            continue
        for old in removed:
            tried = [_Comparison(texts[old], texts[new]) for new in added[:LINES_TRIED]]
            best = max(tried, key=lambda each: each.likeness, default=None)
            if best and best.likeness >= LEAST_LIKENESS:
                place = tried.index(best)
                yield old, best.marks(0)
                yield added[place], best.marks(1)
                added = added[place + 1 :]


class _Comparison:
    def __init__(self, old: str, new: str) -> None:
        self._words = _WORD.findall(old), _WORD.findall(new)
        self._blocks = SequenceMatcher(None, *self._words).get_matching_blocks()
        shared = (word for at, _at, size in self._blocks for word in self._words[0][at : at + size])
        letters = len("".join(old.split() + new.split()))
        self.likeness = 2 * len("".join(map(str.strip, shared))) / letters if letters else 0

    def marks(self, side: int) -> tuple[Mark, ...]:
        words = self._words[side]
        columns = [0, *accumulate(map(len, words))]
        marks: list[Mark] = []
        done = 0
        for block in self._blocks:
            if block[side] > done:
                start = columns[done]
                if marks and start - marks[-1][1] == 1 and words[done - 1].isspace():
                    start = marks.pop()[0]  # One phrase, rather than each of its words.
                marks.append((start, columns[block[side]]))
            done = block[side] + block.size
        return tuple(marks)
