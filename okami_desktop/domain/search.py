"""What a search means: words, phrases, code and CJK text, without case or accents."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from msgspec import Struct

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.i18n import _

MAX_QUERY_LENGTH = 1000

# These scripts put no spaces between words, so each character is indexed as a word.
_UNSPACED = (
    (0x0E00, 0x0E7F),  # Thai
    (0x1100, 0x11FF),  # Hangul
    (0x3130, 0x318F),
    (0xAC00, 0xD7AF),
    (0x3040, 0x30FF),  # Kana
    (0xFF66, 0xFF9F),
    (0x3005, 0x3007),  # Han
    (0x3400, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x323AF),
)
_EDGE_PUNCTUATION = "()[]{}\"'`.,;:!?“”‘’，。！？、"


class _Translation(dict[int, str]):
    """A table for str.translate that works out each character when first met."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def _is_unspaced(character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in _UNSPACED)


def _fold_character(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    lowered = (base if base < "\u0250" else character).lower()
    return lowered if len(lowered) == 1 else character


def _index_character(character: str) -> str:
    if _is_unspaced(character):
        return f" {character} "
    # SQLite's tables predate most emoji and would glue one to the word beside it.
    return " " if unicodedata.category(character) in ("So", "Sk", "Cn", "Co") else character


_FOLDED = _Translation(_fold_character)
_INDEXED = _Translation(_index_character)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def fold(text: str) -> str:
    """Lower case without accents, and the same length, so that offsets carry over."""
    if text.isascii():
        return text.lower()
    return _NON_ASCII.sub(lambda run: run[0].translate(_FOLDED), text).lower()


def index_form(text: str) -> str:
    """Text as the index sees it. A change here needs a migration that rebuilds the index."""
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text)
    return _NON_ASCII.sub(lambda run: run[0].translate(_INDEXED), composed)


def searchable_text(entry: Entry) -> str:
    """Tool output is not searched. A change here needs a migration that rebuilds the index."""
    if entry.role is Role.TOOL_CALL:
        return f"{entry.name} {entry.target}\n{entry.text}"
    return "" if entry.role is Role.TOOL_RESULT else entry.text


def conversation_text(entry: Entry) -> str:
    """A prompt, also one for a subagent, or an answer. A change here needs that migration too."""
    is_said = entry.role <= Role.ANSWER or entry.action is Action.DELEGATE
    return entry.text if is_said else ""


class Term(Struct, frozen=True):
    """One word or phrase. A session matches when it holds every term of a query."""

    words: str  # What the index can look up; empty for a term of symbols alone.
    prefix: bool
    literal: bool  # The index ignores symbols, so its hits need a second look.
    pattern: re.Pattern[str]  # Finds the term in folded text.
    start: str  # Folded text without this cannot hold the term, which is far quicker to tell.

    def spans(self, folded: str) -> Iterable[tuple[int, int]]:
        # A look-behind in the pattern would cost the regex engine its fast scan for the start.
        for found in self.pattern.finditer(folded):
            start, end = found.span()
            if not _inside_word(folded, start) and (self.prefix or not _inside_word(folded, end)):
                yield start, end

    def is_in(self, text: str) -> bool:
        folded = text.lower() if text.isascii() else fold(unicodedata.normalize("NFC", text))
        return self.start in folded and any(self.spans(folded))


def _is_word(character: str) -> bool:
    return character.isalnum() and (character.isascii() or not _is_unspaced(character))


def _inside_word(text: str, index: int) -> bool:
    return 0 < index < len(text) and _is_word(text[index - 1]) and _is_word(text[index])


def parse_query(query: str, as_you_type: bool = False) -> list[Term]:
    """Quotes make a phrase and a final * a prefix. Nothing else is syntax."""
    if len(query) > MAX_QUERY_LENGTH:
        message = _("A search can be at most {limit} characters long.")
        raise InvalidInputError(message.format(limit=MAX_QUERY_LENGTH))
    # SQLite takes neither of these, and both can be pasted.
    query = re.sub("[\0\ud800-\udfff]", " ", unicodedata.normalize("NFC", query))
    terms = []
    for found in re.finditer(r'["“]([^"”]*)["”]?|(\S+)', query):
        text = (found[1] or found[2] or "").strip()
        starred = bool(found[2]) and text.endswith("*") and text[-2:-1].isalnum()
        text = text[:-1] if starred else text
        unfinished = as_you_type and found.end() == len(query) and query[-1].isalnum()
        if text := fold(text.strip(_EDGE_PUNCTUATION).strip() or text):
            terms.append(_term(text, starred or (unfinished and len(text) > 1)))
    return terms


def _term(text: str, prefix: bool) -> Term:
    parts = [part.strip(_EDGE_PUNCTUATION) or part for part in text.split()]
    indexed = index_form(text)
    return Term(
        words=indexed if any(map(str.isalnum, indexed)) else "",
        prefix=prefix,
        literal=not all(_is_word(character) for part in parts for character in part),
        pattern=re.compile(r"[\W_]+".join(map(re.escape, parts))),
        start=parts[0],
    )


def find_marks(text: str, terms: list[Term]) -> list[tuple[int, int]]:
    """Where the terms are in the text, in order and without overlaps."""
    folded = fold(text)
    marks: list[tuple[int, int]] = []
    for start, end in sorted(span for term in terms for span in term.spans(folded)):
        if marks and start <= marks[-1][1]:
            marks[-1] = (marks[-1][0], max(end, marks[-1][1]))
        else:
            marks.append((start, end))
    return marks


def excerpt(text: str, terms: list[Term]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """A line of text around the first match, with the matches in it."""
    text = unicodedata.normalize("NFC", text)
    first = next(iter(find_marks(text, terms)), (0, 0))
    start = max(0, first[0] - 28)
    if start and (space := text.find(" ", start, first[0])) >= 0:
        start = space + 1
    end = first[1] + 130
    line = "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    return line, tuple(find_marks(line, terms))
