"""Masks that can be taken off again. Each names its secret, so it may be moved or copied."""

import hmac
import re
from collections.abc import Iterable, Iterator

from okami_desktop.domain.files import InvalidTextError
from okami_desktop.domain.secrets import MASK, SHORTEST_SECRET, mask
from okami_desktop.i18n import _

Stretch = tuple[int, int]
TOKEN = re.compile(r"•••[0-9a-f]{6}•••")
_PART = 20_000
_FEW_SECRETS = 100  # Up to here, a search for each beats a look at every character.
_BULLETS = re.compile(rf"{TOKEN.pattern}|••+")
# Every choice starts with a bullet, so that the search can skip to the next one.
_REMAINS = re.compile(rf"{TOKEN.pattern}|••|•[0-9a-f]{{6}}\b|•(?<=\b[0-9a-f]{{6}}•)")
_MASKS = re.compile(f"(?:{MASK})+")
_LINE = re.compile(r"\S(?:.*\S)?")
_UNMASKED = re.compile(rf"{TOKEN.pattern}|•+|([^•]+)")


class Masks:
    """The secrets of one file. With the same salt, a secret gets the same mask."""

    def __init__(self, salt: str) -> None:
        self.salt = salt
        self._secrets: dict[str, str] = {}
        self._by_start: dict[str, frozenset[str]] = {}  # There may be thousands to look for.

    def hide(self, text: str, stretches: Iterable[Stretch], *, is_masked: bool = False) -> str:
        """Mask these stretches, what looks like a secret, and repeats of either.

        Lines are masked one by one, so that line numbers hold and indents can change.
        """
        found = [*stretches, *_by_pattern(text)]
        for start, end in found:
            self._remember(text[start:end])
        found += self._repeats(text)
        if "•" in text and not is_masked:  # What only looks like a mask has to come back as it was.
            found += (each.span() for rule in (_BULLETS, _REMAINS) for each in rule.finditer(text))
        masked = [each.span() for each in _BULLETS.finditer(text)] if is_masked else []
        parts: list[str] = []
        done = 0
        for start, end in _merged([*found, *masked]):
            stretch = text[start:end]
            if is_masked:
                stretch = _UNMASKED.sub(lambda m: self._lines(m[1]) if m[1] else m[0], stretch)
            parts += text[done:start], stretch if is_masked else self._lines(stretch)
            done = end
        return "".join(parts) + text[done:]

    def reveal(self, text: str, *, is_strict: bool = True) -> str:
        """Refuses a mask that is damaged, or whose secret is not known."""

        def secret(found: re.Match[str]) -> str:
            if found[0] in self._secrets or not is_strict:
                return self._secrets.get(found[0], found[0])
            cause = _("This mask stands for no secret of this file. Type the value in its place.")
            raise InvalidTextError(text.count("\n", 0, found.start()) + 1, cause)

        return _REMAINS.sub(secret, text) if "•" in text else text

    def _remember(self, secret: str) -> None:
        for line in _LINE.findall(secret):
            if len(line) >= SHORTEST_SECRET and "•" not in line:
                start = line[:SHORTEST_SECRET]
                self._by_start[start] = self._by_start.get(start, frozenset()) | {line}

    def _repeats(self, text: str) -> Iterator[Stretch]:
        places: Iterable[int] = range(len(text) - SHORTEST_SECRET + 1)
        if len(self._by_start) <= _FEW_SECRETS:
            places = (at for start in list(self._by_start) for at in _places(start, text))
        for at in places:
            for secret in self._by_start.get(text[at : at + SHORTEST_SECRET], ()):
                if text.startswith(secret, at):
                    yield at, at + len(secret)

    def _lines(self, text: str) -> str:
        return _LINE.sub(lambda line: self._token(line[0]), text)

    def _token(self, secret: str) -> str:
        digest = secret
        while True:
            digest = hmac.new(self.salt.encode(), digest.encode(), "sha256").hexdigest()
            token = f"•••{digest[:6]}•••"
            if self._secrets.setdefault(token, secret) == secret:
                return token


def _places(wanted: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(wanted, at + 1)) >= 0:
        yield at


def _by_pattern(whole: str) -> Iterator[Stretch]:
    """Where `mask` takes something out. In parts, as a long search holds up every thread."""
    offset = 0
    while offset < len(whole):
        cut = whole.find("\n", offset + _PART) + 1 or len(whole)
        while cut < len(whole) and whole.rfind("-BEGIN", offset, cut) > whole.rfind(
            "-END", offset, cut
        ):
            cut = whole.find("\n", cut + _PART) + 1 or len(whole)
        text = whole[offset:cut].replace("•", "·")
        first, *kept = _MASKS.split(mask(text))
        start = len(first)
        for count, piece in enumerate(kept, start=1):
            end = len(text) - len(piece) if count == len(kept) else text.find(piece, start + 1)
            yield offset + start, offset + end
            start = end + len(piece)
        offset = cut


def _merged(stretches: list[Stretch]) -> list[Stretch]:
    merged: list[Stretch] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged
