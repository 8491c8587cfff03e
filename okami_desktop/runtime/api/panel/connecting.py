"""Gives a runtime a key of its own, in a file in its workspace."""

import asyncio
import shlex
from contextlib import suppress
from hashlib import sha256

from msgspec.structs import replace

from okami_desktop.domain.contract import AgentRuntime, RuntimeKey
from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import iso, now_ms
from okami_desktop.runtime.api.keys import LONGEST_NAME, Keys
from okami_desktop.runtime.api.panel.bridge import Bridge
from okami_desktop.runtime.api.panel.runtimes import RuntimeChange, Runtimes
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.vault import Vault

ENV_FILE = ".okami.env"


class Injection(Camel, frozen=True):
    attempted: bool
    saved: bool
    path: str
    message: str


class Connected(Camel, frozen=True):
    runtime: AgentRuntime
    api_key: RuntimeKey
    injection: Injection


async def connect(
    runtime: Runtime, runtime_id: str, change: RuntimeChange, host: str, base_url: str, by: str
) -> Connected:
    """The runtime's earlier key is revoked, also where the new one could not be written."""
    runtimes, keys = runtime.service(Runtimes), runtime.service(Keys)
    async with runtimes.changing:
        record = runtimes.merged(runtime_id, change, is_admin=True)
        await runtimes.register(item := record.item, is_admin=True)
        name = item.suggested_key_name.strip()[:LONGEST_NAME] or runtime_id
        token, key = await keys.create(name, item.recommended_scopes, by)
        reference = f"vault://agent-api-key/agent-api-key_{key.id}"
        try:
            await asyncio.to_thread(Vault(runtime.folder).put, reference, token)
            await runtimes.retire_key(item)
        except OkamiError:
            await keys.revoke(key.id)
            raise
        variables = {"AGENT_ID": item.id, "AGENT_NAME": item.name, "API_BASE_URL": base_url}
        injection = await _inject(runtime, host, item, variables | {"API_KEY": token})
        held = RuntimeKey(
            key_id=key.id,
            token_prefix=key.token_prefix,
            scopes=tuple(map(str, key.scopes)),
            secret_ref=reference,
            fingerprint=f"SHA256:{sha256(token.encode()).hexdigest()[:32]}",
            api_base_url=base_url,
            env_path=injection.path,
            connected_at=key.created_at,
            injected_at=iso(now_ms()) if injection.saved else None,
            injection_status="env-written" if injection.saved else "vault-only",
        )
        shown = await runtimes.save(runtime_id, replace(record, item=replace(item, api_key=held)))
        return Connected(shown, held, injection)


async def _inject(
    runtime: Runtime, host: str, item: AgentRuntime, variables: dict[str, str]
) -> Injection:
    path = f"{item.workspace_path.rstrip('/')}/{ENV_FILE}"
    text = "".join(f"OKAMI_{name}={shlex.quote(value)}\n" for name, value in variables.items())
    try:
        await asyncio.to_thread(_write, await runtime.service(Bridge).reach(host), path, text)
    except (OSError, OkamiError) as error:
        return Injection(True, False, path, f"The key is only in the vault: {error}")
    return Injection(True, True, path, "The key was written.")


def _write(host: Host, path: str, text: str) -> None:
    with suppress(FileNotFoundError):  # Or it would keep a looser mode, or follow a link.
        host.remove(host.resolve(path))
    host.write(host.resolve(path), text.encode())
