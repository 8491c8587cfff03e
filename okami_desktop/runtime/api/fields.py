"""The bounds of what callers send."""

from typing import Annotated, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")
# aiohttp's own pattern leaves out braces, which a document's title may have.
ID = "{id:[^/]+}"


def shaped(pattern: str, wanted: str) -> Meta:
    """`wanted` says the pattern in words, for the description and for the error."""
    return Meta(pattern=pattern, description=wanted)


_ONE_LINE = shaped(r"^[^\x00-\x1f\x7f]*$(?!\n)", "one line, without control characters")
NO_NUL = shaped(r"^[^\x00]*$", "text without NUL")

Id = Annotated[str, Meta(min_length=1, max_length=200), _ONE_LINE]
Line = Annotated[str, Meta(max_length=500), _ONE_LINE]
Filled = Annotated[str, shaped(r"\S", "text that is not blank")]
Note = Annotated[str, Meta(max_length=5000)]
Secret = Annotated[str, Meta(max_length=20_000)]
Path = Annotated[
    str,
    Meta(max_length=260),
    shaped(
        r"^(?:(?:~|~?/[^\x00-\x1f|`;&$<>]*))?$(?!\n)",
        "a path that begins with / or ~/ and has none of |;&$<> or a backtick",
    ),
]
HostName = Annotated[
    str, Meta(max_length=40, description="Else the host of the config route, else this machine.")
]


class Deleted(Struct):
    deleted: bool
    id: str


def given(value: T | None, otherwise: T) -> T:
    """A field that is left out, or null, keeps what it was."""
    return otherwise if value is None else value
