"""What a protocol has to provide, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping
from typing import Any, NamedTuple, Protocol

from okami_desktop.domain.driving import Choices, Event, Input, Launch, Reply, Request
from okami_desktop.runtime.hosts.base import Host

Json = dict[str, Any]


class Command(NamedTuple):
    arguments: list[str]  # After the program. Never the prompt.
    environ: Mapping[str, str] = {}


class Link(Protocol):
    """A driver's way to its process and to the user."""

    host: Host  # Its methods block.
    environ: Mapping[str, str]  # What the process inherits.

    def write(self, message: Json) -> None: ...

    def emit(self, event: Event) -> None: ...

    async def ask(self, request: Request) -> Reply:
        """Cancel the wait to withdraw the request."""

    async def restart(self) -> None:
        """End the process and start it again, in the middle of a turn. Then shake hands anew."""

    def start(self, work: Coroutine[Any, Any, object]) -> Any:
        """Run work until it ends or the process does; returns its asyncio task.

        An AgentError that it raises ends the turn as failed.
        """


class Driver(ABC):
    """One process and one session. It runs on the event loop, so it never blocks.

    It need not mind the death of the process: whatever it awaits then is cancelled.
    """

    tools_wait_s = 20.0  # After `open`, for the CLI to connect to the launch's tools.

    def __init__(self, launch: Launch, link: Link) -> None:
        self.launch, self.link = launch, link

    async def prepare(self) -> None:  # noqa: B027
        """Put on the host whatever the command needs there."""

    @abstractmethod
    def command(self) -> Command: ...

    @abstractmethod
    def receive(self, message: Json) -> None:
        """One line from the agent. One of an unexpected shape may raise, and is skipped."""

    @abstractmethod
    async def open(self) -> None:
        """Shake hands, start or resume the session, and emit the Offer. Raises AgentError."""

    @abstractmethod
    async def send(self, prompt: Input, choices: Choices) -> None:
        """Begin a turn. Exactly one Ended follows, unless this raises AgentError."""

    @abstractmethod
    async def interrupt(self) -> None:
        """Ask the agent to end its turn. Requests that were waiting have been cancelled."""
