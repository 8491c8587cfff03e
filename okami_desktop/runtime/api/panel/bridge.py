"""The host that the Hermes routes act on, and the config that names it."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.domain.errors import ConflictError, InvalidInputError, NotFoundError, OkamiError
from okami_desktop.domain.hosts import LOCAL, HostState, Link, Secret, Trial
from okami_desktop.domain.settings import Remote
from okami_desktop.runtime.api.fields import Line, given, shaped
from okami_desktop.runtime.api.panel.settings import edit_settings, with_entry
from okami_desktop.runtime.api.panel.ssh_keys import SshKeys
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.ssh.target import TARGET
from okami_desktop.runtime.observable import Event, changes_of

DOCUMENT = "panel:bridge"
CONNECTING_S = 12
USUAL_PORT = 22

SshHost = Annotated[
    str,
    Meta(max_length=253),
    shaped(r"^(?:[A-Za-z0-9:][A-Za-z0-9._:-]*)?$(?!\n)", "a host's name or address alone"),
]
SshUser = Annotated[
    str,
    Meta(max_length=80),
    shaped(r"^(?:[A-Za-z0-9._][A-Za-z0-9._-]*)?$(?!\n)", "a user name of letters, digits and ._-"),
]
# Forms send it as text.
SshPort = (
    Annotated[int, Meta(ge=1, le=65535)] | Annotated[str, shaped(r"^[0-9]{1,5}$", "a port number")]
)
Method = Literal["key", "password"]
Backend = Literal["ssh", "local", "docker", "modal", "daytona", "vercel_sandbox", "singularity"]


class Access(Struct, frozen=True):
    """The way in to an SSH host."""

    host: str = ""
    user: str = ""  # Empty is as ssh would choose.
    port: int = USUAL_PORT
    key: str = ""  # A file.

    @classmethod
    def of(cls, remote: Remote) -> "Access":
        if not (parts := TARGET.fullmatch(remote.target.strip())):
            return cls(remote.target, key=remote.key)
        host = parts["bracketed"] or parts["host"] or parts["six"]
        return cls(host, parts["user"] or "", int(parts["port"] or USUAL_PORT), remote.key)

    @property
    def target(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (
            f"{self.user}@" * bool(self.user) + host + f":{self.port}" * (self.port != USUAL_PORT)
        )

    @property
    def login(self) -> tuple[str, int, str]:
        return self.host.lower(), self.port, self.user


class AccessChange(Camel, frozen=True):
    ssh_host: SshHost | None = None
    ssh_user: SshUser | None = None
    ssh_port: SshPort | None = None
    ssh_auth_method: Method | None = None
    ssh_key_path: Line | None = None
    host_key_fingerprint: Line | None = None


class Preferences(Camel, frozen=True):
    """Kept for scripts that read them back. Nothing acts on them."""

    hermes_home: str = "~/.hermes"
    terminal_backend: Backend = "ssh"
    routing_mode: str = "Custo + qualidade"
    daily_budget: str | float = "$25.00"
    persistent_shell: bool = True
    audit_trail: bool = True


class Stored(Struct, frozen=True):
    host: str = LOCAL
    draft: Access = Access()  # What was set before an address was.
    made: tuple[str, ...] = ()  # The hosts that these routes added.
    with_password: tuple[str, ...] = ()  # The hosts that they stored one for.
    method: Method = "key"
    salt: str = ""
    preferences: Preferences = Preferences()


class Bridge:
    def __init__(self, runtime: Runtime) -> None:
        self.changed: Event[None] = Event()
        self.cards_changed: Event[None] = Event()  # Sooner than the watch on a board tells.
        self.keys = SshKeys(runtime.folder)
        self._runtime, self._hosts = runtime, runtime.hosts
        self._changing = asyncio.Lock()

    @property
    def stored(self) -> Stored:
        """Once the tasks are open."""
        return self._runtime.tasks.book.document(DOCUMENT, Stored, Stored())

    def state_of(self, name: str) -> HostState | None:
        return next((each for each in self._hosts.states.value if each.name == name), None)

    def access(self, name: str) -> Access:
        remote = self._runtime.settings.value.hosts.get(name)
        return Access.of(remote) if remote else self.stored.draft

    async def name(self, asked: str, *, may_be_gone: bool = False) -> str:
        await self._runtime.open_tasks()
        if asked and asked not in self._hosts.names:
            raise NotFoundError(f"`host`: no host is called “{asked}”.", code="HOST_NOT_FOUND")
        name = asked or self.stored.host
        # What a script meant for a server must never land on this machine instead.
        if name not in self._hosts.names and not may_be_gone:
            message = f"The host “{name}” was removed. Set `sshHost` again, or empty it."
            raise ConflictError(message, code="HOST_REMOVED")
        return name

    async def reach(self, asked: str) -> Host:
        """Waits for one that is still connecting."""
        await self.settle(name := await self.name(asked))
        return self._hosts.get(name)

    async def settle(self, name: str) -> None:
        with changes_of(self._hosts.states) as changed, suppress(TimeoutError):
            async with asyncio.timeout(CONNECTING_S):
                while (state := self.state_of(name)) and state.link is Link.CONNECTING:
                    changed.clear()
                    await changed.wait()

    async def merged(self, name: str, change: AccessChange) -> Access:
        old = self.access(name)
        port = int(given(change.ssh_port, old.port))
        if not 0 < port < 65536:
            raise InvalidInputError("`sshPort` is from 1 to 65535.", code="INVALID_SSH_PORT")
        key = old.key
        if change.ssh_key_path is not None:
            key = await asyncio.to_thread(self.keys.file_of, change.ssh_key_path)
        return Access(given(change.ssh_host, old.host), given(change.ssh_user, old.user), port, key)

    async def configure(self, asked: str, change: AccessChange, password: str = "") -> str:
        """The name of the host that the config is then about."""
        async with self._changing:
            before = await self.name(asked, may_be_gone=True)
            had_address = before in self._runtime.settings.value.hosts
            access = await self.merged(before, change)
            if asked and not access.host:
                message = "`sshHost` cannot be empty together with `?host=`."
                raise InvalidInputError(message, code="INVALID_SSH_HOST")
            other = self._with_login(access, before)
            if other and change.ssh_key_path is None and not self.stored.draft.key:
                access = replace(access, key=self.access(other).key)  # Not the last host's.
            name = await self._place(before, access, password) if access.host else LOCAL
            stored = replace(self.stored, method=change.ssh_auth_method or self.stored.method)
            if not asked:
                is_named = access.host or change.ssh_host is not None
                draft = Access() if access.host or had_address else access
                stored = replace(stored, host=name if is_named else before, draft=draft)
            await self.save(stored)
            await self._tidy(before, name)
            return name if asked else stored.host

    async def attempt(self, name: str, access: Access, trust: str, password: str) -> Trial:
        """What it took to get in is kept, as a host of its own if the login is a new one."""
        self.refuse_in_demo()
        known, remote = self._with_login(access, name), Remote(access.target, access.key)
        trusts = [trust] if trust else []
        secrets = {Secret.PASSWORD: password} if password else {}
        secrets |= await asyncio.to_thread(self.keys.secrets_of, access.key)
        trial = await asyncio.to_thread(
            self._hosts.try_host, remote, name=known, trusts=trusts, secrets=secrets
        )
        if trial.failed_at is None and (trust or password):
            async with self._changing:
                known = known or await self._place(LOCAL, access, "")
                if self.access(known).key != access.key:
                    secrets.pop(Secret.PASSPHRASE, None)
                await asyncio.to_thread(self._hosts.remember, known, remote, trusts, secrets)
                await self._note_password(known, secrets)
        if trial.failed_at is None and known and self.access(known) == access:
            await self._reconnect(known)
        return trial

    async def prefer(self, changes: Mapping[str, Any]) -> None:
        known = asdict(self.stored.preferences)
        changed = {key: given(changes.get(key), value) for key, value in known.items()}
        await self.save(replace(self.stored, preferences=Preferences(**changed)))

    async def salt(self) -> str:
        if not self.stored.salt:
            await self.save(replace(self.stored, salt=os.urandom(16).hex()))
        return self.stored.salt

    async def save(self, stored: Stored) -> None:
        self._runtime.tasks.book.put_document(DOCUMENT, stored)
        self.changed.emit(None)
        await self._runtime.tasks.book.saved()

    def refuse_in_demo(self) -> None:
        if self._runtime.is_demo:
            raise OkamiError("The demo contacts nothing and runs no command.", code="DEMO")

    async def _place(self, before: str, access: Access, password: str) -> str:
        """Another address is another host: history and keys are filed under a host's name."""
        self.refuse_in_demo()
        name = self._with_login(access, before)
        hosts = self._runtime.settings.value.hosts
        is_ours = before in self.stored.made and before in hosts
        secrets: dict[Secret, str | None] = {}
        if not name:
            is_same_machine = is_ours and self.access(before).login[:2] == access.login[:2]
            name = before if is_same_machine else self._free_name(access.host)
            secrets[Secret.PASSWORD] = None  # It was another login's.
            await self.save(replace(self.stored, made=tuple(sorted({*self.stored.made, name}))))
        old = hosts.get(name, Remote(""))
        if access.key != old.key:
            secrets[Secret.PASSPHRASE] = None
            secrets |= await asyncio.to_thread(self.keys.secrets_of, access.key)
        secrets |= {Secret.PASSWORD: password} if password else {}
        for kind, secret in secrets.items():
            await asyncio.to_thread(self._hosts.keep_secret, name, kind, secret)
        await self._note_password(name, secrets)
        if name not in hosts or Access.of(old) != access:
            await self._set_host(name, replace(old, target=access.target, key=access.key))
        elif password:
            await self._reconnect(name)
        return name

    async def _note_password(self, name: str, secrets: Mapping[Secret, str | None]) -> None:
        if Secret.PASSWORD in secrets:
            others = tuple(each for each in self.stored.with_password if each != name)
            own = (name,) if secrets[Secret.PASSWORD] else ()
            await self.save(replace(self.stored, with_password=others + own))

    async def _tidy(self, before: str, now: str) -> None:
        """A host of ours that was never reached was only a step on the way to this one."""
        state, stored = self.state_of(before), self.stored
        if before not in (now, stored.host) and before in stored.made and state:
            owners = await asyncio.to_thread(self._hosts.known_keys.owners)
            if not state.seen_ms and before not in owners:
                await self._set_host(before, None)
                await asyncio.to_thread(self._hosts.forget, before)
                made = tuple(each for each in stored.made if each != before)
                await self.save(replace(self.stored, made=made))
        in_use = [remote.key for remote in self._runtime.settings.value.hosts.values()]
        await asyncio.to_thread(self.keys.keep_only, [*in_use, self.stored.draft.key])

    async def _set_host(self, name: str, remote: Remote | None) -> None:
        await edit_settings(
            self._runtime, lambda now: replace(now, hosts=with_entry(now.hosts, name, remote))
        )

    async def _reconnect(self, name: str) -> None:
        """Returns once a host that was down is being tried again."""
        await self.settle(name)
        with changes_of(self._hosts.states) as changed, suppress(TimeoutError):
            changed.clear()
            if (state := self.state_of(name)) and state.link is Link.DOWN:
                self._hosts.reconnect(name)
                async with asyncio.timeout(CONNECTING_S):
                    await changed.wait()

    def _with_login(self, access: Access, first: str) -> str:
        hosts = self._runtime.settings.value.hosts
        names = sorted(hosts, key=lambda name: name != first)
        return next((name for name in names if self.access(name).login == access.login), "")

    def _free_name(self, host: str) -> str:
        is_address = ":" in host or host.replace(".", "").isdecimal()
        stem = re.sub(r"[^\w.]+", "-", host if is_address else host.partition(".")[0])
        stem = stem.strip("-")[:35] or "host"
        taken = {name.casefold() for name in self._hosts.names}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(name for name in names if name.casefold() not in taken)
