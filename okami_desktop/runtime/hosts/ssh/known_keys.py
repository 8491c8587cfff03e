"""The host keys that the user has trusted in Okami: a known_hosts file in the data folder.

Each line ends with the name of the host that it was trusted for, and goes when that host does.
"""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress

from okami_desktop.runtime.hosts import files

_changing = threading.Lock()


class KnownKeys:
    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, "known_hosts")

    def store(self, name: str, keys: Iterable[tuple[str, str]]) -> None:
        """Each is an address and a public key. They take the place of that host's earlier ones."""
        with _changing:
            before = read_lines(self.path)
            lines = [line for line in before if _owner(line) != name]
            lines += [f"{address} {key} {name}" for address, key in keys]
            if lines != before:
                files.write(self.path, "".join(f"{line}\n" for line in lines).encode(), "")

    def owners(self, address: str = "") -> list[str]:
        lines = (line for line in read_lines(self.path) if address in ("", line.split()[0]))
        return sorted(set(filter(None, map(_owner, lines))))


def read_lines(path: str) -> list[str]:
    missing = FileNotFoundError, NotADirectoryError
    with suppress(*missing), open(path, encoding="utf-8-sig", errors="replace") as file:
        return [line.strip() for line in file if line.strip()]
    return []


def _owner(line: str) -> str:
    return "".join(line.split(None, 3)[3:])
