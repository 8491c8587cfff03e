"""Tasks, their messages and their runs."""

import asyncio
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from okami_desktop.domain.access import Scope
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Choices, Mode, Reply
from okami_desktop.domain.errors import NotFoundError, OkamiError
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Card, Column, Prompt, Task, TaskBusyError, UnknownTaskError
from okami_desktop.runtime.api.fields import NO_NUL, Filled, shaped
from okami_desktop.runtime.api.routing import (
    ApiError,
    Call,
    Encoded,
    Routes,
    Stream,
    naming,
    unmasked,
)
from okami_desktop.runtime.api.task_events import (
    is_busy,
    parse_place,
    task_frames,
)
from okami_desktop.runtime.api.task_shapes import (
    Listing,
    TaskFacts,
    WholeTask,
    task_facts,
    whole_task,
)
from okami_desktop.runtime.api.turns import Message, Turn
from okami_desktop.runtime.tasks.checks import LONGEST_TITLE, check_agent, check_host
from okami_desktop.runtime.tasks.places import connected
from okami_desktop.runtime.tasks.scribe import prompt_entry
from okami_desktop.runtime.tasks.service import Tasks

ROUTES = Routes("Tasks")
UNTITLED = "New task"
TITLE_FROM_PROMPT = 48

Label = Annotated[str, Meta(max_length=LONGEST_TITLE), NO_NUL]
Name = Annotated[
    str, Meta(max_length=LONGEST_TITLE), shaped(r"^(?=\s*\S)[^\x00]*$", "some text, without NUL")
]
Model = Annotated[
    str, Meta(max_length=200), shaped(r"^(\w[\w./:@\[\]-]*)?$(?!\n)", "a model's name")
]
Count = Annotated[int, Meta(ge=0)]


class TaskList(Struct):
    tasks: list[WholeTask]
    total: int


class OneTask(Struct):
    task: WholeTask


class EditedTask(Struct):
    task: TaskFacts


class NewTask(Struct):
    cwd: Filled
    agent: str
    title: Label | None = None
    project: Label | None = None
    host: str = LOCAL
    mode: Mode = Mode.ASK
    model: Model = ""
    worktree: bool = False


class TaskChange(Struct):
    title: Name | UnsetType = UNSET
    project: Name | UnsetType = UNSET
    cwd: Filled | UnsetType = UNSET
    agent: str | UnsetType = UNSET
    archived: bool | UnsetType = UNSET


class NewMessage(Struct):
    content: Filled


class SentMessage(Struct):
    user: Message | None
    assistant: Message


class Accepted(Struct):
    accepted: bool


class Decision(Struct):
    allow: bool
    note: str = ""
    answers: tuple[tuple[str, ...], ...] = ()


@ROUTES.add("GET", "/api/tasks", Scope.READ)
async def list_tasks(
    call: Call, limit: Count | None = None, offset: Count = 0, messages: bool = True
) -> Encoded[TaskList]:
    """All tasks, the archived too, the latest changed first."""
    tasks = await call.runtime.open_tasks()
    cards = sorted(tasks.cards.values(), key=lambda card: -card.task.updated_ms)
    page = cards[offset:][:limit]
    found = await call.runtime.service(Listing).of(page, with_messages=messages)
    return unmasked(TaskList(found, len(cards)))


@ROUTES.add("POST", "/api/tasks", Scope.TASKS, status=201)
async def create_task(call: Call, body: NewTask) -> OneTask:
    """Make a task, which waits for its first message.

    It works in `cwd` itself unless `worktree` is true. In the default `mode`, the agent asks
    before it acts: see `requests`.
    """
    tasks = await call.runtime.open_tasks()
    with naming("host"):
        check_host(body.host, tasks.hosts.names)
    task = Task(
        agent=_known_agent(tasks, body.agent),
        project=await _usable_folder(tasks, body.cwd, body.host),
        host=body.host,
        title=(body.title or "").strip() or UNTITLED,
        label=(body.project or "").strip(),
        choices=Choices(body.mode, body.model),
        isolates=body.worktree,
        column=Column.TODO,
        is_briefed=True,
    )
    card = await _stored(tasks, tasks.create(task))
    return OneTask(await asyncio.to_thread(whole_task, tasks.book, card))


@ROUTES.add("GET", "/api/tasks/{task_id}", Scope.READ, errors=(404,))
async def get_task(call: Call, task_id: str) -> OneTask:
    """One task with its messages."""
    tasks, card = await _find(call, task_id)
    return OneTask(await asyncio.to_thread(whole_task, tasks.book, card))


@ROUTES.add("PATCH", "/api/tasks/{task_id}", Scope.TASKS, errors=(404, 409))
async def change_task(call: Call, task_id: str, body: TaskChange) -> EditedTask:
    """Change a task. Another folder or agent begins a fresh session; the messages stay."""
    tasks, card = await _find(call, task_id)
    fields: dict[str, Any] = {}
    if body.title is not UNSET:
        fields["title"] = body.title
    if body.agent is not UNSET:
        fields["agent"] = _known_agent(tasks, body.agent)
    if body.cwd is not UNSET and body.cwd.strip() != card.task.cwd:
        folder = await _usable_folder(tasks, body.cwd, card.task.host)
        fields |= {"project": folder, "label": ""}
    if body.project is not UNSET:
        fields["label"] = body.project.strip()
    if body.archived is True:
        tasks.require_idle(task_id)
    tasks.edit(task_id, **fields, updated_ms=now_ms())
    if body.archived is not UNSET:
        tasks.archive(task_id, body.archived)
    return EditedTask(task_facts(await _stored(tasks, task_id)))


