"""Teaches the mask the secrets in a host's environment and in its agents' files."""

import os
import threading
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from okami_desktop.domain.files_secrecy import random_variables
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.secrets import learn
from okami_desktop.domain.secrets_finding import is_secret_name, secret_values
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.agents.layouts import layouts
from okami_desktop.runtime.hosts.base import Host

if TYPE_CHECKING:
    from okami_desktop.runtime.host_work import Changes
    from okami_desktop.runtime.hosts.registry import Hosts
    from okami_desktop.runtime.observable import Observable

# Beside an agent's config, or beside its folder of logs.
AUTH_FILES = (".env", "auth.json", ".credentials.json", "oauth_creds.json", "mcp-auth.json")
MOST_BYTES = 16_000_000
REST_S = 1  # Claude Code rewrites its account file many times in a run.


class _Lessons:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.paths: list[str] | None = None


_lessons: WeakKeyDictionary[Host, _Lessons] = WeakKeyDictionary()


def learn_host(host: Host, settings: Settings | None = None, *, again: bool = False) -> list[str]:
    """Blocks the first time, and any caller meanwhile. Gives the paths worth watching."""
    lessons = _lessons.setdefault(host, _Lessons())
    with lessons.lock:
        if again or lessons.paths is None:
            learn(value for name, value in host.environ.items() if is_secret_name(name))
            lessons.paths = _learn_files(host, _places(host, settings or Settings()))
        return lessons.paths


def learn_file(host: Host, path: str) -> None:
    try:
        if (found := host.stat(path)) and 0 < found.size <= MOST_BYTES:
            data = host.read(path)
            learn(secret_values(data, is_auth_file=path.endswith(AUTH_FILES)))
            learn(random_variables(data))
    except HostDownError:
        raise
    except OSError:
        pass  # What we cannot read, an agent of the same user cannot either.


async def keep_learning(hosts: "Hosts", settings: "Observable[Settings]") -> None:
    """Until cancelled: a key that is added later is masked from then on."""
    import asyncio

    from okami_desktop.runtime.host_work import on_every_host

    def catch_up(host: Host, changes: "Changes", changed: set[str]) -> None:
        paths = learn_host(host, settings.value)
        changes.follow(paths)
        # Anew after a change to a folder, and after the first watch, so that nothing is missed.
        if any(path.startswith(tuple(changed)) for path in {*paths} - changed):
            changes.follow(learn_host(host, settings.value, again=True))
        for path in changed.intersection(paths):
            learn_file(host, path)

    async def follow(host: Host, changes: "Changes") -> None:
        unsubscribe = settings.subscribe(lambda _settings: changes.note(""))
        try:
            while True:
                await changes.wait()
                await asyncio.to_thread(catch_up, host, changes, changes.take())
                await asyncio.sleep(REST_S)
        finally:
            unsubscribe()

    await on_every_host(hosts, follow)


def _places(host: Host, settings: Settings) -> dict[str, set[str]]:
    places: dict[str, set[str]] = defaultdict(lambda: set(AUTH_FILES))
    for layout in layouts(host, settings):
        for path in layout.configs:
            folder, name = os.path.split(path)
            places[folder].add(name)
        for folder, name in (os.path.split(os.path.dirname(path)) for path in layout.logs):
            if name in ("log", "logs"):
                places[folder].update(AUTH_FILES)
    return places


def _learn_files(host: Host, places: dict[str, set[str]]) -> list[str]:
    learn_folder = partial(_learn_folder, host)
    if host.name == LOCAL:
        return [*chain(*map(learn_folder, places, places.values()))]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(places)) as pool:  # Each call is a round trip.
        return [*chain(*pool.map(learn_folder, places, places.values()))]


def _learn_folder(host: Host, folder: str, patterns: set[str]) -> list[str]:
    names = host.names(folder)
    found = {name for name in patterns if name in names}
    for pattern in (pattern for pattern in patterns if "*" in pattern):
        found.update(name for name in names if fnmatchcase(name, pattern))
    for name in found:
        learn_file(host, host.join(folder, name))
    return [host.join(folder, name) for name in found | patterns if "*" not in name]
