"""Apps and API providers in the panel's shapes. Blocks."""

import threading
from typing import Literal

from msgspec.structs import replace

from okami_desktop.domain.apps import (
    PRESETS,
    Dialect,
    Endpoint,
    Environment,
    Provider,
    check_words,
    clean_base_url,
    clean_url,
    uptime,
)
from okami_desktop.domain.contract import ApiKey, App
from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.domain.errors import NotFoundError
from okami_desktop.domain.secrets import MASK
from okami_desktop.runtime.api.fields import Line, Note, Secret, given
from okami_desktop.runtime.api.routing import naming
from okami_desktop.runtime.apps.service import Apps, find

ENVIRONMENTS: dict[str, Environment] = {
    "prod": "production",
    "stage": "staging",
    "private": "private",
}
_merging = threading.Lock()  # Two changes to one item must not each start from the old one.


class AppChange(Camel, frozen=True):
    """Status and uptime are measured, so they cannot be set."""

    name: Line | None = None
    url: Line | None = None
    detail: Note | None = None
    env: Literal["prod", "stage", "private"] | None = None


class ProviderChange(Camel, frozen=True):
    """Status and latency are measured, so they cannot be set."""

    name: Line | None = None
    detail: Note | None = None
    url: Line | None = None
    dialect: Dialect | None = None
    key: Secret | None = None


def app_item(endpoint: Endpoint) -> App:
    checks, share = endpoint.checks, uptime(endpoint.checks)
    return App(
        id=endpoint.id,
        name=endpoint.name,
        url=endpoint.url,
        detail=endpoint.note,
        status=("Online" if checks[-1].is_up else "Offline") if checks else "",
        uptime=None if share is None else round(100 * share, 2),
        env=next(short for short, name in ENVIRONMENTS.items() if name == endpoint.environment),
    )


def provider_item(provider: Provider) -> ApiKey:
    last = provider.checks[-1] if provider.checks else None
    return ApiKey(
        id=provider.id,
        name=provider.name,
        masked_value=MASK if provider.fingerprint else "",
        detail=provider.note or (last.cause if last else ""),
        latency=last.latency_ms if last else None,
        status=("healthy" if last.is_up else "watch") if last else "",
    )


def put_app(apps: Apps, app_id: str, change: AppChange) -> App:
    with _merging:
        old = find(apps.read().endpoints, app_id) or Endpoint(app_id, app_id, "")
        new = Endpoint(
            app_id,
            given(change.name, old.name),
            given(change.url, old.url),
            ENVIRONMENTS[change.env] if change.env else old.environment,
            given(change.detail, old.note),
        )
        with naming("url"):
            clean_url(new.url)
        _check_words(new)
        return app_item(apps.save_endpoint(new))


def put_provider(apps: Apps, provider_id: str, change: ProviderChange) -> ApiKey:
    with _merging:
        old = find(apps.read().providers, provider_id) or _usual(provider_id, change)
        new = replace(
            old,
            name=given(change.name, old.name),
            url=given(change.url, old.url),
            dialect=given(change.dialect, old.dialect),
            note=given(change.detail, old.note),
        )
        has_key = change.key or old.fingerprint
        with naming("url"):
            if has_key or new.url:
                clean_base_url(new.url)
        _check_words(new)
        with naming("key"):
            key = change.key or ""
            return provider_item(
                apps.save_provider(new, key) if has_key else apps.list_provider(new)
            )


def known_provider(apps: Apps, provider_id: str) -> Provider:
    if provider := find(apps.read().providers, provider_id):
        return provider
    raise NotFoundError(f"No provider has the id “{provider_id}”.", code="PROVIDER_NOT_FOUND")


def _check_words(item: Endpoint | Provider) -> None:
    for field, text in (("name", item.name), ("url", item.url), ("detail", item.note)):
        with naming(field):
            check_words(item.name, text)


def _usual(provider_id: str, change: ProviderChange) -> Provider:
    """Only its exact name gives a provider an address: a key must not go to a namesake."""
    for dialect, preset in PRESETS.items():
        if dialect in (provider_id.lower(), (change.name or "").lower()):
            return Provider(provider_id, preset.name, preset.url, dialect)
    return Provider(provider_id, provider_id, "")
