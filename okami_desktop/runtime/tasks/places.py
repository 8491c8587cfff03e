"""The hosts that tasks work on, and their folders."""

import asyncio
import posixpath
from contextlib import suppress

from okami_desktop.domain.hosts import LOCAL, HostDownError, Link
from okami_desktop.domain.settings import Remote, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts


def reach(hosts: Hosts, name: str) -> Host:
    """Does not wait. Raises HostDownError, also for a host that was removed."""
    if name not in hosts.names:
        raise _removed(name)
    return hosts.get(name)


def remote_of(settings: Settings, name: str) -> Remote:
    if name not in settings.hosts:
        raise _removed(name)
    return settings.hosts[name]


async def connected(hosts: Hosts, name: str) -> Host:
    """Waits out an attempt to connect."""
    settled = asyncio.Event()

    def look(_states: object) -> None:
        if not any(s.name == name and s.link is Link.CONNECTING for s in hosts.states.value):
            settled.set()

    undo = hosts.states.subscribe(look)
    try:
        await settled.wait()
    finally:
        undo()
    return reach(hosts, name)


def plain_folder(hosts: Hosts, name: str, folder: str) -> str:
    """Absolute, unless its host is down: the first run then sees to that. Does not wait."""
    with suppress(HostDownError):
        return reach(hosts, name).resolve(folder)
    return posixpath.normpath(folder)


def project_key(host: str, folder: str) -> str:
    """How the settings name a repository."""
    return folder if host == LOCAL else f"{host}:{folder}"


def split_project_key(settings: Settings, key: str) -> tuple[str, str]:
    host, _colon, folder = key.partition(":")
    return (host, folder) if folder and host in settings.hosts else (LOCAL, key)


def _removed(name: str) -> HostDownError:
    message = _("The host {host} was removed. Add it again under that name to go on.")
    return HostDownError(message.format(host=name))
