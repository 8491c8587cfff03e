"""Apps, documents and API providers."""

import asyncio

from msgspec import Struct

from okami_desktop.domain.access import Scope
from okami_desktop.domain.contract import ApiKey, App, Doc
from okami_desktop.runtime.api.fields import ID, Deleted, Id, Secret
from okami_desktop.runtime.api.panel import apps
from okami_desktop.runtime.api.panel.apps import AppChange, ProviderChange
from okami_desktop.runtime.api.panel.documents import DocChange, Documents
from okami_desktop.runtime.api.routing import ApiError, Call, Encoded, Routes, unmasked
from okami_desktop.runtime.apps.service import find, shared_apps

ROUTES = Routes("Registry")
ROOT = "/api/mission-control"


class Tested(Struct):
    healthy: bool
    verified: bool
    latency: float | None
    message: str


class NextKey(Struct):
    key: Secret = ""


class Rotated(Struct):
    rotated: bool
    item: ApiKey


@ROUTES.add("GET", f"{ROOT}/apps", Scope.READ)
async def list_apps(call: Call) -> list[App]:
    """The apps, by name. Uptime is the share of the stored checks that passed."""
    registry = await asyncio.to_thread(call.runtime.service(shared_apps).read)
    return [apps.app_item(each) for each in registry.endpoints]


@ROUTES.add("PUT", f"{ROOT}/apps/{ID}", Scope.WRITE)
async def put_app(call: Call, id: Id, body: AppChange) -> App:
    """Add an app, or change the given fields of one. A new one needs a `url`."""
    return await asyncio.to_thread(apps.put_app, call.runtime.service(shared_apps), id, body)


@ROUTES.add("DELETE", f"{ROOT}/apps/{ID}", Scope.WRITE)
async def delete_app(call: Call, id: Id) -> Deleted:
    """Delete an app, if there is one."""
    await asyncio.to_thread(call.runtime.service(shared_apps).remove_endpoint, id)
    return Deleted(True, id)


@ROUTES.add("GET", f"{ROOT}/docs", Scope.READ)
async def list_docs(call: Call) -> Encoded[list[Doc]]:
    """The documents, by title, each with its whole content."""
    documents = call.runtime.service(Documents)
    return await documents.ask(lambda: unmasked(documents.all()))


@ROUTES.add("PUT", f"{ROOT}/docs/{ID}", Scope.WRITE, errors=(409,))
async def put_doc(call: Call, id: Id, body: DocChange) -> Encoded[Doc]:
    """Add a document, or change the given fields of one.

    `text` and `markdown` stand for `content`. A mask that is sent back keeps its secret.
    """
    documents = call.runtime.service(Documents)
    return await documents.ask(lambda: unmasked(documents.put(id, body)))


@ROUTES.add("DELETE", f"{ROOT}/docs/{ID}", Scope.WRITE)
async def delete_doc(call: Call, id: Id) -> Deleted:
    """Move a document, if there is one, to the trash of the Docs view."""
    documents = call.runtime.service(Documents)
    await documents.ask(lambda: documents.delete(id))
    return Deleted(True, id)


@ROUTES.add("PUT", f"{ROOT}/apis/{ID}", Scope.WRITE)
async def put_provider(call: Call, id: Id, body: ProviderChange) -> ApiKey:
    """Add a model provider, or change the given fields of one.

    `key` goes to the vault. One that replaces another is tested first, and a new `url` needs the
    key again. Anthropic, OpenAI, Gemini and OpenRouter need no `url`.
    """
    return await asyncio.to_thread(apps.put_provider, call.runtime.service(shared_apps), id, body)


@ROUTES.add("DELETE", f"{ROOT}/apis/{ID}", Scope.WRITE)
async def delete_provider(call: Call, id: Id) -> Deleted:
    """Delete a provider, if there is one, and erase its key from the vault."""
    service = call.runtime.service(shared_apps)
    if provider := find((await asyncio.to_thread(service.read)).providers, id):
        await asyncio.to_thread(service.remove_provider, provider)
    return Deleted(True, id)


@ROUTES.add("POST", f"{ROOT}/apis/{ID}/test", Scope.WRITE, errors=(404,))
async def test_provider(call: Call, id: Id) -> Tested:
    """Make a free call to the provider with its stored key.

    `verified` is whether the provider answered, and `healthy` whether it took the key.
    """
    service = call.runtime.service(shared_apps)
    provider = await asyncio.to_thread(apps.known_provider, service, id)
    if not provider.fingerprint:
        return Tested(False, False, None, "No key is stored for this provider. Send it as `key`.")
    check = await asyncio.to_thread(service.test, provider)
    message = f"{check.cause}\n{check.answer}".strip()
    return Tested(check.is_up, check.status is not None, check.latency_ms, message)


@ROUTES.add("POST", f"{ROOT}/apis/{ID}/rotate", Scope.WRITE, errors=(404, 501))
async def rotate_provider(call: Call, id: Id, body: NextKey) -> Rotated:
    """Replace the provider's key with `key`, once that has passed a test.

    Only the provider can issue a key, so without one the answer is 501.
    """
    service = call.runtime.service(shared_apps)
    await asyncio.to_thread(apps.known_provider, service, id)
    if not body.key:
        message = "Okami cannot issue keys. Make one at the provider, and send it as `key`."
        raise ApiError(501, "NOT_IMPLEMENTED", message, rotated=False)
    change = ProviderChange(key=body.key)
    return Rotated(True, await asyncio.to_thread(apps.put_provider, service, id, change))
