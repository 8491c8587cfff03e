"""The ssh command that runs an agent in a folder on a host."""

import os
import shlex
from collections.abc import Sequence

from okami_desktop.domain.settings import Remote
from okami_desktop.runtime.hosts.ssh.route import TARGET


def through_ssh(remote: Remote, folder: str, argv: Sequence[str]) -> list[str]:
    options, destination = ["-t"], remote.target
    if found := TARGET.fullmatch(remote.target.strip()):
        destination = "@".join(filter(None, found.group("user", "host", "bracketed", "six")))
        options += ["-p", found["port"]] if found["port"] else []
    options += ["-i", os.path.expanduser(remote.key)] if remote.key else []
    # Agents are mostly on the PATH of an interactive login shell only.
    line = f"cd {shlex.quote(folder)} && " * bool(folder) + shlex.join(argv)
    return ["ssh", *options, "--", destination, f'exec "$SHELL" -lic {shlex.quote(line)}']
