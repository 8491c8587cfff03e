"""What Okami has to keep on another host: worktrees, and files that an agent is started with."""

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host

PRIVATE = ".okami"  # In the home folder.
TIMEOUT_S = 30


def private_path(host: Host, name: str) -> str:
    return host.join(host.home, PRIVATE, name)


def make_private(host: Host, name: str) -> str:
    """A folder that only its owner can enter. Blocks."""
    path = private_path(host, name)
    script = 'umask 077 && mkdir -p "$1" && chmod 700 "$1"'
    if (made := host.run(["/bin/sh", "-c", script, "sh", path], TIMEOUT_S)).code:
        message = _("Could not make {path} on {host}: {cause}. Fix that and try again.")
        raise OkamiError(message.format(path=path, host=host.name, cause=made.everything))
    return path
