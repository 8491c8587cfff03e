"""How a route is declared. Its checks and its description both come from its signature.

A handler is a coroutine that takes the `Call` first. A parameter named in the path comes from
there, `body` is the JSON body, and any other is a query parameter. What it returns is sent as
JSON with every string masked; None is no body. Its docstring is its description.
"""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import json, to_builtins

from okami_desktop.domain.access import Caller, Scope
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.runtime.core import Runtime

T = TypeVar("T")
Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class ApiError(OkamiError):
    """For a status that no error class of the domain stands for."""

    def __init__(self, status: int, code: str, message: str, **beside: object) -> None:
        super().__init__(message, code=code)
        self.status, self.beside = status, beside


class Call(NamedTuple):
    runtime: Runtime
    caller: Caller | None  # None only on an open route.
    headers: Mapping[str, str]
    query: Mapping[str, str]
    content: bytes  # The body as it came.
    base_url: str  # Where the caller reached us.


class Encoded(NamedTuple, Generic[T]):
    """A `T` as JSON that is masked already, or that holds a secret which is shown once."""

    data: bytes


class Frame(NamedTuple):
    event: str
    data: bytes  # JSON on one line.
    id: str = ""


class Stream(NamedTuple):
    """Server-sent events. A frame is asked for only once the reader has taken the last."""

    frames: AsyncGenerator[Frame, None]


class Route(NamedTuple):
    method: str
    path: str
    scope: Scope | None  # None is open to anyone.
    handler: Handler
    group: str
    status: int
    errors: tuple[int, ...]  # Its own; those of the guards and of bad input go without saying.
    takes_text: str  # The field of `body` that a body which is not JSON fills.


class Routes:
    def __init__(self, group: str) -> None:
        self.group = group
        self.all: list[Route] = []

    def add(
        self,
        method: str,
        path: str,
        scope: Scope | None,
        *,
        status: int = 200,
        errors: tuple[int, ...] = (),
        takes_text: str = "",
    ) -> Callable[[H], H]:
        def keep(handler: H) -> H:
            route = Route(method, path, scope, handler, self.group, status, errors, takes_text)
            self.all.append(route)
            return handler

        return keep


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Says which field a service found fault with."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"`{field}`: {error}", code=invalid_code(field)) from error


def invalid_code(field: str) -> str:
    return "INVALID_" + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).upper()


def masked(value: T) -> Encoded[T]:
    """Slow for megabytes: call it on a thread then."""
    return Encoded(json.encode(_mask_all(to_builtins(value))))


def unmasked(value: T) -> Encoded[T]:
    return Encoded(json.encode(value))


def _mask_all(value: object) -> object:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: _mask_all(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_mask_all(each) for each in value]
    return value
