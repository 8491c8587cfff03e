"""The owner's side of `okami mcp`: it lists the tools, and runs them for the token's holder."""

import asyncio
import base64
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from inspect import cleandoc
from typing import Any, get_type_hints

from msgspec import Struct, ValidationError, convert, json

from okami_desktop.domain.errors import ForbiddenError, InvalidInputError, OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Phase
from okami_desktop.i18n import _
from okami_desktop.runtime.api.agent_tools import all_tools
from okami_desktop.runtime.api.routing import masked
from okami_desktop.runtime.api.tooling import Picture, Tool, Use
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.teams.service import Teams

Json = dict[str, Any]


class _Asked(Struct):
    token: str = ""  # None is a client that the user set up.
    call_id: str = ""
    name: str = ""
    arguments: Json = {}


class ToolDesk:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._teams, self._tools = runtime, runtime.service(Teams), all_tools()
        self._calls: dict[str, asyncio.Future[Json]] = {}
        self._cancelled = deque[str](maxlen=100)  # A cancellation may overtake its call.

    async def serve(self, method: str, params: Json) -> object:
        await self._teams.open()
        asked = convert(params, _Asked)
        if method == "cancel":
            if asked.call_id in self._calls:
                return self._calls[asked.call_id].cancel()
            self._cancelled.append(asked.call_id)
            return False
        use = Use(self._runtime, self._teams.outfits.holder(asked.token) if asked.token else "")
        offered = {name: tool for name, tool in self._tools.items() if tool.is_offered(use)}
        if method == "list":
            if use.task_id:
                self._teams.outfits.has_listed(use.task_id, self._tools)
            return describe(offered)
        if asked.call_id in self._cancelled:
            self._cancelled.remove(asked.call_id)
            raise OkamiError("This call was cancelled.")
        call = self._calls[asked.call_id] = asyncio.ensure_future(
            answer(
                offered, asked.name, asked.arguments, lambda tool, given: _work(tool, use, given)
            )
        )
        try:
            return await call
        finally:
            del self._calls[asked.call_id]


def describe(tools: Mapping[str, Tool]) -> list[Json]:
    return [
        {
            "name": name,
            "description": cleandoc(tool.work.__doc__ or ""),
            "inputSchema": _schema(tool),
        }
        for name, tool in tools.items()
    ]


async def answer(
    tools: Mapping[str, Tool],
    name: str,
    arguments: Json,
    work: Callable[[Tool, Any], Awaitable[object]],
) -> Json:
    """Whatever goes wrong is a result too, so that the model hears of it."""
    try:
        if name not in tools:
            raise InvalidInputError(f"You have no tool {name}. Yours are: {', '.join(tools)}.")
        shape = _shape(tools[name])
        # Or a `delay` for `delay_s` would be passed over, and the event fire at once.
        if unknown := arguments.keys() - set(known := shape.__struct_encode_fields__):
            words = (
                f"{name} has no argument {min(unknown)}. It takes: {', '.join(known) or 'none'}."
            )
            raise InvalidInputError(words)
        try:
            given = convert(arguments, shape, strict=False)
        except ValidationError as error:
            raise InvalidInputError(f"The arguments are not valid: {error}") from error
        return {"content": _content(await work(tools[name], given)), "isError": False}
    except Exception as error:
        return {"content": [{"type": "text", "text": mask(explain(error))}], "isError": True}


async def _work(tool: Tool, use: Use, given: object) -> object:
    book = use.runtime.tasks.book
    if use.task_id and book[use.task_id].live.phase is Phase.STOPPING:
        raise ForbiddenError(_("The agent that asked for this was stopped meanwhile."))
    result = await tool.work(use, given)
    await book.saved()
    if book.failure.value:
        raise OkamiError(book.failure.value)
    return result


def _content(result: object) -> list[Json]:
    if isinstance(result, Picture):
        data = base64.b64encode(result.png).decode()
        return [{"type": "image", "mimeType": "image/png", "data": data}, *_content(result.caption)]
    text = mask(result) if isinstance(result, str) else masked(result).data.decode()
    return [{"type": "text", "text": text}]


def _shape(tool: Tool) -> Any:
    return list(get_type_hints(tool.work).values())[1]


def _schema(tool: Tool) -> Json:
    """With no references and no nulls, which some model providers refuse."""
    (top,), parts = json.schema_components([_shape(tool)], ref_template="{name}")

    def plain(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return list(map(plain, schema)) if isinstance(schema, list) else schema
        choices = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
        if inner := parts.get(schema.get("$ref", "")) or (len(choices) == 1 and choices[0]):
            own = {key: each for key, each in schema.items() if key not in ("$ref", "anyOf")}
            return plain({key: each for key, each in inner.items() if key != "title"} | own)
        if "enum" in schema and isinstance(schema["enum"][0], str):
            schema = {"type": "string", **schema}
        return {key: plain(each) for key, each in schema.items() if each is not None}

    return dict(plain(top))
