"""Carries out a client's order, and tells it what becomes of it. Call it on the event loop."""

import asyncio
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from okami_desktop.domain.driving import Choices, Outcome
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.orders import LONGEST_SILENCE_S, Accepted, Cursor, Ending, News, Order
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Card, Column, Phase, Prompt, Task, unfinished_before
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.tasks.checks import check_agent, check_host, check_prompt
from okami_desktop.runtime.tasks.handover import with_guest
from okami_desktop.runtime.tasks.places import connected

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.service import Tasks

SHORTEST_ID = 4


async def begin(tasks: "Tasks", order: Order) -> Accepted | None:
    """None if no task has the id to resume. Returns once the message is stored."""
    task_id = _find(tasks, order.resume) if order.resume else ""
    if order.resume and not task_id and not order.session:
        return None
    if order.agent is not None:
        check_agent(order.agent, tasks.runners.ids)
    if order.host is not None:
        check_host(order.host, tasks.hosts.names)
    files = [await asyncio.to_thread(tasks.attachments.from_file, path) for path in order.files]
    check_prompt(prompt := Prompt(order.text, tuple(files)))
    if tasks.failure.value:
        raise OkamiError(tasks.failure.value)
    if order.session and not task_id:
        task_id = tasks.continue_session(order.session)
    if task_id:
        revision = await asyncio.to_thread(tasks.book.store.revision, task_id)
        await _resume(tasks, task_id, order, prompt)
    else:
        task_id, revision = await _create(tasks, order, prompt), 0
    task = tasks.book[task_id].task
    waiting = [
        *([] if task.is_briefed else [task.brief]),
        *(p for p in task.queue if not p.is_parked),
    ]
    tasks.book.endings.pop(waiting[-1].id, None)  # That of an earlier try.
    await tasks.book.saved()
    if trouble := tasks.failure.value:
        tasks.stop(task_id)
        raise OkamiError(trouble)
    return Accepted(Cursor(task_id, waiting[-1].id, revision), len(waiting) - 1)


async def follow(tasks: "Tasks", cursor: Cursor) -> News:
    """Waits until there is something new, but not for ever."""
    woken = asyncio.Event()

    def wake(task_ids: frozenset[str]) -> None:
        if cursor.task_id in task_ids:
            woken.set()

    with ExitStack() as stack, suppress(TimeoutError):
        stack.enter_context(tasks.book.watching(cursor.task_id))
        for source in (tasks.changed, tasks.spoke):
            stack.callback(source.subscribe(wake))
        while (news := await _look(tasks, cursor)).cursor == cursor and not news.ending:
            async with asyncio.timeout(LONGEST_SILENCE_S):
                await woken.wait()
            woken.clear()
    return news


def _find(tasks: "Tasks", wanted: str) -> str:
    def matches(task: Task) -> bool:
        begins = len(wanted) >= SHORTEST_ID and task.id.startswith(wanted.lower())
        return begins or any(each.id == wanted for each in task.sessions)

    if any(map(matches, tasks.with_guests)):
        raise with_guest()
    found = [card.id for card in tasks.book.cards.values() if matches(card.task)]
    if len(found) > 1:
        message = _("{count} tasks begin with “{id}”. Give more of the id.")
        raise InvalidInputError(message.format(count=len(found), id=wanted))
    return found[0] if found else ""


async def _create(tasks: "Tasks", order: Order, prompt: Prompt) -> str:
    if not prompt:
        raise InvalidInputError(_("Write a message first."))
    host = order.host or LOCAL
    if not order.agent:
        await connected(tasks.hosts, host)
    agent = order.agent or next(iter(await asyncio.to_thread(tasks.runners.installed, host)), "")
    if not agent:
        command = next(iter(KINDS.values())).install
        message = _("No agent is installed. Install one, such as with: {command}")
        raise OkamiError(message.format(command=command))
    task = Task(
        agent=agent,
        project=order.folder or "",
        host=host,
        brief=prompt,
        choices=_chosen(Choices(), order),
        isolates=order.isolates,
    )
    if order.isolates:
        await _require_repository(tasks, task.project, host)
    return tasks.create(task, start=True)


async def _resume(tasks: "Tasks", task_id: str, order: Order, prompt: Prompt) -> None:
    task = tasks.book[task_id].task
    if order.folder and order.host is None and task.host != LOCAL:  # It was taken as one of ours.
        message = _("This task runs on {host}. Name the host together with the folder.")
        raise InvalidInputError(message.format(host=task.host))
    if order.isolates:
        await _require_repository(tasks, order.folder or task.project, order.host or task.host)
    tasks.require_idle(task_id)
    task = tasks.book[task_id].task
    if before := unfinished_before(task, tasks.book.cards):
        message = _("This task waits for “{title}”. Finish that one first.")
        raise OkamiError(message.format(title=before[0].title))
    asked = {"agent": order.agent, "project": order.folder, "isolates": order.isolates or None}
    tasks.edit(task_id, **_given(asked | {"host": order.host}))
    tasks.edit(task_id, choices=_chosen(tasks.book[task_id].task.choices, order))
    if order.fresh:
        tasks.book.change(task_id, resumes=False)
    last = task.queue[-1] if task.queue else None if task.is_briefed else task.brief
    is_repeated = last is not None and last.text == prompt.text and not prompt.attachments
    if prompt and not is_repeated:  # The same command again is a retry of what is still queued.
        tasks.send(task_id, prompt)
    else:
        tasks.start(task_id)


async def _require_repository(tasks: "Tasks", folder: str, host: str) -> None:
    await connected(tasks.hosts, host)
    folder = await asyncio.to_thread(tasks.workplace.check_folder, folder, host)
    if not await asyncio.to_thread(tasks.workplace.worktrees(host).repository, folder):
        message = _("{path} is not in a git repository, so it can have no worktree.")
        raise InvalidInputError(message.format(path=folder))


def _chosen(choices: Choices, order: Order) -> Choices:
    asked = {"mode": order.mode, "model": order.model, "effort": order.effort}
    return replace(choices, **_given(asked))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


async def _look(tasks: "Tasks", cursor: Cursor) -> News:
    book = tasks.book
    card = book[cursor.task_id]
    ending = book.endings.get(cursor.prompt_id) or _never_sent(card)
    if ending or card.live.requests:
        await book.saved()  # What led up to it comes first.
    unsaved, trouble = book.unsaved_messages(card.id), book.failure.value
    revision, entries = await asyncio.to_thread(book.store.messages, card.id, cursor.revision)
    task, is_held = card.task, card.live.phase is Phase.HELD
    still_open = () if ending else book[card.id].live.requests
    requests = tuple(each for each in card.live.requests if each in still_open)
    state = [each.id for each in requests], is_held, trouble, [len(e.text) for e in unsaved]
    return News(
        replace(cursor, revision=revision, stamp=repr(state)),
        [e for e in (*entries, *unsaved) if not ending or e.at_ms <= ending.at_ms],
        requests,
        is_held,
        trouble,
        ending,
        agent_name(task.agent),
        task.host,
        task.cwd,
        task.worktree.branch if task.worktree else "",
    )


def _never_sent(card: Card) -> Ending | None:
    """It was stopped or withdrawn while it waited, or a message ahead of it failed."""
    if card.live.phase is not Phase.IDLE:
        return None
    failure = card.task.failure if card.task.column is Column.BLOCKED else None
    return Ending(Outcome.FAILED if failure else Outcome.INTERRUPTED, failure, now_ms())
