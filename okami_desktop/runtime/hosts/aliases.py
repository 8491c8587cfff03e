"""The names in the user's ssh config, to suggest. Blocks."""

import glob
import re
from contextlib import suppress

from okami_desktop.runtime.hosts.base import Host

DEEPEST_INCLUDE = 4
_LINE = re.compile(r"^[ \t]*(host|include)[ \t=]+([^#\r\n]+)", re.IGNORECASE | re.MULTILINE)


def ssh_aliases(local: Host) -> list[str]:
    return list(dict.fromkeys(_names(local, "config", DEEPEST_INCLUDE)))


def _names(local: Host, pattern: str, depth: int) -> list[str]:
    is_relative = not pattern.startswith(("/", "~"))
    pattern = local.join(local.home, ".ssh", pattern) if is_relative else local.resolve(pattern)
    names = []
    for path in sorted(glob.glob(pattern)) if depth else ():
        with suppress(OSError):
            for keyword, rest in _LINE.findall(local.read(path).decode("utf-8-sig", "replace")):
                for word in rest.replace('"', "").split():
                    if keyword.lower() == "include":
                        names += _names(local, word, depth - 1)
                    elif not set(word) & set("*?!"):
                        names.append(word)
    return names
