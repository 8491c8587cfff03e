"""Agent runtimes as the panel has them: the agent kinds, the user's own, and those asked for.

Only what is in the settings widens the file scopes and the allowlist, and only the user or an
admin puts a runtime there.
"""

import asyncio
import re
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct, convert, to_builtins
from msgspec.structs import replace

from okami_desktop.domain.access import Scope
from okami_desktop.domain.contract import AgentRuntime
from okami_desktop.domain.contract_hermes import Camel, Command
from okami_desktop.domain.errors import ForbiddenError, InvalidInputError
from okami_desktop.domain.search import fold
from okami_desktop.domain.settings import OtherRuntime
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.allowlist import Allowed
from okami_desktop.runtime.api.fields import Line, Note, Path, shaped
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.panel.settings import edit_settings, with_entry
from okami_desktop.runtime.api.routing import masked, naming, unmasked
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.settings import check_agent_names
from okami_desktop.runtime.tools import SUPPORTING

DOCUMENT = "panel:runtimes"
WORKSPACES = "~/.agents/workspaces"
PENDING = "pending-approval"
_HARMLESS = re.compile(
    r"(?:--version|version|status|doctor|health|gateway status)(?: --?[\w=.-]+)*"
)
Lines = Annotated[tuple[Line, ...], Meta(max_length=50)]
Program = Annotated[
    str,
    Meta(max_length=160),
    shaped(r"^(?:[\w~/][\w.+@~/-]*)?$(?!\n)", "a program's name or path, without arguments"),
]
PlainCommand = Annotated[
    str,
    Meta(max_length=160),
    shaped(r"^[^\x00-\x1f|`;&$<>]*$(?!\n)", "a command with none of |;&$<> or a backtick"),
]


class Listed(Camel, frozen=True):
    label: Line = ""
    command: PlainCommand = ""


class RuntimeChange(Camel, frozen=True, omit_defaults=True):
    """A field that is empty or left out keeps what it was."""

    name: Line = ""
    family: Line = ""
    command: Program = ""
    home: Path = ""
    config_path: Path = ""
    workspace_path: Path = ""
    dashboard_url: Line = ""
    docs_url: Line = ""
    repo_url: Line = ""
    summary: Note = ""
    suggested_key_name: Line = ""
    recommended_scopes: Lines = ()
    capabilities: Lines = ()
    setup: Lines = ()
    commands: Annotated[tuple[Listed, ...], Meta(max_length=50)] = ()


class Record(Struct, frozen=True):
    item: AgentRuntime
    is_vouched: bool = False  # An admin said all of it.
    approved: tuple[Command, ...] = ()


