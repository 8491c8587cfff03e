"""How Hermes stands on a host, from its files and processes alone. Blocks."""

from msgspec import Struct

from okami_desktop.runtime.agents.hermes import homes, processes
from okami_desktop.runtime.hosts.base import Host

# They change no data and call no provider. Put ("-p", profile) before each. `kanban list` writes,
# and `status` deletes files. Mask what they print: `config show` gives both ends of a key.
COMMANDS: tuple[tuple[str, ...], ...] = (
    ("config", "path"),
    ("config", "show"),
    ("config", "check"),
    ("sessions", "stats"),
    ("sessions", "list"),
    ("insights",),
    ("profile", "list"),
    ("cron", "list", "--all"),
    ("cron", "status"),
    ("gateway", "status"),
    ("logs", "-n", "100"),
    ("kanban", "stats", "--json"),
    ("kanban", "boards", "list", "--json"),
)


class Gateway(Struct, frozen=True):
    """One whose process is alive."""

    pid: int
    started_ms: int
    active_agents: int | None = None
    platforms: tuple[str, ...] = ()


class Profile(Struct, frozen=True):
    name: str
    folder: str
    gateway: Gateway | None  # None if it does not run, whatever its state file says.


class HermesStatus(Struct, frozen=True):
    root: str
    profiles: tuple[Profile, ...]  # The default one first.


def read_status(host: Host) -> HermesStatus | None:
    """None if Hermes has no files on this host."""
    if not host.names(root := homes.root(host)):
        return None
    found = homes.profiles(host).items()
    return HermesStatus(
        root, tuple(Profile(n, folder, _gateway(host, folder)) for n, folder in found)
    )


def _gateway(host: Host, folder: str) -> Gateway | None:
    if not (process := processes.gateway(host, folder)):
        return None
    state = processes.record_in(host, host.join(folder, "gateway_state.json"))
    match state:
        case {"pid": process.pid, "active_agents": int(agents), "platforms": dict(platforms)}:
            return Gateway(process.pid, process.started_ms, agents, tuple(platforms))
    return Gateway(process.pid, process.started_ms)
