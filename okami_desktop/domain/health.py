"""How complete the history is, and what is wrong with it."""

from msgspec import Struct

from okami_desktop.i18n import _, ngettext


class Problem(Struct, frozen=True):
    message: str
    fix: str


class SkippedLine(Struct, frozen=True):
    line: int | None
    reason: str


class DamagedSource(Struct, frozen=True):
    agent: str
    path: str
    error: str  # Why it could not be read at all; empty if only some lines were skipped.
    skipped_lines: int
    examples: list[SkippedLine]
    host: str = "local"

    @property
    def address(self) -> str:
        return self.path if self.host == "local" else f"{self.host}:{self.path}"


class SourceHealth(Struct, frozen=True):
    """One agent kind's history on one host."""

    agent: str
    host: str
    paths: list[str]
    files: int = 0
    size_bytes: int = 0
    deleted_files: int = 0  # Gone from disk, kept in the store.
    unreadable: int = 0
    skipped_lines: int = 0
    sessions: int = 0
    updated_ms: int | None = None


class Progress(Struct, frozen=True):
    """How far indexing has come. Totals are ready after the first stage, search after both."""

    stage: str
    done_bytes: int
    total_bytes: int

    @property
    def label(self) -> str:
        return _("Counting usage") if self.stage == "usage" else _("Indexing conversations")


class Sync(Struct, frozen=True):
    """How the history of a connected SSH host stands."""

    host: str
    is_caught_up: bool = False  # Since it last connected.
    progress: Progress | None = None
    failure: str = ""


class Tool(Struct, frozen=True):
    id: str
    name: str
    is_agent: bool
    install: str  # A command or an address.
    path: str  # Empty if it is not installed, which is no problem in itself.
    version: str
    problem: Problem | None


def source_problem(source: DamagedSource) -> Problem:
    if source.error:
        message = _("{path} cannot be read: {cause}").format(
            path=source.address, cause=source.error
        )
        return Problem(message, _("Its usage is missing until it is repaired or made readable."))
    message = ngettext(
        "{count} broken line was skipped in {path}",
        "{count} broken lines were skipped in {path}",
        source.skipped_lines,
    ).format(count=source.skipped_lines, path=source.address)
    examples = "; ".join(
        _("line {line}: {reason}").format(line=each.line, reason=each.reason)
        if each.line
        else each.reason
        for each in source.examples
    )
    fix = _("The rest of the file was read. Repair or remove the line, and it is read again.")
    return Problem(f"{message} ({examples})" if examples else message, fix)


def unpriced_problem(model: str) -> Problem:
    return Problem(
        _("The model “{model}” has no known price, so totals are partial.").format(model=model),
        _("Add its price in Settings, or under [prices] in config.toml."),
    )
