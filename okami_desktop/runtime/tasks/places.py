"""The hosts that tasks work on, and their folders."""

import asyncio
import posixpath
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from okami_desktop.domain.hosts import LOCAL, HostDownError, HostState, Link
from okami_desktop.domain.orders import CONNECTING_S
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
    """One that is down is tried once more, now."""
    with suppress(HostDownError):
        return reach(hosts, name)
    settled, has_tried = asyncio.Event(), False

    def look(states: Iterable[HostState]) -> None:
        nonlocal has_tried
        link = next((each.link for each in states if each.name == name), None)
        has_tried |= link is Link.CONNECTING
        if link is Link.DOWN and not has_tried:
            hosts.reconnect(name)
        elif link in (None, Link.DOWN) or _current(hosts, name):
            settled.set()

    hosts.start_only(name)  # An `okami run` connects only where its task needs that.
    with ExitStack() as stack, suppress(TimeoutError):
        stack.callback(hosts.states.subscribe(look))
        async with asyncio.timeout(CONNECTING_S):
            await settled.wait()
    return reach(hosts, name)


async def comeback(hosts: Hosts, name: str) -> None:
    """Returns once the host is connected, however long that takes."""
    is_up = asyncio.Event()
    with ExitStack() as stack:
        stack.callback(
            hosts.states.subscribe(lambda _states: is_up.set() if _current(hosts, name) else None)
        )
        await is_up.wait()


def why_lost(hosts: Hosts, name: str) -> str:
    if name not in hosts.names:
        return str(_removed(name))
    return _("The connection to {host} was lost, which ends the agent there.").format(host=name)


def is_lost(hosts: Hosts, host: Host) -> bool:
    """Whether that connection has ended, and with it all that it ran."""
    return _current(hosts, host.name) is not host


def plain_folder(hosts: Hosts, name: str, folder: str) -> str:
    """Absolute, unless its host is down: the first run then sees to that. Does not wait."""
    with suppress(HostDownError):
        return reach(hosts, name).resolve(folder)
    return posixpath.normpath(folder)


def split_project_key(settings: Settings, key: str) -> tuple[str, str]:
    host, _colon, folder = key.partition(":")
    return (host, folder) if folder and host in settings.hosts else (LOCAL, key)


def _removed(name: str) -> HostDownError:
    message = _("The host {host} was removed. Add it again under that name to go on.")
    return HostDownError(message.format(host=name))


def _current(hosts: Hosts, name: str) -> Host | None:
    with suppress(HostDownError):
        return reach(hosts, name)
    return None
