"""Making, listing and revoking keys. The first one never comes from here."""

from msgspec import Struct

from okami_desktop.domain.access import Key, Scope
from okami_desktop.runtime.api.keys import PROXY, STATIC, Keys
from okami_desktop.runtime.api.routing import Call, Encoded, Routes, unmasked

ROUTES = Routes("Keys")


class AuthStatus(Struct, rename="camel"):
    configured: bool
    proxy_configured: bool
    static_token_configured: bool
    key_count: int
    local_dev_trusted: bool = False
    bootstrap_available: bool = False


class KeyList(Struct):
    keys: tuple[Key, ...]


class NewKey(Struct):
    name: str = "API key"
    scopes: tuple[str, ...] = ("admin",)


class MadeKey(Struct):
    token: str
    key: Key


class RevokedKey(Struct):
    revoked: Key


@ROUTES.add("GET", "/api/auth/status", Scope.READ)
async def auth_status(call: Call) -> AuthStatus:
    """Which kinds of token are set up."""
    keys = call.runtime.service(Keys)
    named = keys.variables
    return AuthStatus(keys.is_set_up, PROXY in named, STATIC in named, len(keys.active))


@ROUTES.add("GET", "/api/auth/keys", Scope.ADMIN)
async def list_keys(call: Call) -> KeyList:
    """All keys, the revoked ones too."""
    return KeyList(call.runtime.service(Keys).all.value)


@ROUTES.add("POST", "/api/auth/keys", Scope.ADMIN, status=201)
async def make_key(call: Call, body: NewKey) -> Encoded[MadeKey]:
    """Make a key. Its token is shown this once.

    Unknown scopes are left out, and a key with none left may only read.
    """
    assert call.caller
    made = await call.runtime.service(Keys).create(body.name, body.scopes, call.caller.name)
    return unmasked(MadeKey(*made))


@ROUTES.add("DELETE", "/api/auth/keys/{key_id}", Scope.ADMIN, errors=(404,))
async def revoke_key(call: Call, key_id: str) -> RevokedKey:
    """Revoke a key, and end the streams that it has open."""
    return RevokedKey(await call.runtime.service(Keys).revoke(key_id))
