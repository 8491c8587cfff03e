"""Who may call: by the name that they reach us by, the page they come from, and their token."""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from okami_desktop.domain.access import Caller, Scope
from okami_desktop.domain.settings import Api
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.routing import ApiError
from okami_desktop.runtime.api.standing import Address

PROXY_HEADER = "x-okami-proxy-token"
# The first that is present decides, so a visitor's own key narrows what a proxy's token allows.
TOKEN_HEADERS = ("authorization", "x-okami-api-token", PROXY_HEADER)


def check_host(header: str, address: Address, api: Api) -> None:
    """A web page can point its own name at us, but then that name is in the header."""
    name = _name_of(header)
    listed = _listed(api.allowed_hosts, "OKAMI_ALLOWED_HOSTS")
    if name and name in {"localhost", address.host.lower(), *map(_name_of, listed)}:
        return
    if _is_loopback(name) or (_is_number(name) and not _is_loopback(address.host)):
        return
    message = f"The Host header “{header}” is not allowed. Add it to allowed_hosts under [api]."
    raise ApiError(403, "FORBIDDEN_HOST", message)


def check_origin(origin: str, address: Address, api: Api) -> None:
    ours = (Address(host, address.port).url for host in ("127.0.0.1", "localhost", "::1"))
    listed = _listed(api.allowed_origins, "OKAMI_ALLOWED_ORIGINS")
    allowed = {each.lower().rstrip("/") for each in (*ours, address.url, *listed)} - {"*", "null"}
    if origin.lower() not in allowed:
        message = f"The origin “{origin}” is not allowed. Add it to OKAMI_ALLOWED_ORIGINS."
        raise ApiError(403, "FORBIDDEN_ORIGIN", message)


async def identify(keys: Keys, headers: Mapping[str, str]) -> Caller | None:
    for name in TOKEN_HEADERS:
        token = headers.get(name, "").strip()
        if name == "authorization":  # Another scheme is meant for a proxy in front of us.
            scheme, _space, token = token.partition(" ")
            token = token.strip() if scheme.lower() == "bearer" else ""
        if token:
            return await keys.recognise(token)
    return None


def require(keys: Keys, caller: Caller | None, scope: Scope | None) -> None:
    """No scope is any valid token."""
    if caller is None and not keys.is_set_up:
        message = "No key exists. Make one in Settings or with `okami keys add`."
        raise ApiError(503, "NOT_CONFIGURED", message)
    if caller is None:
        raise ApiError(401, "UNAUTHORIZED", "Send a valid token as `Authorization: Bearer`.")
    if scope and not caller.may(scope):
        raise ApiError(403, "MISSING_SCOPE", f"This key lacks the scope “{scope}”.")


def _listed(in_settings: tuple[str, ...], variable: str) -> list[str]:
    named = (*in_settings, *os.environ.get(variable, "").split(","))
    return [each.strip() for each in named if each.strip()]


def _name_of(authority: str) -> str:
    try:
        parts = urlsplit(authority if "//" in authority else f"//{authority}")
    except ValueError:
        return ""
    return "" if "@" in authority else parts.hostname or ""


def _is_number(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_number(name) and ip_address(name).is_loopback)
