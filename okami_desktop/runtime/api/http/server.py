"""Takes each request through the guards to its handler, and sends what comes of it."""

import asyncio
import errno
import os
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import json

from okami_desktop.domain.access import Caller
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.api.http import guards
from okami_desktop.runtime.api.http.description import SIGNATURES
from okami_desktop.runtime.api.http.failures import failure_of
from okami_desktop.runtime.api.http.signature import Signature
from okami_desktop.runtime.api.http.streams import Streams
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.routing import ApiError, Call, Encoded, Stream, masked
from okami_desktop.runtime.api.standing import Address
from okami_desktop.runtime.core import Runtime

LARGEST_BODY = 2_000_000
QUICK_TO_MASK_BYTES = 20_000
CLOSING_S = 2
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Server": "okami"}
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": ", ".join(
        (*guards.TOKEN_HEADERS, "content-type", "last-event-id")
    ),
    "Access-Control-Max-Age": "600",
}
ORIGIN = web.RequestKey("origin", str)


class Server:
    def __init__(self, runtime: Runtime, address: Address) -> None:
        self.address, self._runtime, self._keys = address, runtime, runtime.service(Keys)
        self._streams = Streams(self._keys)
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_BODY + 1)
        app.on_response_prepare.append(_add_headers)
        for each in SIGNATURES:
            route, handler = each.route, partial(self._answer, each)
            app.router.add_route(route.method, route.path, handler)
            if route.scope is None:  # Uptime monitors ask so.
                app.router.add_head(route.path, handler)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=CLOSING_S
        )

    async def open(self) -> None:
        await self._keys.load()
        await self._runner.setup()
        await web.TCPSite(self._runner, *self.address).start()
        self.address = Address(self.address.host, self._runner.addresses[0][1])

    async def close(self) -> None:
        self._streams.end_all()
        await self._runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        api, headers = self._runtime.settings.value.api, request.headers
        try:
            guards.check_host(headers.get("Host", ""), self.address, api)
            if "Origin" in headers:
                guards.check_origin(headers["Origin"], self.address, api)
                request[ORIGIN] = headers["Origin"]
                if request.method == "OPTIONS":
                    return web.Response(status=204, headers=PREFLIGHT)
            if request.match_info.http_exception:
                guards.require(self._keys, await guards.identify(self._keys, headers), None)
                message = f"There is no route {request.method} {request.rel_url.raw_path}."
                raise ApiError(404, "NOT_FOUND", message)
            return await handler(request)
        except Exception as error:
            status, envelope = failure_of(error)
            response = _json(masked(envelope).data, status)
            if status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
            return response

    async def _answer(self, signature: Signature, request: web.Request) -> web.StreamResponse:
        route, caller = signature.route, await guards.identify(self._keys, request.headers)
        if route.scope:
            guards.require(self._keys, caller, route.scope)
        call = await self._call(request, caller)
        given = signature.arguments(
            request.match_info, call.query, call.content, request.content_type
        )
        # A caller that hangs up must not leave a change half made.
        result = await asyncio.shield(route.handler(call, **given))
        if isinstance(result, Stream):
            return await self._streams.send(request, result, caller)
        if result is None:
            return web.Response(status=route.status)
        if not isinstance(result, Encoded):
            is_small = len(json.encode(result)) < QUICK_TO_MASK_BYTES
            result = masked(result) if is_small else await asyncio.to_thread(masked, result)
        return _json(result.data, route.status)

    async def _call(self, request: web.Request, caller: Caller | None) -> Call:
        content = await _content(request) if caller else b""
        scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else "http"
        url = f"{scheme}://{request.headers['Host']}"
        return Call(self._runtime, caller, request.headers, request.query, content, url)


async def open_server(runtime: Runtime, address: Address) -> Server:
    server = Server(runtime, address)
    try:
        await server.open()
    except (OSError, ValueError) as error:
        await server.close()
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            message = _("The API cannot start: port {port} is in use. Choose another port.")
        else:
            message = _("The API cannot listen on {host}, port {port}: {cause}.")
        cause = os.strerror(number) if number > 0 else error
        raise OkamiError(message.format(**address._asdict(), cause=cause)) from error
    return server


async def _content(request: web.Request) -> bytes:
    too_large = ApiError(413, "BODY_TOO_LARGE", f"A body may have {LARGEST_BODY:,} bytes.")
    if (request.content_length or 0) > LARGEST_BODY:
        raise too_large
    try:
        content = await request.read()
    except web.HTTPRequestEntityTooLarge as error:
        raise too_large from error
    except web.RequestPayloadError as error:
        raise ApiError(400, "INVALID_JSON", "The body cannot be decoded.") from error
    if len(content) > LARGEST_BODY:
        raise too_large
    return content


def _json(data: bytes, status: int) -> web.Response:
    return web.Response(body=data, status=status, content_type="application/json")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    if origin := request.get(ORIGIN):
        response.headers.update({"Access-Control-Allow-Origin": origin, "Vary": "Origin"})
