"""The way in to the host that the Hermes routes act on."""

import asyncio
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from okami_desktop.domain.access import Scope
from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import LOCAL, Link, NewKey, Trial
from okami_desktop.runtime.api import fields
from okami_desktop.runtime.api.fields import HostName, Line, Path
from okami_desktop.runtime.api.panel.bridge import (
    AccessChange,
    Backend,
    Bridge,
    Method,
    Preferences,
    SshHost,
    SshPort,
    SshUser,
)
from okami_desktop.runtime.api.routing import Call, Routes
from okami_desktop.runtime.apps.service import fingerprint

ROUTES = Routes("Hermes host")
ROOT = "/api/hermes"
PASSWORD_REFERENCE = "vault://ssh-password/"
Filled = Annotated[str, Meta(min_length=1, max_length=20_000)]


class Config(Preferences, frozen=True, kw_only=True):
    host: str  # Its name in Okami.
    link: Link
    cause: str  # Why it is down.
    ssh_host: str
    ssh_user: str
    ssh_port: int
    ssh_auth_method: Method
    ssh_key_path: str
    ssh_key_fingerprint: str
    ssh_key_storage: str
    ssh_password_ref: str


class ConfigChange(AccessChange, frozen=True):
    hermes_home: Path | None = None
    terminal_backend: Backend | None = None
    routing_mode: Line | None = None
    daily_budget: Line | Annotated[float, Meta(ge=0, le=1e9)] | None = None
    persistent_shell: bool | None = None
    audit_trail: bool | None = None


class KeyUpload(Camel, frozen=True):
    private_key: Filled
    name: Line = ""
    passphrase: fields.Secret | None = None


class StoredKey(Camel, frozen=True):
    key_id: str
    key_ref: str
    name: str
    fingerprint: str
    storage: str


class PasswordUpload(Camel, frozen=True):
    password: Filled
    host: SshHost | None = None
    user: SshUser | None = None
    port: SshPort | None = None


class StoredPassword(Camel, frozen=True):
    password_ref: str
    fingerprint: str
    storage: str


class Overrides(AccessChange, frozen=True):
    ssh_password: fields.Secret | None = None


class Tried(Camel, frozen=True):
    ok: bool
    output: str
    error: str
    stdout: str
    stderr: str
    latency: float | None
    source: str
    message: str
    failed_at: str | None
    host_key: NewKey | None  # One that is still to be confirmed.


@ROUTES.add("GET", f"{ROOT}/config", Scope.READ, errors=(404,))
async def get_config(call: Call, host: HostName = "") -> Config:
    """The host that these routes act on, and how it stands. It holds no secret."""
    bridge = call.runtime.service(Bridge)
    return await _config(call, await bridge.name(host, may_be_gone=True))


@ROUTES.add("PUT", f"{ROOT}/config", Scope.SSH, errors=(404,))
async def put_config(call: Call, body: ConfigChange, host: HostName = "") -> Config:
    """Change the given fields. The SSH fields choose, add or update a host in the app.

    An empty `sshHost` goes back to this machine. `hostKeyFingerprint` trusts the host's key, if
    it is new and has that fingerprint. With `?host=`, the choice of host stays as it is.
    """
    bridge = call.runtime.service(Bridge)
    name = await bridge.configure(host, body)
    await bridge.prefer(asdict(body))
    if body.host_key_fingerprint and bridge.access(name).host:
        await bridge.attempt(name, bridge.access(name), body.host_key_fingerprint, "")
        await bridge.settle(name)
    return await _config(call, name)


@ROUTES.add("POST", f"{ROOT}/ssh/keys", Scope.SSH, errors=(404,))
async def store_key(call: Call, body: KeyUpload, host: HostName = "") -> StoredKey:
    """Store a private key, and log in with it from now on."""
    bridge = call.runtime.service(Bridge)
    bridge.refuse_in_demo()
    keys = bridge.keys
    reference = await asyncio.to_thread(keys.add, body.private_key, body.passphrase or "")
    await bridge.configure(host, AccessChange(ssh_auth_method="key", ssh_key_path=reference))
    key_id = reference.rpartition("/")[2]
    mark = await asyncio.to_thread(lambda: keys.fingerprint_of(keys.file_of(reference)))
    return StoredKey(key_id, reference, body.name or key_id, mark, keys.storage)


@ROUTES.add("POST", f"{ROOT}/ssh/password", Scope.SSH, errors=(404,))
async def store_password(call: Call, body: PasswordUpload, host: HostName = "") -> StoredPassword:
    """Store a password for one login, and choose that host. It is never sent to another."""
    bridge = call.runtime.service(Bridge)
    change = AccessChange(body.host or None, body.user, body.port, "password")
    if not (await bridge.merged(await bridge.name(host, may_be_gone=True), change)).host:
        raise InvalidInputError("`host` is needed, as none is set yet.", code="INVALID_HOST")
    name = await bridge.configure(host, change, body.password)
    mark = await asyncio.to_thread(fingerprint, body.password, await bridge.salt())
    return StoredPassword(PASSWORD_REFERENCE + name, mark, bridge.keys.storage)


@ROUTES.add("POST", f"{ROOT}/ssh/test", Scope.SSH, errors=(404, 409))
async def try_login(call: Call, body: Overrides, host: HostName = "") -> Tried:
    """Log in once, with the given fields laid over the config. A failure is 200, with `ok` false.

    A host key that is new is given in `hostKey`: check it, and send its fingerprint back as
    `hostKeyFingerprint`. That and `sshPassword` are stored if the login works.
    """
    bridge = call.runtime.service(Bridge)
    name = await bridge.name(host, may_be_gone=bool(body.ssh_host))
    access = await bridge.merged(name, body)
    if not access.host:
        return _tried(Trial(system="This machine, without SSH"), LOCAL)
    trust, password = body.host_key_fingerprint or "", body.ssh_password or ""
    return _tried(await bridge.attempt(name, access, trust, password), "ssh")


def _tried(trial: Trial, source: str) -> Tried:
    said, cause = trial.system, trial.cause
    return Tried(
        ok=trial.failed_at is None,
        output=said,
        error=cause,
        stdout=said,
        stderr=cause,
        latency=trial.latency_ms,
        source=source,
        message=cause or said,
        failed_at=trial.failed_at,
        host_key=trial.new_key,
    )


async def _config(call: Call, name: str) -> Config:
    bridge = call.runtime.service(Bridge)
    access, state, keys = bridge.access(name), bridge.state_of(name), bridge.keys
    stored, reference = bridge.stored, keys.reference_of(access.key)

    def read() -> Config:
        return Config(
            **asdict(stored.preferences),
            host=name,
            link=state.link if state else Link.DOWN,
            cause=state.cause if state else "This host was removed.",
            ssh_host=access.host,
            ssh_user=access.user,
            ssh_port=access.port,
            ssh_auth_method=stored.method,
            ssh_key_path=reference or access.key,
            ssh_key_fingerprint=keys.fingerprint_of(access.key),
            ssh_key_storage=reference and keys.storage,
            ssh_password_ref=(PASSWORD_REFERENCE + name) * (name in stored.with_password),
        )

    return await asyncio.to_thread(read)
