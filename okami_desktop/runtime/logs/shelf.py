"""All logs of one host, within a bound on memory. Blocks."""

import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import UTC
from fnmatch import fnmatchcase
from io import BytesIO
from zoneinfo import ZoneInfo

from okami_desktop.domain import secrets
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.logs import OKAMI, LogFilter, Source
from okami_desktop.domain.periods import Zone, find_zone
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.agents.layouts import layouts
from okami_desktop.runtime.hosts.base import FileInfo, Host
from okami_desktop.runtime.known_secrets import learn_file, learn_host
from okami_desktop.runtime.logs.files import LogFile, LogTable

FILES_AT_ONCE = 6  # Of one source when the view opens, and in one step back.
_ROTATED = re.compile(r"\.\d$")


class Shelf:
    def __init__(self, own_log: str, agent: str = "") -> None:
        """Without an agent, those of all."""
        self.files: list[LogFile] = []  # Newest first. Replaced, never changed.
        self.problems: list[tuple[str, str]] = []  # Folders that cannot be listed, and why.
        self.is_read = False
        self._own_log, self._agent = own_log, agent
        self._lock = threading.Lock()
        self._known = secrets.known()
        self._zone: Zone = None

    def refresh(
        self,
        host: Host,
        settings: Settings,
        changed: Collection[str],
        most: int,
        watch: Callable[[list[str]], object],
    ) -> None:
        """An empty path among the changed ones stands for everything."""
        with self._lock:
            secret_paths = learn_host(host, settings, again="" in changed and self.is_read)
            for path in set(changed).intersection(secret_paths):
                learn_file(host, path)
            if self._known is not (known := secrets.known()):
                self._known = known
                for file in self.files:
                    file.mask_again()
            beside = tuple(secret_paths)  # Also their drafts and locks.
            paths = {path.removesuffix("-wal") for path in changed if not path.startswith(beside)}
            due = [file for file in self.files if file.info.path in paths]
            if len(due) < len(paths) or not all(_restat(host, file) for file in due):
                patterns = self._patterns(host, settings)
                watched = [*secret_paths, *map(_watched, patterns)]
                if "" in paths:  # Before the first look, so that nothing falls between the two.
                    watch(watched)
                due += self._survey(host, patterns, everything="" in paths)
                tables = [file.info.path for file in self.files if isinstance(file, LogTable)]
                watch([*watched, *tables, *(f"{path}-wal" for path in tables)])
            for file in dict.fromkeys(file for file in due if file in self.files):
                _attempt(file, file.read_newer, host)
            self._trim(most, oldest=True)
            self.is_read = True

    def read_older(self, host: Host, where: LogFilter, most: int) -> None:
        with self._lock:
            files = [file for file in self.files if where.takes(file.source) and file.has_older]
            files.sort(key=lambda file: -file.frontier_ms)
            for file in files[:FILES_AT_ONCE]:
                _attempt(file, file.read_older, host)
            self._trim(most, oldest=False)

    def _patterns(self, host: Host, settings: Settings) -> dict[str, Source]:
        own = {self._own_log: Source(LOCAL, OKAMI)} if host.name == LOCAL else {}
        every = own | {
            pattern: Source(host.name, layout.agent, layout.profile)
            for layout in layouts(host, settings)
            for pattern in layout.logs
        }
        return {path: each for path, each in every.items() if self._agent in ("", each.agent)}

    def _survey(self, host: Host, patterns: dict[str, Source], everything: bool) -> list[LogFile]:
        """Find the files, and give those to read. One that was renamed keeps its lines."""
        before = {_identity(file.info): file for file in self.files}
        found = {
            _identity(info): (info, source)
            for pattern, source in patterns.items()
            for info in _find(host, pattern)
        }
        self.problems = [(info.path, info.error) for info, _source in found.values() if info.error]
        zone = self._zone = _zone_of(host) if everything else self._zone
        files, due, ranks = [], [], Counter[Source]()
        for info, source in sorted(found.values(), key=lambda each: -each[0].mtime_ns):
            if info.error:
                continue
            known = before.get(_identity(info))
            file = known or (LogTable if info.path.endswith(".sqlite") else LogFile)(
                source, info, zone
            )
            ranks[source] += 1
            is_changed = not known or file.info.stamp != info.stamp or everything
            is_recent = ranks[source] <= FILES_AT_ONCE
            if is_changed and (file.is_open or is_recent):
                due.append(file)
            file.info = info
            files.append(file)
        self.files = files
        return due

    def _trim(self, most: int, *, oldest: bool) -> None:
        """The fullest file gives way, so that a flood does not push out the quiet ones."""
        weights = {file: _weight(file) for file in self.files if file.lines}
        while (excess := sum(weights.values()) - most) > 0:
            file = max(weights, key=weights.__getitem__)
            share = min(excess / weights[file], 0.25)
            file.drop(int(len(file.lines) * share) + 1, oldest=oldest)
            weights[file] = _weight(file)


def _weight(file: LogFile) -> int:
    return sum(line.weight for line in file.lines)


def _identity(info: FileInfo) -> tuple[str, int]:
    return _ROTATED.sub("", info.path), info.inode


def _restat(host: Host, file: LogFile) -> bool:
    """Whether its path still leads to it."""
    with suppress(PermissionError):
        if (info := host.stat(file.info.path)) and info.inode == file.info.inode:
            file.info = info
            return True
    return False


def _attempt(file: LogFile, read: Callable[[Host], None], host: Host) -> None:
    try:
        read(host)
        file.error = ""
    except HostDownError:
        raise
    except FileNotFoundError:
        pass  # Rotated just now; the watch will tell.
    except OSError as error:
        file.error = error.strerror or str(error)


def _watched(pattern: str) -> str:
    """A folder of logs, or else the start of their names."""
    folder, name = os.path.split(pattern)
    return folder if name.startswith("*") else pattern.partition("*")[0]


def _find(host: Host, pattern: str) -> Iterator[FileInfo]:
    folder, name = os.path.split(pattern)

    def is_log(path: str) -> bool:
        return fnmatchcase(_ROTATED.sub("", os.path.basename(path)).lower(), name.lower())

    ending = name.rpartition("*")[2].lower()
    endings = (ending, *(f"{ending}.{number}" for number in range(10)))
    # One call for a folder of logs. Any other folder may have a great deal below it.
    places = [folder]
    if not name.startswith("*"):
        places = [host.join(folder, each) for each in host.names(folder) if is_log(each)]
    for place in places:
        for info in host.walk(place, endings):
            if info.error or (os.path.dirname(info.path) == folder and is_log(info.path)):
                yield info


def _zone_of(host: Host) -> Zone:
    with suppress(InvalidInputError):
        if zone := find_zone(host.environ.get("TZ", "").lstrip(":")):
            return zone
    if host.name == LOCAL:
        return None
    with suppress(FileNotFoundError, PermissionError, ValueError):
        return ZoneInfo.from_file(BytesIO(host.read("/etc/localtime")))
    return UTC
