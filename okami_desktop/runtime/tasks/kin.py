"""What parents and children among the tasks do to each other.

Each function changes the book in one moment, so its changes are stored together: a child's end
and its parent's prompt are both there after a crash, or neither is.
"""

from collections.abc import Iterator
from pathlib import PurePath

from msgspec.structs import replace

from okami_desktop.domain import team_messages
from okami_desktop.domain.driving import Mode
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Column, Failure, Phase, Prompt, Task, new_id
from okami_desktop.domain.team import Told
from okami_desktop.runtime.tasks.book import Book

FOR_THE_USER = (Fault.LOGIN, Fault.SETUP, Fault.HOST, Fault.RESUME)  # No agent can mend these.


def above(book: Book, task: Task) -> Iterator[Task]:
    """Its parent first."""
    while task.is_member and task.parent in book.cards:
        yield (task := book[task.parent].task)


def children(book: Book, task: Task) -> list[Task]:
    tasks = (card.task for card in book.cards.values()) if task.name else ()
    return [each for each in tasks if each.parent == task.id and each.is_member]


def below(book: Book, task: Task) -> list[Task]:
    """Each before its own."""
    return [each for child in children(book, task) for each in (child, *below(book, child))]


def post(book: Book, task_id: str, text: str, sender: str) -> str:
    """Queue a prompt that is not the user's. Returns its id. The crew has yet to dispatch."""
    card, prompt = book[task_id], Prompt(text, id=new_id(), sender=sender)
    if card.live.phase in (Phase.IDLE, Phase.STOPPING):
        book.change(task_id, column=Column.IN_PROGRESS, updated_ms=now_ms())
    queue, owes = (*card.task.queue, prompt), card.task.is_member
    book.change(task_id, queue=queue, is_due=True, is_archived=False, owes_result=owes)
    book.told.emit(Told(task_id, prompt.id, sender))
    return prompt.id


def report(book: Book, task_id: str, text: str) -> None:
    """Tell the parent, if it is waiting to hear."""
    task = book[task_id].task
    book.change(task_id, owes_result=task.is_due and bool(task.posted), result="")
    if task.owes_result and (parent := next(above(book, task), None)):
        post(book, parent.id, text, task.name)


def settle(book: Book, before: Task, answer: str, failure: Failure | None) -> None:
    """After a member's run that nobody stopped: decide who has to hear of it."""
    task = book[task_id := before.id].task
    has_parent = task.owes_result and any(above(book, task))
    if failure:
        if not task.is_due:  # Else it goes on by itself.
            report(book, task_id, team_messages.failed(task.name, failure.fault, failure.cause))
        resumes = task.is_due and failure.fault is Fault.CRASH
        if resumes or (has_parent and failure.fault not in FOR_THE_USER):
            book.change(task_id, is_seen=True)
    elif not task.result and (
        any(each.owes_result for each in children(book, task))
        or (task.is_due and _has_word_from_below(book, task))
    ):
        book.change(task_id, column=Column.IN_PROGRESS, is_seen=before.is_seen)  # They wake it.
    else:
        report(book, task_id, team_messages.result(task.name, task.result or answer))
        if has_parent or task.result:
            book.change(task_id, is_seen=has_parent)


def raise_to(book: Book, task_id: str, mode: Mode, grants: tuple[str, ...] = ()) -> None:
    """What the user allows a child for good, those above it may do too."""
    task = book[task_id].task
    for each in (task, *above(book, task)):
        choices = replace(each.choices, mode=max(each.choices.mode, mode, key=Mode.rank))
        book.change(each.id, choices=choices, grants=tuple(dict.fromkeys((*each.grants, *grants))))


def bound(book: Book, task_id: str) -> None:
    """Take from it, and from all below it, what their parents may not do."""
    for task in (book[task_id].task, *below(book, book[task_id].task)):
        parent = next(above(book, task), None)
        if parent and parent.choices.mode is not Mode.SKIP:
            mode = min(task.choices.mode, parent.choices.mode, key=Mode.rank)
            is_within = task.host == parent.host and PurePath(task.project).is_relative_to(
                parent.cwd
            )
            if (
                task.choices.mode is Mode.SKIP and not is_within
            ):  # Nobody was asked about its folder.
                mode = min(mode, Mode.ASK, key=Mode.rank)
            grants = tuple(each for each in task.grants if each in parent.grants)
            book.change(task.id, choices=replace(task.choices, mode=mode), grants=grants)


def _has_word_from_below(book: Book, task: Task) -> bool:
    names = {each.name for each in children(book, task)}
    return any(each.sender in names for each in task.posted)