class Runtimes:
    """Use it once the tasks are open."""

    def __init__(self, runtime: Runtime) -> None:
        self.changed: Event[None] = Event()
        self.changing = asyncio.Lock()
        self._runtime = runtime

    @property
    def records(self) -> dict[str, Record]:
        return self._runtime.tasks.book.document(DOCUMENT, dict[str, Record], {})

    def all(self) -> list[AgentRuntime]:
        records, own = self.records, map(slug, self._runtime.settings.value.runtimes)
        ids = dict.fromkeys((*KINDS, *own, *records))
        return [self._shown(each, records.get(each)) for each in ids]

    def pending(self) -> list[AgentRuntime]:
        """Those that wait for the user's word."""
        return [each for each in self.all() if each.source == "api"]

    def approved_commands(self) -> list[Allowed]:
        return [
            Allowed(name, tuple(words))
            for runtime_id, record in self.records.items()
            if (name := self._registered_as(runtime_id))
            for each in record.approved
            for program, *words in [each.command.split() or [""]]
            if program == self._runtime.settings.value.runtimes[name].command
            and _HARMLESS.fullmatch(" ".join(words))
        ]

    def merged(self, runtime_id: str, change: RuntimeChange, *, is_admin: bool) -> Record:
        """An admin's word does not extend to what a lesser key has said before."""
        old = self.records.get(runtime_id, Record(AgentRuntime(), is_vouched=True))
        if is_admin and not old.is_vouched:
            harmless = replace(old.item, command="", home="", config_path="", workspace_path="")
            old = replace(old, item=replace(harmless, recommended_scopes=(), commands=old.approved))
        fields = to_builtins(self._shown(runtime_id, old)) | to_builtins(change)
        item = replace(convert(fields, AgentRuntime), api_key=old.item.api_key)
        for field, value in {"id": runtime_id, **to_builtins(change)}.items():
            if masked(value) != unmasked(value):
                with naming(field):
                    raise InvalidInputError("This seems to hold a secret, which is not stored.")
        return Record(item, is_admin, item.commands if is_admin else old.approved)

    async def put(self, runtime_id: str, change: RuntimeChange, *, is_admin: bool) -> AgentRuntime:
        async with self.changing:
            record = self.merged(runtime_id, change, is_admin=is_admin)
            await self.register(record.item, is_admin=is_admin)
            return await self.save(runtime_id, record)

    async def delete(self, runtime_id: str) -> None:
        """An agent kind only loses what was said about it, and its key."""
        async with self.changing:
            if record := self.records.get(runtime_id):
                await self.retire_key(record.item)
            if name := self._registered_as(runtime_id):
                await self._change_settings(name, None)
            await self._put_records({k: v for k, v in self.records.items() if k != runtime_id})

    async def save(self, runtime_id: str, record: Record) -> AgentRuntime:
        await self._put_records(self.records | {runtime_id: record})
        return self._shown(runtime_id, record)

    async def retire_key(self, item: AgentRuntime) -> None:
        from okami_desktop.runtime.vault import Vault

        if key := item.api_key:
            keys = self._runtime.service(Keys)
            if any(each.id == key.key_id for each in (await keys.load()).values()):
                await keys.revoke(key.key_id)
            await asyncio.to_thread(Vault(self._runtime.folder).put, key.secret_ref, None)

    async def register(self, item: AgentRuntime, *, is_admin: bool) -> None:
        if item.id in KINDS:
            return
        settings, name = self._runtime.settings.value, self._registered_as(item.id)
        old = settings.runtimes.get(name)
        configs = old.configs if old else ()
        if item.config_path and item.config_path not in _absolute(item.home, configs):
            configs = item.config_path, *configs[1:]
        new = OtherRuntime(item.command, item.home, configs)
        if not name:
            with naming("id"):
                check_agent_names([*(row[0] for row in SUPPORTING), *settings.runtimes, item.id])
        if is_admin and new != old:
            await self._change_settings(name or item.id, new)
        elif old and new != old:
            message = "Only an admin key can change `command`, `home` or `configPath`."
            raise ForbiddenError(message, code="MISSING_SCOPE")

    async def _change_settings(self, name: str, new: OtherRuntime | None) -> None:
        await edit_settings(
            self._runtime, lambda now: replace(now, runtimes=with_entry(now.runtimes, name, new))
        )

    async def _put_records(self, records: dict[str, Record]) -> None:
        self._runtime.tasks.book.put_document(DOCUMENT, records)
        self.changed.emit(None)
        await self._runtime.tasks.book.saved()

    def _registered_as(self, runtime_id: str) -> str:
        names = self._runtime.settings.value.runtimes
        return next((name for name in names if slug(name) == runtime_id), "")

    def _shown(self, runtime_id: str, record: Record | None) -> AgentRuntime:
        item, name = record.item if record else AgentRuntime(), self._registered_as(runtime_id)
        source, status, workspace = "api", PENDING, f"{WORKSPACES}/{runtime_id}"
        if kind := KINDS.get(runtime_id):
            source, status, name = "built-in", "built-in", kind.name
            item = replace(item, command=kind.id, home="", config_path="")
        elif name:
            source, status = "settings", "registered"
            own = self._runtime.settings.value.runtimes[name]
            config = next(iter(_absolute(own.home, own.configs)), "")
            item = replace(item, command=own.command, home=own.home, config_path=config)
        active = {each.id for each in self._runtime.service(Keys).active}
        key = item.api_key if item.api_key and item.api_key.key_id in active else None
        if key:
            status = "connected" if key.injection_status == "env-written" else "key-ready"
        return replace(
            item,
            id=runtime_id,
            name=item.name or name or runtime_id,
            source=source,
            status=status,
            command=item.command or runtime_id,
            home=item.home or ("" if kind else workspace),
            workspace_path=item.workspace_path or workspace,
            suggested_key_name=item.suggested_key_name or f"{runtime_id}-agent",
            recommended_scopes=item.recommended_scopes or (Scope.READ.value,),
            api_key=key,
        )


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", fold(name)).strip("-.")[:64]


def checked_id(name: str) -> str:
    if not (runtime_id := slug(name)):
        raise InvalidInputError("`id` needs a letter or a digit.", code="INVALID_ID")
    return runtime_id


def _absolute(home: str, paths: Iterable[str]) -> list[str]:
    return [path if path.startswith(("/", "~")) else f"{home.rstrip('/')}/{path}" for path in paths]
