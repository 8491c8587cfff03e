"""Between a file's text as stored, and as an editor can hold it without changing it."""

import re
from collections import Counter

from okami_desktop.domain.files import align

# Bytes that are not UTF-8 pass through unchanged, as do a BOM and the line ends.
CODEC = "utf-8", "surrogateescape"
_BOM = "\ufeff"
_LINE_END = re.compile(r"(\r\n|\r|\n)")
# What a text widget would drop or alter travels as one private character for each byte.
_FIRST_STAND_IN = 0x10FE00
_STAND_IN_RANGE = "\U0010fe00-\U0010feff"
_STAND_INS = re.compile(f"[{_STAND_IN_RANGE}]+")
_FRAGILE = re.compile(f"[\udc80-\udcff\u2029\ufdd0\ufdd1\ufeff\ufffe\uffff{_STAND_IN_RANGE}]")


def editable(stored: str) -> str:
    text = stored.removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")
    return _FRAGILE.sub(
        lambda found: "".join(chr(_FIRST_STAND_IN + byte) for byte in found[0].encode(*CODEC)), text
    )


def storable(text: str, stored: str) -> str:
    """In the manner of what is stored. Each line keeps its end; a new one gets the usual one."""
    old, new = editable(stored).split("\n"), _LINE_END.sub("\n", text).split("\n")
    old_ends = _LINE_END.findall(stored)
    counts = Counter(old_ends)
    ends = [max(counts, key=counts.__getitem__, default="\n")] * len(new)
    if len(counts) > 1:
        for _is_same, before, after in align(old, new):
            for i, j in zip(before, after, strict=False):
                ends[j] = old_ends[i] if i < len(old_ends) else ends[j]
    ends[-1] = ""
    joined = _STAND_INS.sub(
        lambda found: bytes(ord(each) - _FIRST_STAND_IN for each in found[0]).decode(*CODEC),
        "".join(map(str.__add__, new, ends)),
    )
    return _BOM * stored.startswith(_BOM) + joined
