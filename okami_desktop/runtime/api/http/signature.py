"""What a handler takes and gives, read from its annotations, and the checking of its input."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, get_args, get_origin, get_type_hints

from msgspec import NODEFAULT, DecodeError, ValidationError, convert, defstruct, json
from msgspec.structs import asdict

from okami_desktop.runtime.api.routing import ApiError, Encoded, Route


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
            raise _naming_field(str(error)) from error
        return given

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


def _naming_field(cause: str) -> ApiError:
    named = re.search(r" - at `\$\.(\w+)", cause) or re.search(r"field `(\w+)`", cause)
    if named is None:
        return ApiError(400, "INVALID_JSON", f"The body is not valid: {cause}")
    code = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", named[1]).upper()
    return ApiError(400, f"INVALID_{code}", f"`{named[1]}` is not valid: {cause}")
