"""Runs git so that it never prompts, and prints what we expect whatever the user's set-up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host, Output

TIMEOUT_S = 600  # Hooks run whole test suites.
MOST_NAMED = 8
LONGEST_CAUSE = 1500

# These would point git at another repository, or change what it prints or matches.
_UNSET = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
ENVIRON: Mapping[str, str | None] = {
    **dict.fromkeys(_UNSET),
    "LANGUAGE": "en",  # Unlike LC_ALL, it leaves hooks their encoding.
    "GIT_EDITOR": ":",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",  # Looking must not lock the index under a working agent.
}
_OPTIONS = ("-c", "diff.suppressBlankEmpty=false", "-c", "advice.addEmbeddedRepo=false")
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "MERGE_HEAD": "merge",
}


@dataclass(frozen=True)
class Git:
    host: Host
    program: str
    folder: str
    environ: Mapping[str, str] = field(default_factory=dict)

    def at(self, folder: str) -> "Git":
        return Git(self.host, self.program, folder)

    def with_index(self, path: str) -> "Git":
        return replace(self, environ={"GIT_INDEX_FILE": path})

    def attempt(self, *arguments: str, stdin: bytes = b"") -> Output:
        argv = [self.program, "-C", self.folder, *_OPTIONS, *arguments]
        try:
            return self.host.run(argv, TIMEOUT_S, environ={**ENVIRON, **self.environ}, stdin=stdin)
        except HostDownError:
            raise
        except OSError as error:
            raise OkamiError(
                _("Could not run git in {folder}: {cause}. Check that it works there.").format(
                    folder=self.folder, cause=error
                )
            ) from error

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        output = self.attempt(*arguments, stdin=stdin)
        if output.code:
            raise self.failure(arguments[0], output)
        return output.data

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return decode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """Of a command that is given -z."""
        return split(self.run(*arguments))

    def ask(self, *arguments: str) -> str:
        """Empty where git says no."""
        output = self.attempt(*arguments)
        return "" if output.code else decode(output.data).removesuffix("\n")

    def failure(self, command: str, output: Output) -> OkamiError:
        return OkamiError(
            _("git {command} failed in {folder}. Fix the cause and try again.\n{cause}").format(
                command=command, folder=self.folder, cause=cause(output)
            )
        )

    def path(self, relative: str) -> str:
        return self.host.join(self.folder, *relative.rstrip("/").split("/"))

    def top(self) -> str:
        found = self.ask("rev-parse", "--show-toplevel")
        return found and self.host.resolve(found)

    def own_folder(self) -> str:
        """Where git keeps this checkout's index and state."""
        return self.text("rev-parse", "--absolute-git-dir")

    def shared_folder(self) -> str:
        """The same for all checkouts of a repository."""
        return self.ask("rev-parse", "--path-format=absolute", "--git-common-dir")

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def tip(self, branch: str) -> str:
        return branch and self.commit(ref(branch))

    def tree(self, commit: str) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}")

    def branch(self) -> str:
        return self.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.attempt("merge-base", "--is-ancestor", older, newer).code

    def unfinished(self) -> str:
        """The command that stopped half-way in this checkout, if any."""
        names = self.host.names(self.own_folder())
        return next((command for name, command in _UNFINISHED.items() if name in names), "")

    def dirty(self) -> list[str]:
        """What is changed, staged or untracked."""
        options = "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"
        return list(dict.fromkeys(entry[3:] for entry in self.fields("status", "-z", *options)))

    def checkouts(self) -> dict[str, dict[str, str]]:
        """By path, what git knows of each: HEAD, branch, detached, locked."""
        found: dict[str, dict[str, str]] = {}
        facts: dict[str, str] = {}
        for entry in self.fields("worktree", "list", "--porcelain", "-z"):
            name, _space, value = entry.partition(" ")
            if name == "worktree":
                facts = found[self.host.real_path(value)] = {}
            facts[name] = value
        return found

    def registered(self, path: str) -> dict[str, str]:
        return self.checkouts().get(self.host.real_path(path), {})


def ref(branch: str) -> str:
    """A bare name could mean a tag."""
    return f"refs/heads/{branch}"


def decode(data: bytes) -> str:
    """Keeps a name that is not UTF-8 fit to be handed back to git."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def readable(name: str) -> str:
    return encode(name).decode(errors="backslashreplace")


def split(data: bytes) -> list[str]:
    return [entry for entry in decode(data).split("\0") if entry]


def literal(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]


def cause(output: Output) -> str:
    return mask(output.everything)[-LONGEST_CAUSE:]


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(readable, names[:MOST_NAMED]))
    if len(names) <= MOST_NAMED:
        return shown
    return _("{names} and {count} more").format(names=shown, count=len(names) - MOST_NAMED)
