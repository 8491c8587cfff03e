"""What the user can do to a task, wherever it shows. Refusals end up in a toast."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.changes import Leftovers
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.tasks import Card, Column, Phase, Priority, Task, column_label
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.remote_commands import edits_remotely
from okami_desktop.runtime.tasks.places import remote_of
from okami_desktop.ui.dialogs import ask_text, confirm
from okami_desktop.ui.menus import SEPARATOR, Choice
from okami_desktop.ui.task_words import COLUMN_LOOKS, awaits_workers, priority_label
from okami_desktop.views.base import SessionPlace, View

TITLE_SHOWN = 60


def task_menu(
    view: View, task_id: str, move: Callable[[Column], object] | None = None
) -> list[Choice]:
    """Empty if the task is gone. A board has its own way to move it, which can be undone."""
    tasks = view.runtime.tasks
    if (card := tasks.book.cards.get(task_id)) is None:
        return []
    task = card.task

    def later(work: Callable[..., Coroutine[Any, Any, object]], *more: Any) -> Callable[[], None]:
        return lambda: view.runtime.background.start(work(view, task_id, *more))

    def now(action: Callable[..., object], **fields: Any) -> Callable[[], object]:
        return lambda: view.attempt(lambda: action(task_id, **fields))

    columns = [
        Choice(column_label(each), action, COLUMN_LOOKS[each][0], is_open)
        for each in Column
        for action in [partial(move, each) if move else later(move_task, each)]
        for is_open in [each is not task.column and _can_enter(card, each)]
    ]
    boards = [
        Choice(name, now(tasks.edit, board=each), "check" * (each == task.board))
        for each, name in tasks.boards.names.items()
    ]
    priorities = [
        Choice(
            priority_label(each), now(tasks.edit, priority=each), "check" * (each == task.priority)
        )
        for each in reversed(Priority)
    ]
    if card.live.phase is not Phase.IDLE or awaits_workers(card):
        run = [Choice(_("Stop"), now(tasks.stop), "square", card.live.phase is not Phase.STOPPING)]
    else:
        run = [Choice(_start_label(task), now(tasks.start), "play")] * task.can_start
    has_rivals = bool(task.contest) and len(tasks.review.rivals(task_id)) > 1
    can_share = bool(task.worktree) or not task.is_briefed
    can_edit = task.host == LOCAL or edits_remotely(view.runtime.settings.value.tasks)
    session = SessionPlace(card.recorded.id) if card.recorded else None
    return [
        *run,
        *[Choice(_("Kill…"), later(kill_task), "power")]
        * (task.is_member and not task.is_assistant),
        Choice(_("Rename…"), later(rename_task), "pencil"),
        Choice(_("Edit…"), later(edit_task), "file-text"),
        SEPARATOR,
        Choice(_("Move to"), columns, "kanban"),
        *[Choice(_("Move to board"), boards, "layout-dashboard")] * (len(boards) > 1),
        Choice(_("Priority"), priorities, "flag"),
        SEPARATOR,
        Choice(_("Give to several agents…"), later(share_task), "bot", can_share),
        *[Choice(_("Compare attempts"), later(compare_task), "git-compare-arrows")] * has_rivals,
        SEPARATOR,
        Choice(_("Open in editor"), later(open_in_editor), "code", can_edit),
        Choice(_("Open in terminal"), later(open_in_terminal), "terminal"),
        Choice(_("Copy folder path"), partial(view.copy, task.cwd, _("Path copied")), "copy"),
        Choice(
            _("Show in Sessions"),
            partial(view.shell.open_view, "sessions", session),
            "messages-square",
            session is not None,
        ),
        SEPARATOR,
        Choice(
            _("Restore") if task.is_archived else _("Archive"),
            partial(archive_task, view, task_id, not task.is_archived),
            "archive-restore" if task.is_archived else "archive",
            task.is_archived or not card.live.is_running,
        ),
        Choice(_("Delete…"), later(delete_task), "trash-2"),
    ]


async def rename_task(view: View, task_id: str) -> None:
    tasks = view.runtime.tasks
    old = tasks.book[task_id].task.title
    if title := await ask_text(view, _("Rename the task"), _("Title"), old, _("Rename")):
        view.attempt(lambda: tasks.edit(task_id, title=title))


async def edit_task(view: View, task_id: str) -> None:
    from okami_desktop.views.task.editor import edit_card

    await edit_card(view, view.runtime.tasks.book[task_id].task)


async def kill_task(view: View, task_id: str) -> None:
    from okami_desktop.views.task.killing import kill_member

    await kill_member(view, task_id)


async def share_task(view: View, task_id: str) -> None:
    from okami_desktop.views.task.contest import give_to_several

    await give_to_several(view, task_id)


async def compare_task(view: View, task_id: str) -> None:
    from okami_desktop.views.task.contest_compare import compare

    await compare(view, task_id)


async def move_task(view: View, task_id: str, column: Column) -> None:
    """It asks before it stops an agent."""
    tasks = view.runtime.tasks
    card = tasks.book[task_id]
    stops = card.live.is_running and column not in (card.task.column, Column.IN_PROGRESS)
    if not stops or await may_stop(view, card.task):
        view.attempt(lambda: tasks.move(task_id, column))


async def may_stop(parent: QWidget, task: Task) -> bool:
    words = _("The agent is at work on “{title}”. What it has done so far stays.")
    title = _("Stop the agent?")
    return await confirm(parent, title, words.format(title=_short(task)), _("Stop and move"))


def archive_task(view: View, task_id: str, is_archived: bool = True) -> None:
    tasks = view.runtime.tasks
    if view.attempt(lambda: tasks.archive(task_id, is_archived)):
        said = _("Archived “{title}”") if is_archived else _("Restored “{title}”")
        undo = partial(view.attempt, lambda: tasks.archive(task_id, not is_archived))
        title = _short(tasks.book[task_id].task)
        view.shell.toast(said.format(title=title), "success", (_("Undo"), undo))


async def delete_task(view: View, task_id: str) -> None:
    tasks = view.runtime.tasks
    try:
        task = tasks.book[task_id].task
        title = _("Delete “{title}”?").format(title=_short(task))
        consequence = (
            _("The card, its worktree and its branch are deleted. Sessions keeps the conversation.")
            if task.worktree
            else _("The card is deleted. Its folder stays, and Sessions keeps the conversation.")
        )
        try:
            agreed = await agree_to_lose(view, [task_id], title, consequence, _("Delete"))
        except HostDownError:
            stays = _("{host} cannot be reached, so the worktree and its branch stay there:")
            left = [task.worktree.branch, task.worktree.path] if task.worktree else []
            if await confirm(view.window(), title, stays.format(host=task.host), _("Delete"), left):
                await tasks.delete_leaving_worktree(task_id)
            return
        if agreed:
            await tasks.delete(task_id, agreed[task_id])
    except OkamiError as error:
        view.shell.toast(str(error), "danger")


async def agree_to_lose(
    view: View, task_ids: Sequence[str], title: str, consequence: str, action: str
) -> dict[str, Leftovers] | None:
    """Ask before worktrees go, then stop their agents. None if the user says no."""
    tasks, window = view.runtime.tasks, view.window()
    lost = {each: await tasks.review.leftovers(each) for each in task_ids}
    cards = [tasks.book[each] for each in task_ids]
    listing: list[str] = []
    for card in cards:
        if lost[card.id] and card.task.contest:
            listing += [attempt_name(card), *(f"  {line}" for line in _lines(lost[card.id]))]
        else:
            listing += _lines(lost[card.id])
    sentences = [consequence]
    if any(card.live.is_running for card in cards):
        sentences.append(_("An agent that is still working is stopped."))
    if listing:
        sentences.append(_("This work is merged nowhere, and will be lost for good:"))
    if not await confirm(window, title, " ".join(sentences), action, listing):
        return None
    await tasks.review.halt(task_ids)
    return lost


async def open_in_editor(view: View, task_id: str) -> None:
    await _open(view, task_id, in_terminal=False)


async def open_in_terminal(view: View, task_id: str) -> None:
    await _open(view, task_id, in_terminal=True)


def attempt_name(card: Card) -> str:
    model = card.task.choices.model or card.live.model
    return " · ".join(filter(None, (agent_name(card.task.agent), model)))


async def _open(view: View, task_id: str, *, in_terminal: bool) -> None:
    from okami_desktop.runtime import desktop

    runtime, shell = view.runtime, view.shell
    if runtime.is_demo:
        shell.toast(_("The demo opens no other program."), "warning")
        return
    launch = desktop.open_terminal if in_terminal else desktop.open_editor
    try:
        task, settings = runtime.tasks.book[task_id].task, runtime.settings.value
        remote = None if task.host == LOCAL else remote_of(settings, task.host)
        await asyncio.to_thread(launch, runtime.host, settings.tasks, task.cwd, remote)
    except desktop.LaunchError as error:
        shell.toast(str(error), "danger", (_("Settings"), partial(shell.open_settings, "tasks")))
    except OkamiError as error:
        shell.toast(str(error), "danger")


def _can_enter(card: Card, column: Column) -> bool:
    return column is not Column.IN_PROGRESS or card.task.can_start


def _start_label(task: Task) -> str:
    if task.failure:
        return _("Retry")
    if task.comments and not task.next_prompt:
        return _("Send the comments")
    return _("Continue") if task.is_briefed else _("Start")


def _lines(lost: Leftovers) -> list[str]:
    commits = [_("Commit {commit}").format(commit=each) for each in lost.commits]
    return commits + [_("Uncommitted {path}").format(path=each) for each in lost.files]


def _short(task: Task) -> str:
    return one_line(task.title, TITLE_SHOWN)
