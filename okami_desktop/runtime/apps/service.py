"""The registry in apps.json, its checks, and its keys in the vault. Every method blocks."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from msgspec import DecodeError, json
from msgspec.structs import replace

from okami_desktop.domain import apps
from okami_desktop.domain.apps import KEPT_CHECKS, Check, Endpoint, Provider, Registry
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.notices import Notice
from okami_desktop.runtime.vault import Vault

if TYPE_CHECKING:
    from okami_desktop.runtime.core import Runtime

Item = TypeVar("Item", bound=Endpoint | Provider)

_changing = threading.RLock()  # A rebuilt view has a new service while the old one's checks end.


class Apps:
    def __init__(self, folder: DataFolder, *, is_demo: bool = False) -> None:
        self.path, self.vault = os.path.join(folder.path, "apps.json"), Vault(folder)
        self.changed, self._is_demo = Notice(), is_demo

    def read(self) -> Registry:
        """A damaged file raises, and so is never written over."""
        try:
            with open(self.path, encoding="utf-8-sig") as file:
                return json.decode(file.read(), type=Registry)
        except FileNotFoundError:
            return Registry()
        except (OSError, ValueError, DecodeError) as error:
            message = _("Cannot read {path}: {cause}. Mend or remove it.")
            raise OkamiError(message.format(path=self.path, cause=error)) from error

    def change(self, edit: Callable[[Registry], Registry]) -> None:
        with _changing:
            data = json.format(json.encode(edit(self.read())), indent=1)
            with explained(_("Cannot save {path}: {cause}"), self.path):
                LocalHost().write(self.path, data)
        self.changed.post()

    def set_interval(self, minutes: int) -> None:
        self.change(lambda now: replace(now, interval_minutes=minutes))

    def save_endpoint(self, typed: Endpoint) -> Endpoint:
        """Without an id it is new. Results of another address are dropped."""
        url = apps.clean_url(typed.url)
        apps.check_words(typed.name, url, typed.note)
        with _changing:
            old = find(self.read().endpoints, typed.id)
            checks = old.checks if old and old.url == url else ()
            new = replace(typed, id=typed.id or _new_id(), name=typed.name.strip(), url=url)
            self.restore(new := replace(new, checks=checks))
        return new

    def restore(self, endpoint: Endpoint) -> None:
        self.change(lambda now: replace(now, endpoints=_with(now.endpoints, endpoint)))

    def remove_endpoint(self, endpoint_id: str) -> None:
        self.change(lambda now: replace(now, endpoints=_without(now.endpoints, endpoint_id)))

    def check(self, endpoint: Endpoint) -> None:
        from okami_desktop.runtime.apps.checks import check_endpoint

        self._refuse_in_demo()
        check = check_endpoint(endpoint.url)
        self.change(lambda now: replace(now, endpoints=_checked(now.endpoints, endpoint, check)))

    def save_provider(self, typed: Provider, key: str) -> Provider:
        """A first key is stored untested. One that replaces another has to pass a test first."""
        from okami_desktop.runtime.apps.checks import try_key

        self._refuse_in_demo()
        url, old = apps.clean_base_url(typed.url), find(self.read().providers, typed.id)
        apps.check_words(typed.name, url, typed.note)
        new = Provider(typed.id or _new_id(), typed.name.strip(), url, typed.dialect)
        new = replace(new, note=typed.note or (old.note if old else ""))
        old = old if old and old.fingerprint else None
        if old and not key.strip():
            if url != old.url:
                raise InvalidInputError(_("The address changed. Enter the key again."))
            new = replace(new, fingerprint=old.fingerprint, checks=old.checks)
            self.change(lambda now: replace(now, providers=_with(now.providers, new)))
            return new
        key = apps.clean_key(key)
        if old:
            if not (check := try_key(new, key)).is_up:
                words = _("The new key failed its test, so the old one stays. {cause}")
                raise OkamiError(words.format(cause=f"{check.cause}\n{check.answer}".strip()))
            new = replace(new, checks=(check,))
        with _changing, self._new_key(new, key):
            salt = self.read().salt or os.urandom(16).hex()
            new = replace(new, fingerprint=fingerprint(key, salt))
            self.change(lambda now: replace(now, providers=_with(now.providers, new), salt=salt))
        if old and old.url != url:
            self.vault.put(_vault_name(old), None)
        return new

    def list_provider(self, typed: Provider) -> Provider:
        """One whose key, and maybe whose address, is still to come."""
        url = typed.url and apps.clean_base_url(typed.url)
        apps.check_words(typed.name, url, typed.note)
        new = Provider(typed.id, typed.name.strip(), url, typed.dialect, note=typed.note)
        self.change(lambda now: replace(now, providers=_with(now.providers, new)))
        return new

    def remove_provider(self, provider: Provider) -> None:
        if not self._is_demo:
            self.vault.put(_vault_name(provider), None)
        self.change(lambda now: replace(now, providers=_without(now.providers, provider.id)))

    def test(self, provider: Provider) -> Check:
        from okami_desktop.runtime.apps.checks import try_key

        self._refuse_in_demo()
        if not (key := self.vault.get(_vault_name(provider))):
            raise OkamiError(_("No key is stored for this address. Enter it under Edit."))
        check = try_key(provider, key)
        self.change(lambda now: replace(now, providers=_checked(now.providers, provider, check)))
        return check

    @contextmanager
    def _new_key(self, provider: Provider, key: str) -> Iterator[None]:
        """The key and its fingerprint change together, or not at all."""
        before = self.vault.get(name := _vault_name(provider))
        self.vault.put(name, key)
        try:
            yield
        except OkamiError:
            self.vault.put(name, before)
            raise

    def _refuse_in_demo(self) -> None:
        if self._is_demo:
            raise OkamiError(_("The demo contacts nothing and stores no keys."))


def shared_apps(runtime: "Runtime") -> Apps:
    """For `runtime.service`."""
    return Apps(runtime.folder, is_demo=runtime.is_demo)


def _vault_name(provider: Provider) -> str:
    """With the address in it: however that changes, the key does not follow."""
    return f"provider:{provider.id}:{provider.url}"


def fingerprint(key: str, salt: str) -> str:
    """Salted and slow, so that it is no help in guessing a weak key."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), salt.encode(), 50_000, 6).hex(":", 2)


def _new_id() -> str:
    return os.urandom(6).hex()


def find(items: tuple[Item, ...], item_id: str) -> Item | None:
    return next((item for item in items if item.id == item_id), None)


def _without(items: tuple[Item, ...], item_id: str) -> tuple[Item, ...]:
    return tuple(item for item in items if item.id != item_id)


def _with(items: tuple[Item, ...], new: Item) -> tuple[Item, ...]:
    every = (*_without(items, new.id), new)
    return tuple(sorted(every, key=lambda item: (item.name.casefold(), item.id)))


def _checked(items: tuple[Item, ...], item: Item, check: Check) -> tuple[Item, ...]:
    """A result for something that was removed or pointed elsewhere meanwhile is dropped."""
    now = find(items, item.id)
    if not now or now.url != item.url:
        return items
    return _with(items, replace(now, checks=(*now.checks, check)[-KEPT_CHECKS:]))
