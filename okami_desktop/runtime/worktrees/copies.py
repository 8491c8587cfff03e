"""Files that git does not carry but the work needs, such as .env."""

import re
from collections.abc import Sequence

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees.git import Git, encode


def find(main: Git, patterns: Sequence[str]) -> tuple[str, ...]:
    """The untracked files that match, counted from the top of the checkout."""
    patterns = [pattern.strip() for pattern in patterns if pattern.strip()]
    for pattern in patterns:
        if re.search(r"^[/\\~]|^\w:|(^|[/\\])\.\.($|[/\\])", pattern):
            raise InvalidInputError(
                _(
                    "{pattern} is not a path inside the repository. "
                    "Change the project's files to copy."
                ).format(pattern=pattern)
            )
    if not patterns:
        return ()
    names = main.fields("ls-files", "-z", "--others", "--", *(f":(glob){p}" for p in patterns))
    return tuple(name for name in names if _is_file_in(main, name))


def bring(main: Git, git: Git, names: Sequence[str]) -> None:
    if not names:
        return
    _ignore(git, names)
    for name in names:
        if _is_file_in(main, name) and _is_inside(git, name) and not git.host.stat(git.path(name)):
            git.host.copy(main.path(name), git.path(name))


def is_unchanged(main: Git, git: Git, name: str) -> bool:
    """Whether deleting the copy would lose nothing."""
    if not _is_file_in(git, name):
        return True
    read = git.host.read
    return _is_file_in(main, name) and read(main.path(name)) == read(git.path(name))


def ignore_key(git: Git) -> str:
    """The repository's setting that gives this one worktree a list of files to ignore."""
    return f"includeIf.gitdir:{_own_name(git)}.path"


def _own_name(git: Git) -> str:
    return "worktrees/" + git.own_folder().rpartition("/")[2]


def _ignore(git: Git, names: Sequence[str]) -> None:
    """So that the agent's own commits leave them out too.

    info/exclude would hide them in every checkout. Ours stands in for the user's global list.
    """
    host, folder = git.host, git.own_folder()
    usual = git.ask("config", "--path", "core.excludesFile") or host.join(
        host.setting("XDG_CONFIG_HOME", ".config"), "git", "ignore"
    )
    lines = [host.read(usual) if host.stat(usual) else b""]
    lines += [encode("/" + re.sub(r"([\\*?\[ ])", r"\\\1", name)) for name in names]
    ignored, settings = host.join(folder, "okami-ignore"), host.join(folder, "okami-config")
    host.write(ignored, b"\n".join(lines) + b"\n")
    git.run("config", "--file", settings, "core.excludesFile", ignored)
    git.run("config", "--local", ignore_key(git), f"{_own_name(git)}/okami-config")


def _is_inside(git: Git, name: str) -> bool:
    host = git.host
    return host.contains(host.real_path(git.folder), host.real_path(git.path(name)))


def _is_file_in(git: Git, name: str) -> bool:
    path = git.path(name)
    return _is_inside(git, name) and bool(git.host.stat(path)) and not git.host.is_folder(path)
