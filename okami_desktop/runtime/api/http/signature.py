"""What a handler takes and gives, read from its annotations, and the checking of its input."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_origin, get_type_hints

from msgspec import NODEFAULT, DecodeError, ValidationError, convert, defstruct, json
from msgspec.structs import asdict

from okami_desktop.runtime.api.routing import ApiError, Encoded, Route, invalid_code


class Signature:
    def __init__(self, route: Route) -> None:
        hints = get_type_hints(route.handler, include_extras=True)
        self.route, self.body = route, hints.get("body")
        self.in_path = re.findall(r"\{(\w+)", route.path)
        _call, *parameters = inspect.signature(route.handler).parameters.values()
        fields = [
            (each.name, hints[each.name], NODEFAULT if each.default is each.empty else each.default)
            for each in parameters
            if each.name != "body"
        ]
        self.name = f"{route.handler.__module__.rpartition('.')[2]}_{route.handler.__name__}"
        # A trailing underscore only keeps a name from being a keyword.
        self.parameters = defstruct(self.name, fields, kw_only=True, rename=lambda n: n.rstrip("_"))
        result = hints["return"]
        self.result = get_args(result)[0] if get_origin(result) is Encoded else result

    def arguments(
        self, path: Mapping[str, str], query: Mapping[str, str], content: bytes, media_type: str
    ) -> dict[str, Any]:
        try:
            given = asdict(convert({**query, **path}, self.parameters, strict=False))
            if self.body is not None:
                given["body"] = convert(self._decode(content, media_type, query), self.body)
        except ValidationError as error:
            raise _naming_field(self._in_words(str(error))) from error
        return given

    def _in_words(self, cause: str) -> str:
        _schemas, parts = json.schema_components([self.parameters, self.body])
        for pattern, wanted in _patterns(parts):
            cause = cause.replace(f"`str` matching regex {pattern!r}", wanted)
        return cause

    def _decode(self, content: bytes, media_type: str, query: Mapping[str, str]) -> object:
        field = self.route.takes_text
        try:
            text = content.decode("utf-8-sig").strip()
            looks_like_json = media_type != "text/plain" and text.startswith("{")
            if field and text and not (media_type == "application/json" or looks_like_json):
                return {**query, field: text}
            value = json.decode(text or "{}")
        except (ValueError, DecodeError, RecursionError) as error:
            raise ApiError(400, "INVALID_JSON", f"The body is not JSON: {error}") from error
        return {**query, **value} if field and isinstance(value, dict) else value


def _patterns(schema: object) -> Iterator[tuple[str, str]]:
    """Each with its description."""
    if isinstance(schema, dict):
        if isinstance(schema.get("pattern"), str) and "description" in schema:
            yield schema["pattern"], schema["description"]
        schema = list(schema.values())
    for each in schema if isinstance(schema, list) else ():
        yield from _patterns(each)


def _naming_field(error: str) -> ApiError:
    cause, _at, place = error.partition(" - at `$")
    path = place.strip("`.")
    if missing := re.fullmatch(r"Object missing required field `(\w+)`", cause):
        path = f"{path}.{missing[1]}".lstrip(".")
    if not (field := re.match(r"\w+", path)):
        return ApiError(400, "INVALID_JSON", f"The body is not valid: {cause}.")
    message = f"`{path}` is missing." if missing else f"`{path}` is not valid: {cause}."
    return ApiError(400, invalid_code(field[0]), message)
