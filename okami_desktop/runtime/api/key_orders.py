"""What `okami keys` asks for, whether an owner carries it out or the command itself."""

from msgspec import Struct

from okami_desktop.domain.access import Key
from okami_desktop.runtime.api.keys import Keys


class KeyOrder(Struct, frozen=True):
    add: str | None = None  # A name.
    scopes: tuple[str, ...] = ()
    revoke: str | None = None  # An id, or the name of one key.


class KeyReport(Struct, frozen=True):
    keys: tuple[Key, ...]
    token: str = ""


async def carry_out(keys: Keys, order: KeyOrder) -> KeyReport:
    await keys.load()
    if order.add is not None:
        token, key = await keys.create(order.add, order.scopes, "okami keys")
        return KeyReport((key,), token)
    if order.revoke is not None:
        named = [key.id for key in keys.active if key.name == order.revoke]
        return KeyReport((await keys.revoke(named[0] if len(named) == 1 else order.revoke),))
    return KeyReport(keys.all.value)
