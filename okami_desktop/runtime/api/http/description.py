"""The OpenAPI description, made from the same signatures that check each request."""

import asyncio
import inspect
import re
from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from types import NoneType
from typing import Any

from msgspec import json

from okami_desktop import __version__
from okami_desktop.domain.access import Scope
from okami_desktop.runtime.api.http.failures import Failure
from okami_desktop.runtime.api.http.guards import PROXY_HEADER
from okami_desktop.runtime.api.http.signature import Signature
from okami_desktop.runtime.api.routes import all_routes
from okami_desktop.runtime.api.routing import Call, Encoded, Routes, Stream, unmasked

Schema = dict[str, Any]

# Of the guards, of bad input, and of what cannot be done just now.
ANYWHERE = (400, 401, 403, 413, 422, 503)
SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "proxy": {"type": "apiKey", "in": "header", "name": PROXY_HEADER},
}
ROUTES = Routes("Health")


@ROUTES.add("GET", "/api/openapi.json", Scope.READ)
async def describe(call: Call) -> Encoded[Schema]:
    """This description."""
    return await asyncio.to_thread(description)


SIGNATURES = [Signature(route) for route in (*all_routes(), *ROUTES.all)]


@cache
def description() -> Encoded[Schema]:
    shapes = [Failure, *(shape for each in SIGNATURES for shape in _shapes(each))]
    found, components = json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(shapes, found, strict=True))
    paths: dict[str, Schema] = {}
    for each in SIGNATURES:
        path = re.sub(r":[^}]*\}", "}", each.route.path)
        own = components.pop(schemas[each.parameters]["$ref"].rpartition("/")[2])
        paths.setdefault(path, {})[each.route.method.lower()] = _operation(each, own, schemas)
    return unmasked(
        {
            "openapi": "3.1.0",
            "info": {"title": "Okami Desktop", "version": __version__},
            "paths": paths,
            "components": {"schemas": components, "securitySchemes": SCHEMES},
        }
    )


def _shapes(signature: Signature) -> list[Any]:
    shapes = signature.parameters, signature.body, signature.result
    return [shape for shape in shapes if shape not in (None, NoneType, Stream)]


def _operation(signature: Signature, parameters: Schema, schemas: Mapping[Any, Schema]) -> Schema:
    route = signature.route
    summary, _gap, details = (inspect.getdoc(route.handler) or "").partition("\n\n")
    needs = f"Needs the scope `{route.scope}`." if route.scope else "Open to anyone."
    responses = {
        str(status): _response(status, _as_json(schemas[Failure]))
        for status in sorted({*ANYWHERE, *route.errors})
    }
    operation: Schema = {
        "operationId": signature.name,
        "tags": [route.group],
        "summary": " ".join(summary.split()),
        "description": f"{details}\n\n{needs}".strip(),
        "security": [{name: []} for name in SCHEMES] + ([] if route.scope else [{}]),
        "parameters": [
            {
                "name": name,
                "in": "path" if name in signature.in_path else "query",
                "required": name in parameters.get("required", ()),
                "schema": _without_null(schema),
            }
            for name, schema in parameters["properties"].items()
        ],
        "responses": {str(route.status): _success(signature, schemas), **responses},
    }
    if signature.body is not None:
        text = {"text/plain": {"schema": {"type": "string"}}} if route.takes_text else {}
        operation["requestBody"] = {"content": _as_json(schemas[signature.body]) | text}
    return operation


def _without_null(schema: Schema) -> Schema:
    """In an address, None can only be a parameter that is left out."""
    choices = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    return {"anyOf": choices} if choices else schema


def _success(signature: Signature, schemas: Mapping[Any, Schema]) -> Schema:
    status, result = signature.route.status, signature.result
    if result is Stream:
        return _response(status, {"text/event-stream": {}})
    return _response(status, {} if result is NoneType else _as_json(schemas[result]))


def _response(status: int, content: Schema) -> Schema:
    return {"description": HTTPStatus(status).phrase} | ({"content": content} if content else {})


def _as_json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