@ROUTES.add("DELETE", "/api/tasks/{task_id}", Scope.TASKS, status=204, errors=(404, 409))
async def delete_task(call: Call, task_id: str) -> None:
    """Delete a task. One whose worktree holds unmerged work is refused."""
    tasks, _card = await _find(call, task_id)
    _require_idle(tasks, task_id)
    await tasks.delete(task_id)


@ROUTES.add("POST", "/api/tasks/{task_id}/messages", Scope.TASKS, status=202, errors=(404, 409))
async def send_message(call: Call, task_id: str, body: NewMessage) -> SentMessage:
    """Send a message, which starts a run."""
    tasks, card = await _find(call, task_id)
    _require_idle(tasks, task_id)
    task, text = card.task, body.content.strip()
    await _usable_folder(tasks, task.project, task.host)
    try:
        await asyncio.to_thread(tasks.runners.find, task.agent, task.host)
    except OkamiError as error:
        raise ApiError(422, "AGENT_UNAVAILABLE", str(error)) from error
    _require_idle(tasks, task_id)  # Another caller may have been quicker.
    with naming("content"):
        tasks.send(task_id, Prompt(text))
    prompt = tasks.book[task_id].task.queue[-1]
    if task.title == UNTITLED:
        tasks.edit(task_id, title=one_line(mask(text[:2000]), TITLE_FROM_PROMPT))
    await _stored(tasks, task_id)
    turn = Turn(0, task_id, None, prompt_entry(prompt, now_ms()))
    return SentMessage(turn.user(), turn.pending())


@ROUTES.add("POST", "/api/tasks/{task_id}/interrupt", Scope.TASKS, status=202, errors=(404, 409))
async def interrupt(call: Call, task_id: str) -> Accepted:
    """Stop the run."""
    tasks, _card = await _find(call, task_id)
    if not is_busy(tasks.book[task_id]):
        raise ApiError(409, "TASK_IDLE", "The task is not running.", accepted=False)
    tasks.stop(task_id)
    return Accepted(True)


@ROUTES.add(
    "POST", "/api/tasks/{task_id}/requests/{request_id}", Scope.TASKS, status=202, errors=(404,)
)
async def answer_request(call: Call, task_id: str, request_id: str, body: Decision) -> Accepted:
    """Allow or refuse what the agent asks. `answers` holds a list of choices for each question."""
    tasks, card = await _find(call, task_id)
    if all(each.id != request_id for each in card.live.requests):
        message = f"No open request has the id “{request_id}”."
        raise NotFoundError(message, code="REQUEST_NOT_FOUND")
    tasks.approvals.answer(task_id, request_id, Reply(body.allow, body.note, body.answers))
    return Accepted(True)


@ROUTES.add("GET", "/api/tasks/{task_id}/events", Scope.READ, errors=(404, 429))
async def task_events(call: Call, task_id: str) -> Stream:
    """Follow a task: `ready`, then `message`, `run` and `requests`.

    With `Last-Event-ID`, it goes on from there.
    """
    tasks, _card = await _find(call, task_id)
    last = call.headers.get("Last-Event-ID")
    return Stream(task_frames(tasks.book, task_id, parse_place(last) if last else None))


async def _find(call: Call, task_id: str) -> tuple[Tasks, Card]:
    tasks = await call.runtime.open_tasks()
    if task_id not in tasks.book.cards:
        raise UnknownTaskError(f"No task has the id “{task_id}”.")
    return tasks, tasks.cards.get(task_id) or tasks.book[task_id]


async def _stored(tasks: Tasks, task_id: str) -> Card:
    await tasks.book.saved()
    if tasks.failure.value:
        raise ApiError(503, "NOT_STORED", tasks.failure.value)
    return tasks.book[task_id]


def _require_idle(tasks: Tasks, task_id: str) -> None:
    if is_busy(tasks.book[task_id]):
        raise TaskBusyError("The task is running. Wait for its end, or interrupt it.")


def _known_agent(tasks: Tasks, agent: str) -> str:
    with naming("agent"):
        check_agent(agent.strip(), tasks.runners.ids)
    return agent.strip()


async def _usable_folder(tasks: Tasks, cwd: str, host_name: str) -> str:
    cwd, host = cwd.strip(), await connected(tasks.hosts, host_name)
    # Anything else would be read from wherever Okami happened to start.
    is_absolute = cwd.startswith((host.separator, "~")) or cwd[1:2] == ":"
    try:
        if not is_absolute or "\0" in cwd:
            raise OkamiError("Give an absolute path.")
        return await asyncio.to_thread(tasks.workplace.check_folder, cwd, host_name)
    except HostDownError:
        raise
    except OkamiError as error:
        raise ApiError(422, "WORKDIR_UNAVAILABLE", f"`cwd`: {error}") from error
