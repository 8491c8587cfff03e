"""The API's keys. Only their hashes are stored, so each is shown once."""

import asyncio
import hashlib
import os
import secrets
from collections.abc import Iterable
from uuid import uuid4

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from okami_desktop.domain.access import EVERYTHING, Caller, Key, Scope
from okami_desktop.domain.errors import InvalidInputError, NotFoundError, OkamiError
from okami_desktop.domain.periods import MINUTE_MS, iso, now_ms
from okami_desktop.domain.secrets import learn, mask
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.observable import Observable

STATIC, PROXY = "OKAMI_API_TOKEN", "OKAMI_BACKEND_PROXY_TOKEN"
PREFIX_CHARACTERS = 22
LONGEST_NAME = 80


class _Stored(Struct, frozen=True):
    sha256: str
    key: Key


class Keys:
    def __init__(self, runtime: Runtime) -> None:
        self.path = os.path.join(runtime.folder.path, "api-keys.json")
        self.all = Observable[tuple[Key, ...]](())
        self._runtime = runtime
        self._by_hash: dict[str, Key] | None = None
        self._changing = asyncio.Lock()
        tokens = {name: os.environ.get(name, "").strip() for name in (PROXY, STATIC)}
        learn(tokens.values())
        self.variables = {name: _hash(token) for name, token in tokens.items() if token}

    @property
    def active(self) -> list[Key]:
        return [key for key in self.all.value if not key.revoked_at]

    @property
    def is_set_up(self) -> bool:
        return bool(self.variables or self.active)

    async def load(self) -> dict[str, Key]:
        """A damaged file raises, and so is never written over."""
        if self._by_hash is None:
            stored = await asyncio.to_thread(self._read)
            if self._by_hash is None:
                self._take(stored)
        assert self._by_hash is not None
        return self._by_hash

    async def create(self, name: str, scopes: Iterable[str], created_by: str) -> tuple[str, Key]:
        name, wanted = " ".join(mask(name).split()), set(scopes)
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            message = _("Give the key a name of up to {count} characters.")
            raise InvalidInputError(message.format(count=LONGEST_NAME), code="INVALID_NAME")
        key_id = str(uuid4())
        token = f"okami_key_{key_id}_{secrets.token_urlsafe(32)}"
        granted = tuple(scope for scope in Scope if scope in wanted) or (Scope.READ,)
        key = Key(key_id, name, token[:PREFIX_CHARACTERS], granted, created_by, iso(now_ms()))
        async with self._changing:
            await self._store(await self.load() | {_hash(token): key})
        return token, key

    async def revoke(self, key_id: str) -> Key:
        return await self._stamp(key_id, "revoked_at", once=True)

    async def recognise(self, token: str) -> Caller | None:
        """Hashes are compared, so the time that it takes says nothing about a token."""
        digest = _hash(token)
        for name, known in self.variables.items():
            if digest == known:
                return Caller(name, EVERYTHING)
        key = (await self.load()).get(digest)
        if key is None or key.revoked_at:
            return None
        is_due = (key.last_used_at or "") < iso(now_ms() - MINUTE_MS)
        if is_due and not self._changing.locked():
            self._runtime.background.start(self._stamp(key.id, "last_used_at", once=False))
        return Caller(key.name, frozenset(key.scopes), key.id)

    async def _stamp(self, key_id: str, field: str, *, once: bool) -> Key:
        async with self._changing:
            keys = await self.load()
            digest = next((each for each, key in keys.items() if key.id == key_id), None)
            if digest is None:
                message = _("No key has the id “{id}”.").format(id=key_id)
                raise NotFoundError(message, code="KEY_NOT_FOUND")
            key = keys[digest]
            if not (once and getattr(key, field)):
                await self._store(keys | {digest: (key := replace(key, **{field: iso(now_ms())}))})
        return key

    def _read(self) -> dict[str, Key]:
        try:
            with open(self.path, encoding="utf-8-sig") as file:
                return {e.sha256: e.key for e in json.decode(file.read(), type=list[_Stored])}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, DecodeError) as error:
            message = _("Cannot read {path}: {cause}. Mend or remove it.")
            raise OkamiError(message.format(path=self.path, cause=error)) from error

    async def _store(self, keys: dict[str, Key]) -> None:
        data = json.format(json.encode([_Stored(*each) for each in keys.items()]), indent=1)
        with explained(_("Cannot save {path}: {cause}"), self.path):
            await asyncio.to_thread(self._runtime.host.write, self.path, data)
        self._take(keys)

    def _take(self, keys: dict[str, Key]) -> None:
        self._by_hash = keys
        self.all.set(tuple(keys.values()))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
