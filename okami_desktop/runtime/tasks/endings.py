"""What the end of a run does to its task, also for a run that a crash cut off."""

from msgspec.structs import replace

from okami_desktop.domain.conversation import Notice
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.orders import Ending
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Card, Column, Failure, Phase
from okami_desktop.i18n import _
from okami_desktop.runtime.store.tasks import Run
from okami_desktop.runtime.tasks import kin
from okami_desktop.runtime.tasks.book import Book

# After these, the CLI may never have stored the prompt, so a later message must not overtake it.
PROMPT_MAY_BE_LOST = (Fault.DIED, Fault.CRASH, Fault.RESUME, Fault.HOST)


def close_run(
    book: Book,
    run: Run,
    outcome: Outcome,
    failure: Failure | None,
    summary: str = "",
    was_stopped: bool = False,
    answer: str = "",
) -> None:
    at_ms, task = now_ms(), book[run.task_id].task
    cause = failure.cause if failure else ""
    book.record(replace(run, outcome=outcome, ended_ms=at_ms, cause=cause))
    live = book[task.id].live
    for prompt_id in (live.prompt_id, *live.joined_ids):
        book.endings[prompt_id] = Ending(outcome, failure, at_ms)
    book.change_live(task.id, phase=Phase.IDLE, prompt_id="", joined_ids=())
    book.change(
        task.id, outcome=outcome, failure=failure, summary=summary, ended_ms=at_ms, updated_ms=at_ms
    )
    if task.has_left and was_stopped:  # It was killed, whatever else had stopped it first.
        book.change(task.id, failure=None)
    elif failure:
        kind = Notice.INTERRUPTED if outcome is Outcome.INTERRUPTED else Notice.ERROR
        book.note(task.id, cause, kind)
        book.change(task.id, column=Column.BLOCKED, is_due=False, is_seen=False)
        if task.unanswered is not None and failure.fault in PROMPT_MAY_BE_LOST:
            book.change(task.id, queue=(task.unanswered, *task.queue), unanswered=None)
        if task.is_member and _passes(failure, book[task.id]) and book[task.id].task.posted:
            book.change(task.id, column=Column.IN_PROGRESS, is_due=True)
    elif task.is_due:
        book.change(task.id, column=Column.IN_PROGRESS)
    elif not was_stopped:
        book.change(task.id, column=Column.REVIEW, is_seen=False)
    elif task.column is Column.IN_PROGRESS:  # Else whoever stopped it has said where it goes.
        book.change(task.id, column=Column.TODO)
    if outcome is Outcome.COMPLETED:
        book.change(task.id, unanswered=None)
    if task.is_member and (failure or not was_stopped):
        kin.settle(book, task, answer, failure)


def _passes(failure: Failure, card: Card) -> bool:
    """Whether it holds only until Okami is back, or until the team may spend again."""
    return failure.fault is Fault.CRASH or (failure.fault is Fault.CAP and not card.is_over_cap)


def cut_off() -> Failure:
    return Failure(Fault.CRASH, _("Okami closed during this run. The next message resumes it."))
