"""How a tool for agents is declared. Its schema comes from its signature.

A tool is a coroutine that takes the `Use`, and a Struct of arguments. It returns a `Picture`, or
anything that JSON holds, which is masked. An `OkamiError` is told to the agent. Its name is the
function's, and its docstring is what the agent reads.
"""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from okami_desktop.runtime.core import Runtime


class Use(NamedTuple):
    runtime: Runtime
    task_id: str  # Of the agent, as its token proves. Empty for a client that the user set up.


class Picture(NamedTuple):
    png: bytes
    caption: str


Work = Callable[[Use, Any], Awaitable[object]]
W = TypeVar("W", bound=Work)


class Tool(NamedTuple):
    work: Work
    is_offered: Callable[[Use], bool]  # Asked when an agent lists its tools, and at each call.


class Tools:
    def __init__(self) -> None:
        self.all: dict[str, Tool] = {}

    def add(self, is_offered: Callable[[Use], bool] = lambda _use: True) -> Callable[[W], W]:
        def keep(work: W) -> W:
            self.all[work.__name__] = Tool(work, is_offered)
            return work

        return keep
