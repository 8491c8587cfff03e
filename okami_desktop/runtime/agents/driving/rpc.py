"""JSON-RPC in both directions, as Codex and ACP agents speak it."""

import asyncio
from abc import abstractmethod
from itertools import count
from typing import Any

from okami_desktop.domain.driving import Launch
from okami_desktop.domain.faults import AgentError
from okami_desktop.runtime.agents.driving.driver import Driver, Json, Link
from okami_desktop.runtime.agents.records import BAD_RECORD

UNKNOWN_METHOD, BAD_PARAMS = -32601, -32602


class RpcError(AgentError):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


class RpcDriver(Driver):
    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self.serving: dict[object, asyncio.Task[object]] = {}  # The agent's requests, by id.
        self._awaited: dict[object, asyncio.Future[Json]] = {}
        self._numbers = count(1)

    @abstractmethod
    def notified(self, method: str, params: Json) -> None: ...

    @abstractmethod
    async def serve(self, method: str, params: Json) -> object:
        """The result for a request of the agent's. Raise RpcError to refuse it."""

    async def call(self, method: str, params: Json) -> Any:
        number = next(self._numbers)
        self._awaited[number] = asyncio.get_running_loop().create_future()
        self._write(id=number, method=method, params=params)
        try:
            response = await self._awaited[number]
        finally:
            del self._awaited[number]
        if error := response.get("error"):
            raise RpcError(error.get("code", 0), str(error.get("message")), error.get("data"))
        return response.get("result") or {}

    def notify(self, method: str, params: Json) -> None:
        self._write(method=method, params=params)

    def receive(self, message: Json) -> None:
        # Each side numbers its own requests, so only the method tells one from a response.
        number, params = message.get("id"), message.get("params") or {}
        if "method" not in message:
            if (awaited := self._awaited.get(number)) and not awaited.done():
                awaited.set_result(message)
        elif number is None:
            self.notified(message["method"], params)
        else:
            self.serving[number] = self.link.start(self._answer(number, message["method"], params))

    async def _answer(self, number: object, method: str, params: Json) -> None:
        try:
            self._write(id=number, result=await self.serve(method, params))
        except RpcError as error:
            self._write(id=number, error={"code": error.code, "message": str(error)})
        except BAD_RECORD as error:
            self._write(id=number, error={"code": BAD_PARAMS, "message": repr(error)})
        finally:
            self.serving.pop(number, None)

    def _write(self, **fields: object) -> None:
        self.link.write({"jsonrpc": "2.0", **fields})
