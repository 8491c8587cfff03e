"""What an agent may do only with the user's word. The request shows on the agent's card."""

import asyncio

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.driving import Ask, Request
from okami_desktop.domain.errors import ForbiddenError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Phase, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import changes_of
from okami_desktop.runtime.tasks.service import Tasks


async def to_run(tasks: Tasks, task_id: str, line: str, reason: str) -> None:
    """Asked each time and in every mode: a terminal has no asking mode, and outlives the app."""
    call = Entry(Role.TOOL_CALL, now_ms(), 0, line, new_id(), _("Terminal"), Action.RUN)
    await _ask(tasks, task_id, Request(Ask.PERMISSION, call, reason, (), True, needs_user=True))


async def to_type(tasks: Tasks, task_id: str, name: str, text: str, repeats: bool = False) -> None:
    reason = _("It wants to type this into the terminal {name}.")
    if repeats:
        reason = _("It wants to type this into the terminal {name} again and again, on a schedule.")
    await to_run(tasks, task_id, text, reason.format(name=name))


async def to_work_in(tasks: Tasks, task_id: str, place: str, work: str) -> None:
    """The user may allow a place for good."""
    call = Entry(Role.TOOL_CALL, now_ms(), 0, work, new_id(), _("New worker"), target=place)
    await _ask(tasks, task_id, Request(Ask.PERMISSION, call, worker_place=place))


def is_in_turn(tasks: Tasks, task_id: str) -> bool:
    card = tasks.book.cards.get(task_id)
    return card is not None and card.live.phase in (Phase.WORKING, Phase.WAITING)


async def _ask(tasks: Tasks, task_id: str, request: Request) -> None:
    """The request is withdrawn when the turn ends."""
    if not is_in_turn(tasks, task_id):
        raise ForbiddenError(_("This needs the user's approval, which only a running agent gets."))
    asking = asyncio.ensure_future(tasks.approvals.ask(task_id, request))
    with changes_of(tasks.changed) as changed:
        asking.add_done_callback(lambda _asking: changed.set())
        try:
            while not asking.done() and is_in_turn(tasks, task_id):
                await changed.wait()
                changed.clear()
        finally:
            is_withdrawn = asking.cancel()
    if is_withdrawn or not is_in_turn(tasks, task_id):
        raise ForbiddenError(_("The turn ended before the user had answered."))
    if not (reply := asking.result()).allowed:
        refusal = _("The user did not allow this.")
        raise ForbiddenError(f"{refusal} {reply.note}".strip())
