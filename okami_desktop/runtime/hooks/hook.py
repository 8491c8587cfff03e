"""What Okami needs to know about one CLI's hook."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any, NamedTuple

from okami_desktop.assets import asset_path
from okami_desktop.runtime.hooks.signals import Answer, Request
from okami_desktop.runtime.hosts.base import Host


class State(Enum):
    OFF = auto()
    ON = auto()
    HELD = auto()  # Installed, but the CLI will not run it yet.
    STALE = auto()  # Installed by an Okami that was elsewhere, or changed since.
    UNREADABLE = auto()


class Call(NamedTuple):
    """How a hook runs `okami hook`."""

    argv: list[str]
    environ: dict[str, str]


class Hook(ABC):
    """Methods that are given a host block, and raise OkamiError."""

    kind: str
    merges = False  # Into a file of the user's, which is backed up.
    caveat = ""  # What to know before installing. Translated when shown.

    @abstractmethod
    def path(self, host: Host) -> str:
        """The file that makes the CLI run it."""

    @abstractmethod
    def state(self, host: Host, call: Call) -> State:
        """Off, on or stale."""

    def obstacle(self, host: Host) -> str:
        """Why the CLI will not run the installed hook, and what to do about it."""
        return ""

    @abstractmethod
    def install(self, host: Host, call: Call) -> None: ...

    @abstractmethod
    def remove(self, host: Host) -> None: ...

    @abstractmethod
    def read(self, event: dict[str, Any]) -> Request | Answer:
        """What the CLI handed to the hook. Raises one of BAD_RECORD."""


def script(name: str, call: str) -> str:
    with open(asset_path("hooks", name), encoding="utf-8") as file:
        return file.read().replace("OKAMI_CALL", call)
