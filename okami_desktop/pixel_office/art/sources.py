"""Reads the text files in resources/pixel. docs/pixel-art.md describes them."""

from collections.abc import Iterator, KeysView
from functools import cache
from pathlib import Path
from typing import NamedTuple

from okami_desktop.assets import asset_path


class Section(NamedTuple):
    options: dict[str, str]
    lines: list[str]

    def pair(self, option: str) -> tuple[int, int]:
        """An option written like `3x2`. One that is not there is 0x0."""
        across, down = self.options.get(option, "0x0").split("x")
        return int(across), int(down)


def sections(text: str) -> Iterator[tuple[str, Section]]:
    """Each starts with `= name option=value flag`."""
    for part in f"\n{text}".split("\n= ")[1:]:
        head, *lines = part.splitlines()
        name, *words = head.split()
        options = dict(word.partition("=")[::2] for word in words)
        yield name, Section(options, [line for line in lines if line and line[0] != "#"])


@cache
def _read(pattern: str) -> dict[str, Section]:
    files = sorted(Path(asset_path("pixel")).glob(pattern))
    return dict(each for file in files for each in sections(file.read_text("utf-8-sig")))


@cache
def grids() -> dict[str, Section]:
    """Every sprite. Its frames stand side by side, a space apart."""
    found = _read("sprites/*.txt")
    return {
        name: Section(grid.options, found[grid.options.get("like", name)].lines)
        for name, grid in found.items()
    }


@cache
def marked(option: str) -> KeysView[str]:
    """The sprites that have the option, in order."""
    return {name: grid for name, grid in grids().items() if option in grid.options}.keys()


def pieces() -> dict[str, Section]:
    return _read("plan.txt")


@cache
def table(name: str) -> list[list[str]]:
    return [line.split() for line in (_read("palette.txt") | _read("poses.txt"))[name].lines]


@cache
def size_of(name: str) -> tuple[int, int]:
    rows = grids()[name].lines
    return len(rows[0].split()[0]), len(rows)
