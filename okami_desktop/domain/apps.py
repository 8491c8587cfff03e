"""The user's apps and API providers, what was measured of them, and where a key may go."""

from collections.abc import Sequence
from ipaddress import ip_address
from typing import Annotated, Literal, NamedTuple
from urllib.parse import SplitResult, urlsplit

from msgspec import Meta, Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _

KEPT_CHECKS = 200
CERTIFICATE_WARNING_DAYS = 14

Environment = Literal["production", "staging", "private"]
Dialect = Literal["anthropic", "openai", "gemini", "openrouter"]


class Check(Struct, frozen=True, omit_defaults=True):
    at_ms: int
    cause: str = ""  # Empty if all was well.
    status: int | None = None
    latency_ms: float | None = None  # Until the answer's head had come.
    certificate_ms: int | None = None  # When it expires.
    answer: str = ""  # A provider's own words, masked.

    @property
    def is_up(self) -> bool:
        return not self.cause


class Endpoint(Struct, frozen=True):
    id: str
    name: str
    url: str
    environment: Environment = "production"
    note: str = ""
    checks: tuple[Check, ...] = ()  # Oldest first.


class Provider(Struct, frozen=True):
    id: str
    name: str
    url: str
    dialect: Dialect = "openai"
    fingerprint: str = ""  # Of its key, which is in the vault. Empty if it has none.
    checks: tuple[Check, ...] = ()
    note: str = ""


class Registry(Struct, frozen=True):
    endpoints: tuple[Endpoint, ...] = ()
    providers: tuple[Provider, ...] = ()
    interval_minutes: Annotated[int, Meta(ge=0)] = 0  # Zero is never.
    salt: str = ""  # For fingerprints.


class Preset(NamedTuple):
    name: str
    url: str
    test_path: str  # Free of charge, and refused without a good key.
    key_header: str


PRESETS: dict[Dialect, Preset] = {
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1", "/models?limit=1000", "x-api-key"
    ),
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "/models", "Authorization"),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "/models?pageSize=1000",
        "x-goog-api-key",
    ),
    # Its list of models is public, and so would pass any key.
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", "/key", "Authorization"),
}


def uptime(checks: Sequence[Check]) -> float | None:
    """The share of the checks that passed. It says nothing of the time between them."""
    return sum(check.is_up for check in checks) / len(checks) if checks else None


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def web_address(url: str) -> SplitResult:
    """Raises unless it is one of http or https."""
    try:
        parts = urlsplit(url)
        is_good = parts.scheme in ("http", "https") and parts.port != 0
        is_good &= bool((parts.hostname or "").encode("idna")) and url.isprintable()
    except ValueError:
        is_good = False
    if not is_good or " " in parts.netloc:
        raise InvalidInputError(_("Enter an http or https address, such as https://example.com."))
    if "@" in parts.netloc:
        raise InvalidInputError(_("Take the user name and password out of the address."))
    return parts


def clean_url(typed: str) -> str:
    url = typed.strip()
    if "://" not in url:
        try:
            url = ("http://" if is_loopback(f"//{url}") else "https://") + url
        except ValueError:
            url = ""
    return web_address(url).geturl()


def clean_base_url(typed: str) -> str:
    """An address that a key may be sent to."""
    parts = web_address(url := clean_url(typed))
    if parts.scheme == "http" and not is_loopback(url):
        raise InvalidInputError(
            _("Plain http would show the key to the network. Use https, or this computer.")
        )
    if parts.query or parts.fragment:
        raise InvalidInputError(_("Enter the base address, without the part from ? or #."))
    return url.rstrip("/")


def clean_key(typed: str) -> str:
    key = typed.strip()
    if not key:
        raise InvalidInputError(_("Enter the key."))
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise InvalidInputError(_("The key has a space or an odd character. Copy it again."))
    return key


def check_words(name: str, *others: str) -> None:
    """What is stored in the open."""
    if not name.strip():
        raise InvalidInputError(_("Enter a name."))
    if any(mask(text) != text for text in (name, *others)):
        raise InvalidInputError(
            _("This seems to hold a secret, and would be stored in the open. Take it out.")
        )
