"""The bounds of what callers send."""

from typing import Annotated, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")
_ONE_LINE = r"^[^\x00-\x1f\x7f]*$(?!\n)"

Id = Annotated[str, Meta(min_length=1, max_length=200, pattern=_ONE_LINE)]
Line = Annotated[str, Meta(max_length=500, pattern=_ONE_LINE)]
Note = Annotated[str, Meta(max_length=5000)]
Secret = Annotated[str, Meta(max_length=20_000)]
Path = Annotated[str, Meta(max_length=260, pattern=r"^(?:(?:~|~?/[^\x00-\x1f|`;&$<>]*))?$(?!\n)")]
HostName = Annotated[
    str, Meta(max_length=40, description="Else the host of the config route, else this machine.")
]


class Deleted(Struct):
    deleted: bool
    id: str


def given(value: T | None, otherwise: T) -> T:
    """A field that is left out, or null, keeps what it was."""
    return otherwise if value is None else value
