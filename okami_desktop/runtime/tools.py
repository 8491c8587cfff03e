"""Finds the agent CLIs and the programs that they lean on. Blocks."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Problem, Tool
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.hosts.base import Host

VERSION_TIMEOUT_S = 10
# Id, name, the names of its program, its version flag, and how to get it.
SUPPORTING = (
    ("node", "Node.js", ("node",), "--version", "https://nodejs.org"),
    ("python", "Python", ("python3", "python"), "--version", "https://www.python.org"),
    ("git", "Git", ("git",), "--version", "https://git-scm.com"),
    ("gh", "GitHub CLI", ("gh",), "--version", "https://cli.github.com"),
    ("tmux", "tmux", ("tmux",), "-V", "https://github.com/tmux/tmux"),
)


def find_tools(host: Host, settings: Settings, *, starts_them: bool = True) -> list[Tool]:
    """Starting them takes seconds, and tells their versions and whether they work."""
    chosen = settings.commands_on(host.name)
    agents = [
        (kind.id, kind.name, (kind.id,), "--version", kind.install) for kind in KINDS.values()
    ]
    agents += [(name, name, (r.command,), "--version", "") for name, r in settings.runtimes.items()]
    with ThreadPoolExecutor(4) as pool:
        return list(
            pool.map(
                lambda row: _find(host, chosen, *row, starts_it=starts_them), [*agents, *SUPPORTING]
            )
        )


class BadPathError(OkamiError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(f"{problem.message} {problem.fix}")
        self.problem = problem


def locate(
    host: Host, chosen: Mapping[str, str], tool_id: str, programs: tuple[str, ...]
) -> str | None:
    """Where the user says that a program is, or else where it is found."""
    variable = f"OKAMI_{re.sub(r'[^A-Z0-9]', '_', tool_id.upper())}_COMMAND"
    named = host.environ.get(variable) or chosen.get(tool_id)
    wanted = (
        host.resolve(n) if host.separator in n else n for n in ([named] if named else programs)
    )
    path = next(filter(None, map(host.which, wanted)), None)
    if path is None and named:
        setting = variable if host.environ.get(variable) else _("the path that you set")
        message = _("{path} is not a program.").format(path=named)
        raise BadPathError(Problem(message, _("Correct or remove {name}.").format(name=setting)))
    return path


def _find(
    host: Host,
    chosen: Mapping[str, str],
    tool_id: str,
    name: str,
    programs: tuple[str, ...],
    flag: str,
    install: str,
    *,
    starts_it: bool,
) -> Tool:
    def result(path: str = "", version: str = "", problem: Problem | None = None) -> Tool:
        return Tool(tool_id, name, tool_id in KINDS, install, path, version, problem)

    try:
        path = locate(host, chosen, tool_id, programs)
    except BadPathError as error:
        return result(problem=error.problem)
    if path is None or not starts_it:
        return result(path or "")
    try:
        output = host.run([path, flag], VERSION_TIMEOUT_S)
    except HostDownError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
    else:
        if output.code == 0:
            versions = re.findall(r"\d+\.\d+[\w.+-]*", output.everything)
            own = KINDS[tool_id].version_at if tool_id in KINDS else 0
            return result(path, versions[own] if versions else "")
        cause = one_line(mask(output.everything)) or f"exit status {output.code}"
    message = _("{path} does not start: {cause}").format(path=path, cause=cause)
    return result(path, problem=Problem(message, _("Reinstall it, or set its path.")))
