"""Each section is masked and encoded by itself, so a change costs only its own section."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, cast

from msgspec import Raw, Struct, json, to_builtins

from okami_desktop.domain.contract import COLUMNS, State
from okami_desktop.runtime.api.routing import masked

T = TypeVar("T", bound=Struct)
Place = tuple[str, ...]
Part = dict[Place, bytes]  # JSON, by where it goes.
_EMPTY = State()


def ready(item: T) -> T:
    """Stands for an item in a list, and is not encoded again. Its empty fields are left out."""
    fields = {key: value for key, value in to_builtins(item).items() if _says_something(value)}
    return cast(T, Raw(masked(fields).data))


def masked_already(item: T) -> T:
    """Stands for an item in a list, whose masks have to stay as they are."""
    return cast(T, Raw(json.encode(item)))


def encode(section: State) -> Part:
    """What it has beyond an empty state."""
    return dict(_filled((), section, _EMPTY))


def join(parts: Iterable[Part]) -> bytes:
    """Lists in the same place follow each other."""
    whole = to_builtins(_EMPTY) | {"kanban": dict.fromkeys(COLUMNS, ())}
    for part in parts:
        for (*above, key), data in part.items():
            holder = whole
            for name in above:
                holder = holder[name]
            if isinstance(earlier := holder.get(key), Raw) and data.startswith(b"["):
                data = b"%b,%b" % (bytes(earlier)[:-1], data[1:])
            holder[key] = Raw(data)
    return json.encode(whole)


def _says_something(value: object) -> bool:
    return bool(value) or (value == 0 and value is not False)


def _filled(place: Place, value: Any, empty: Any) -> Iterator[tuple[Place, bytes]]:
    if isinstance(value, Struct):
        for name, key in zip(value.__struct_fields__, value.__struct_encode_fields__, strict=True):
            yield from _filled((*place, key), getattr(value, name), getattr(empty, name))
    elif place == ("kanban",):
        for column, cards in value.items():
            yield from _filled((*place, column), cards, ())
    elif value != empty and isinstance(value, tuple):
        items = [each if isinstance(each, Raw) else Raw(masked(each).data) for each in value]
        yield place, json.encode(items)
    elif value != empty:
        yield place, masked(value).data
