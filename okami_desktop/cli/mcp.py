"""okami mcp: the Model Context Protocol on stdio. The tools themselves run in the owner."""

import json
import os
import sys
import threading
from argparse import Namespace
from contextlib import suppress
from typing import Any

from okami_desktop import __version__
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.team_tools import SERVER, TOKEN_VARIABLE
from okami_desktop.runtime.api.control import NoAnswerError, call_owner
from okami_desktop.runtime.data_folder import DataFolder

Json = dict[str, Any]

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
UNREADABLE, INVALID, UNKNOWN_METHOD, FAILED = -32700, -32600, -32601, -32603
PATIENCE_S = 86_400  # A tool may wait for the user.


def run(arguments: Namespace) -> int:
    server = Server(DataFolder.find(), os.environ.get(TOKEN_VARIABLE, ""))
    for line in sys.stdin.buffer:
        if line.strip():
            server.receive(line)
    return 0


class Server:
    def __init__(self, folder: DataFolder, token: str) -> None:
        self._folder, self._token, self._session = folder, token, os.urandom(8).hex()
        self._awaited: set[str] = set()  # The calls that the client has not cancelled.
        self._writing = threading.Lock()

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            return self._refuse(None, UNREADABLE, f"This is not JSON: {error}")
        if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
            return self._refuse(None, INVALID, "A request and its params are JSON objects.")
        number, params = message.get("id"), message.get("params") or {}
        match message.get("method"):
            case "notifications/cancelled":
                self._cancel(self._call_id(params.get("requestId")))
            case method if number is None or method is None:
                pass
            case "initialize":
                self._write(id=number, result=_greeting(params.get("protocolVersion")))
            case "ping":
                self._write(id=number, result={})
            case "tools/list" | "tools/call" as method:
                self._awaited.add(self._call_id(number))
                threading.Thread(target=self._serve, args=(number, method, params)).start()
            case method:
                self._refuse(number, UNKNOWN_METHOD, f"Method not found: {method}")
        return None

    def _serve(self, number: object, method: str, params: Json) -> None:
        call_id = self._call_id(number)
        try:
            reply = {"result": self._ask(method, params, call_id)}
        except (OkamiError, UnicodeError) as error:
            reply = {"error": {"code": FAILED, "message": str(error)}}
        with suppress(KeyError):
            self._awaited.remove(call_id)
            self._write(id=number, **reply)

    def _ask(self, method: str, params: Json, call_id: str) -> Json:
        name, given = params.get("name") or "", params.get("arguments") or {}
        try:
            if method == "tools/list":
                return {"tools": self._call_owner("mcp.list")}
            return dict(self._call_owner("mcp.call", call_id=call_id, name=name, arguments=given))
        except NoAnswerError:
            if self._token:
                raise
        from okami_desktop.cli import mcp_alone

        return mcp_alone.listing() if method == "tools/list" else mcp_alone.call(name, given)

    def _cancel(self, call_id: str) -> None:
        with suppress(KeyError, OkamiError):
            self._awaited.remove(call_id)
            self._call_owner("mcp.cancel", call_id=call_id)

    def _call_owner(self, method: str, **params: Any) -> Any:
        return call_owner(self._folder, method, timeout_s=PATIENCE_S, token=self._token, **params)

    def _call_id(self, number: object) -> str:
        return f"{self._session}:{number!a}"

    def _refuse(self, number: object, code: int, message: str) -> None:
        self._write(id=number, error={"code": code, "message": message})

    def _write(self, **fields: object) -> None:
        with self._writing, suppress(BrokenPipeError):
            print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def _greeting(version: object) -> Json:
    return {
        "protocolVersion": version if version in VERSIONS else VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": SERVER, "title": "Okami Desktop", "version": __version__},
    }
