"""What the Hermes routes read on a host. Blocks."""

from typing import Any

from msgspec import Struct

from okami_desktop.domain.hermes_boards import BoardRef
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.logs import as_text
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.agents.hermes import homes
from okami_desktop.runtime.hermes.boards import database_of, read_rows
from okami_desktop.runtime.hermes.status import Profile, read_status
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.known_secrets import learn_host
from okami_desktop.runtime.logs.service import LEAST_PER_HOST
from okami_desktop.runtime.logs.shelf import Shelf
from okami_desktop.runtime.tools import BadPathError, locate

Row = dict[str, Any]
LOG_FILES = 8
TIMEOUT_S = 12


class HostStatus(Struct):
    ok: bool
    stdout: str
    stderr: str
    host: str
    home: str
    profiles: tuple[Profile, ...]


class LogText(Struct):
    logs: str
    error: str


def host_status(host: Host, settings: Settings) -> HostStatus:
    lines, errors = [], []
    for argv in (["uname", "-n"], ["id", "-un"]):
        try:
            lines.append(host.run(argv, TIMEOUT_S).text.strip())
        except HostDownError:
            raise
        except OSError as error:
            errors.append(f"{argv[0]}: {error.strerror or error}")
    try:
        lines.append(locate(host, settings.commands_on(host.name), "hermes", ("hermes",)) or "")
    except BadPathError as error:
        errors.append(str(error))
    status, root = read_status(host), homes.root(host)
    lines.append("hermes_home_ok" * host.is_folder(root))
    stdout = "".join(f"{line}\n" for line in lines if line)
    profiles = status.profiles if status else ()
    return HostStatus(not errors, stdout, "\n".join(errors), host.name, root, profiles)


def log_text(host: Host, settings: Settings, own_log: str, agent: str, lines: int) -> LogText:
    learn_host(host, settings, again=True)  # A key may have been added a moment ago.
    shelf = Shelf(own_log, agent)
    shelf.refresh(host, settings, [""], LOG_FILES * LEAST_PER_HOST, lambda _paths: None)
    files = [file for file in shelf.files if file.lines][:LOG_FILES]
    parts = (f"==> {f.info.path} <==\n{''.join(map(as_text, f.lines[-lines:]))}" for f in files)
    problems = [*shelf.problems, *((f.info.path, f.error) for f in shelf.files if f.error)]
    return LogText("\n".join(parts), "\n".join(f"{path}: {cause}" for path, cause in problems))


def board_rows(host: Host, board: BoardRef, most: int, card_id: str | None = None) -> list[Row]:
    origin = {"_table": "tasks", "_board": board.name, "_board_slug": board.slug}
    origin["_board_db"] = database_of(host, board.slug)
    return [row | origin for row in read_rows(host, board.slug, most, card_id)]
