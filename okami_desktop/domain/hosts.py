"""The machines that Okami works on: this one, and SSH targets."""

from enum import StrEnum

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _

LOCAL = "local"


class HostDownError(OkamiError, ConnectionError):
    """Says nothing about the host's files: what is stored of them stays as it is."""


class Link(StrEnum):
    CONNECTING = "connecting"
    UP = "up"
    DOWN = "down"


class HostState(Struct, frozen=True):
    name: str
    target: str = ""
    link: Link = Link.UP
    cause: str = ""  # Why it is down.
    seen_ms: int = 0  # When it last answered, also in an earlier run. Zero is never.
    latency_ms: float | None = None


class Stage(StrEnum):
    """The steps of reaching a host, in order."""

    CONFIG = "config"
    CONNECT = "connect"
    HOST_KEY = "host_key"
    LOGIN = "login"
    PYTHON = "python"


class Secret(StrEnum):
    PASSWORD = "password"
    PASSPHRASE = "passphrase"


class NewKey(Struct, frozen=True):
    """A host key that the user has not trusted yet. It may be a jump host's."""

    address: str
    algorithm: str
    fingerprint: str  # SHA256:…, as OpenSSH prints it.


class Trial(Struct, frozen=True):
    """What came of trying a host."""

    failed_at: Stage | None = None
    cause: str = ""  # With the next step.
    new_key: NewKey | None = None
    needs: Secret | None = None  # It may work once this is given.
    latency_ms: float | None = None
    system: str = ""  # Such as "Linux x86_64, Python 3.11.2".


class TrialError(OkamiError):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.cause)
        self.trial = trial


def host_label(name: str) -> str:
    return _("This computer") if name == LOCAL else name


def path_on(host: str, path: str) -> str:
    """How a path is shown, and how the settings name a repository."""
    return path if host == LOCAL else f"{host}:{path}"
