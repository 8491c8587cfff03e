"""A host's Hermes, files, commands and jobs."""

import asyncio
import hmac
import os
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from okami_desktop.domain.access import Scope
from okami_desktop.domain.contract_hermes import Camel, File
from okami_desktop.domain.errors import InvalidInputError, NotFoundError
from okami_desktop.domain.files import ChangedMeanwhileError, Topic, ending
from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.hermes_boards import BoardRef, ConsentError, Draft, HermesCard
from okami_desktop.domain.tasks import Column, new_id
from okami_desktop.runtime.agents.hermes.homes import DEFAULT
from okami_desktop.runtime.allowlist import run_line
from okami_desktop.runtime.api.fields import NO_NUL, HostName, Line, shaped
from okami_desktop.runtime.api.panel import hermes, jobs
from okami_desktop.runtime.api.panel.bridge import Bridge
from okami_desktop.runtime.api.panel.hermes import HostStatus, LogText, Row
from okami_desktop.runtime.api.panel.runtimes import Runtimes
from okami_desktop.runtime.api.routing import Call, Encoded, Routes, masked, naming, unmasked
from okami_desktop.runtime.cron.service import shared_jobs
from okami_desktop.runtime.files.document import Document
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.files.service import files_of, files_written
from okami_desktop.runtime.hermes.board_edits import BoardEditor
from okami_desktop.runtime.hermes.boards import list_boards
from okami_desktop.runtime.hermes.open_board import OpenBoard
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.known_secrets import learn_host

T = TypeVar("T")
ROUTES = Routes("Hermes")
ROOT = "/api/hermes"
OF_HOST = 404, 409  # It is unknown, or was removed.
SALT = os.urandom(16).hex()
OneLine = Annotated[
    str,
    Meta(max_length=4000),
    shaped(r"^(?=\s*\S)[^\x00\n\r]*\n?$(?!\n)", "one line that is not blank"),
]
FilePath = Annotated[
    str,
    Meta(max_length=600),
    shaped(r"^(?:~|/|[A-Za-z]:)[^\x00]*$", "a path that is absolute or begins with ~"),
]
Priority = (
    Annotated[int, Meta(ge=-999, le=999)]
    | Annotated[str, shaped(r"^(-?[0-9]{1,3})?$", "a whole number, higher for more urgent")]
)
Unit = Annotated[
    str,
    Meta(max_length=256),
    shaped(r"^[A-Za-z0-9_.@-]+\.timer$(?!\n)", "a unit's name that ends in .timer"),
]


class BoardName(Struct):
    slug: str
    name: str


class Cards(Struct):
    tasks: list[Row]
    boards: list[BoardName]
    source: str


class NewCard(Struct):
    title: OneLine
    body: Annotated[str, Meta(max_length=100_000), NO_NUL] | None = None
    assignee: Line | None = None
    priority: Priority | None = None
    board: Line = DEFAULT
    column: Literal["todo", "backlog", "triage"] = "todo"


class CommandLine(Struct):
    command: Annotated[str, Meta(min_length=1, max_length=160)]


class Ran(Camel, frozen=True):
    exit_code: int
    output: str


class FileText(Struct):
    path: str
    content: str
    exists: bool
    version: str


class NewText(Struct):
    path: FilePath
    content: str
    version: Line | None = None


class Written(Struct):
    saved: bool
    path: str
    error: str
    backup: str
    version: str


class CronLine(Struct):
    line: OneLine
    original: Annotated[str, Meta(max_length=4000)] | None = None


class TimerSchedule(Camel, frozen=True):
    unit: Unit
    on_calendar: OneLine
    scope: Literal["system", "user"] | None = None


class Saved(Struct):
    saved: bool
    output: str


@ROUTES.add("GET", f"{ROOT}/status", Scope.SSH, errors=OF_HOST)
async def host_status(call: Call, host: HostName = "") -> HostStatus:
    """The host's name, the user, the path of `hermes`, and `hermes_home_ok` if it has a home."""
    call.runtime.service(Bridge).refuse_in_demo()
    return await _on(call, host, lambda at: hermes.host_status(at, call.runtime.settings.value))


@ROUTES.add("GET", f"{ROOT}/logs", Scope.LOGS, errors=OF_HOST)
async def logs(
    call: Call,
    host: HostName = "",
    agent: Line = "hermes",
    lines: Annotated[int, Meta(ge=1, le=1000)] = 80,
) -> LogText:
    """The last lines of an agent's eight newest logs. An empty `agent` is all of them."""
    settings, own = call.runtime.settings.value, call.runtime.folder.log
    return await _on(call, host, lambda at: hermes.log_text(at, settings, own, agent, lines))


@ROUTES.add("GET", f"{ROOT}/kanban/tasks", Scope.READ, errors=OF_HOST)
async def list_cards(
    call: Call, host: HostName = "", limit: Annotated[int, Meta(ge=1, le=10_000)] = 240
) -> Encoded[Cards]:
    """The newest cards of each of Hermes' boards, as the rows of its database."""

    def read(at: Host) -> Encoded[Cards]:
        boards = list_boards(at)
        rows = [row for board in boards for row in hermes.board_rows(at, board, limit)]
        return masked(Cards(rows, [BoardName(b.slug, b.name) for b in boards], "sqlite"))

    return await _on(call, host, read)


