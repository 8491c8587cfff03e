"""Reads git's patch format.

File names are not read from it, as they are ambiguous there: a section is known by its two blobs.
"""

import re
from typing import cast

from okami_desktop.domain.changes import DiffLine, Hunk, Sign

Sections = dict[tuple[str, str], tuple[Hunk, ...]]  # By the old blob and the new.

_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
_RANGES = re.compile(r"-(\d+)\S* \+(\d+)\S* @@ ?(.*)")


def parse_patch(patch: bytes) -> Sections:
    # Each line of content begins with a sign, so none can be taken for a header.
    sections = {}
    for section in patch.removesuffix(b"\n").split(b"\ndiff --git "):
        header, *hunks = section.decode(errors="replace").split("\n@@ ")
        if blobs := _BLOBS.search(header):
            sections[blobs[1], blobs[2]] = tuple(map(_hunk, hunks))
    return sections


def _hunk(text: str) -> Hunk:
    first, *rest = text.split("\n")
    ranges = _RANGES.match(first)
    assert ranges
    old, new = int(ranges[1]), int(ranges[2])
    lines = []
    for line, following in zip(rest, [*rest[1:], ""], strict=True):
        if line.startswith("\\"):
            continue
        ending = "" if following.startswith("\\") else "\r\n" if line.endswith("\r") else "\n"
        content = line[1:-1] if ending == "\r\n" else line[1:]
        sign = cast(Sign, line[0])
        in_old, in_new = sign != "+", sign != "-"
        lines.append(DiffLine(sign, old * in_old, new * in_new, content, ending))
        old, new = old + in_old, new + in_new
    return Hunk(ranges[3].strip(), tuple(lines))