@ROUTES.add("POST", f"{ROOT}/kanban/tasks", Scope.KANBAN, errors=OF_HOST)
async def create_card(call: Call, body: NewCard, host: HostName = "") -> Row:
    """Make a Hermes card, and give its row.

    A running gateway starts on a card that has an assignee or is in Triage, which costs tokens.
    """
    runtime, text, assignee = call.runtime, body.body or "", body.assignee or ""
    draft = Draft(
        body.title, new_id(), text, Column(body.column), assignee, int(body.priority or 0)
    )

    def find(at: Host) -> BoardRef:
        boards = list_boards(at) or [BoardRef(at.name, DEFAULT, DEFAULT)]
        for board in boards:
            if board.slug == body.board:
                return board
        raise NotFoundError(f"`board`: there is no “{body.board}”.", code="BOARD_NOT_FOUND")

    def create(editor: BoardEditor) -> HermesCard:
        try:
            with naming("assignee"):
                return editor.create(draft)
        except ConsentError as warning:  # The caller asked for just this.
            return editor.create(draft, str(warning))

    board = await _on(call, host, find)
    opened = OpenBoard(runtime.hosts, runtime.settings, board, is_demo=runtime.is_demo)
    try:
        card = await opened.change(create)
    finally:
        runtime.service(Bridge).cards_changed.emit(None)
    rows = await _on(call, board.host, lambda at: hermes.board_rows(at, board, 1, card.id))
    return rows[0] if rows else {"id": card.id}


@ROUTES.add("POST", f"{ROOT}/command", Scope.SSH, errors=OF_HOST)
async def run_command(call: Call, body: CommandLine, host: HostName = "") -> Ran:
    """Run a command from the allowlist, without a shell. Any other gets 403."""
    runtime = call.runtime
    runtime.service(Bridge).refuse_in_demo()
    await runtime.open_tasks()
    settings, approved = runtime.settings.value, runtime.service(Runtimes).approved_commands()
    result = await _on(call, host, lambda at: run_line(at, settings, body.command, approved))
    return Ran(result.code, result.text)


@ROUTES.add("GET", f"{ROOT}/files", Scope.SSH, errors=OF_HOST)
async def list_files(call: Call, host: HostName = "", topic: Topic = "configs") -> list[File]:
    """The agents' config files, or their instruction files, without their content."""
    listed = await _on(call, host, lambda at: files_of(call.runtime).listing(at.name, topic))
    return [
        File(each.name, each.path, each.profile, ending(each.path), runtime=each.agents[0])
        for each in listed
        if each.exists
    ]


@ROUTES.add("GET", f"{ROOT}/files/read", Scope.SSH, errors=OF_HOST)
async def read_file(call: Call, path: FilePath, host: HostName = "") -> Encoded[FileText]:
    """One of the agents' files, whole. Each secret has a mask that can be written back."""

    def read(at: Host) -> Encoded[FileText]:
        with naming("path"):
            opened = files_of(call.runtime).open(at.name, path, Masks(SALT))
        text = opened.text * opened.exists
        return unmasked(FileText(opened.path, text, opened.exists, _version(opened)))

    return await _on(call, host, read)


@ROUTES.add("POST", f"{ROOT}/files/write", Scope.SSH, errors=OF_HOST)
async def write_file(call: Call, body: NewText, host: HostName = "") -> Written:
    """Replace one of the agents' files, and keep a backup.

    A config has to parse. With the `version` of an earlier reply, a file that changed since is
    left alone, with 409.
    """
    files = files_of(call.runtime)

    def write(at: Host) -> Written:
        with naming("path"):
            opened = files.open(at.name, body.path, Masks(SALT))
        if body.version not in (None, _version(opened)):
            raise ChangedMeanwhileError(f"{opened.path} changed meanwhile. Read it again.")
        with naming("content"):
            if opened.syntax == "env" and _has_placeholder(body.content, opened.text):
                raise InvalidInputError("A value is only a placeholder. Read the file first.")
            saved = files.save(opened, body.content)
        return Written(True, saved.path, "", saved.backup, _version(saved))

    written = await _on(call, host, write)
    call.runtime.service(files_written).emit(None)
    return written


@ROUTES.add("POST", f"{ROOT}/cron/save", Scope.SSH, errors=OF_HOST)
async def save_cron(call: Call, body: CronLine, host: HostName = "") -> Saved:
    """Replace the crontab's job `original` with `line`, or else add that unless it is there.

    A `line` that begins with # pauses the job. Other lines stay as they are.
    """
    service, original = call.runtime.service(shared_jobs), body.original or ""
    done = await _on(call, host, lambda at: jobs.save_line(service, at.name, original, body.line))
    return Saved(True, done)


@ROUTES.add("POST", f"{ROOT}/systemd-timer/save", Scope.SSH, errors=OF_HOST)
async def save_timer(call: Call, body: TimerSchedule, host: HostName = "") -> Saved:
    """Give a timer new calendar times, by a drop-in. A system timer needs root."""
    service, wanted = call.runtime.service(shared_jobs), (body.unit, body.on_calendar, body.scope)
    return Saved(True, await _on(call, host, lambda at: jobs.save_timer(service, at.name, *wanted)))


async def _on(call: Call, asked: str, work: Callable[[Host], T]) -> T:
    """On a thread, once the host's secrets are known, so that the reply can mask them."""
    host = await call.runtime.service(Bridge).reach(asked)

    def run() -> T:
        with explained("That failed on {path}: {cause}.", host.name):
            learn_host(host, call.runtime.settings.value)
            return work(host)

    return await asyncio.to_thread(run)


def _version(document: Document) -> str:
    """Salted, so that it is no help in guessing a file's secret."""
    return hmac.new(SALT.encode(), document.version.encode(), "sha256").hexdigest()[:32]


def _has_placeholder(text: str, before: str) -> bool:
    """The panel showed these in place of a value, and then saved them over it."""
    added = set(text.splitlines()) - set(before.splitlines())
    return any(line.partition("=")[2].strip(" \"'") in ("configured", "***") for line in added)
