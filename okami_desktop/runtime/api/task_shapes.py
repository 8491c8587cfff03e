"""A task as the API shows it."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import cast

from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import asdict

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.periods import iso
from okami_desktop.domain.secrets import known
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.tasks import Card, Column
from okami_desktop.domain.usage_export import UsageData, usage_fields
from okami_desktop.runtime.api.routing import masked
from okami_desktop.runtime.api.task_events import OpenRequest, is_busy, open_requests
from okami_desktop.runtime.api.turns import Message, TurnReader
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.tasks.book import Book


class TaskFacts(Struct, rename="camel"):
    id: str
    title: str
    project: str
    cwd: str
    agent: str
    native_session_id: str | None
    created_at: str
    updated_at: str
    archived: bool
    host: str
    column: Column
    mode: Mode
    usage: UsageData | None


class WholeTask(TaskFacts):
    running: bool
    requests: list[OpenRequest]
    messages: list[Message] | UnsetType = UNSET


class _Kept:
    data: Raw | None = None


class Listing:
    """Scripts poll the list of all tasks, so a task is read and masked again only once changed."""

    def __init__(self, runtime: Runtime) -> None:
        self._book, self._known = runtime.tasks.book, known()
        self._kept: dict[str, _Kept] = {}
        for source in (self._book.changed, self._book.spoke):
            source.subscribe(self._drop)

    async def of(self, cards: Sequence[Card], *, with_messages: bool) -> list[WholeTask]:
        """Each is JSON that is masked already."""
        if self._known is not known():
            self._known, self._kept = known(), {}
        # Taken now, so that a task which changes during the reading is not kept as it was.
        kept = self._kept if with_messages else {}
        places = [kept.setdefault(card.id, _Kept()) for card in cards]

        def encoded(card: Card, place: _Kept) -> WholeTask:
            if (data := place.data) is None:
                task = whole_task(self._book, card, with_messages=with_messages)
                data = Raw(masked(task).data)
                place.data = None if task.running else data
            return cast(WholeTask, data)

        return await asyncio.to_thread(lambda: list(map(encoded, cards, places)))

    def _drop(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            self._kept.pop(task_id, None)


def task_facts(card: Card) -> TaskFacts:
    task = card.task
    return TaskFacts(
        task.id,
        task.title,
        task.label or base_name(task.project),
        task.cwd,
        task.agent,
        task.session_to_resume or None,
        iso(task.created_ms),
        iso(task.updated_ms),
        task.is_archived,
        task.host,
        task.column,
        task.choices.mode,
        usage_fields(card.usage) if card.usage else None,
    )


def whole_task(book: Book, card: Card, *, with_messages: bool = True) -> WholeTask:
    """Blocks."""
    turns = TurnReader(book.store).read(card.task) if with_messages else []
    messages = [each for turn in turns for each in (turn.user(), turn.assistant()) if each]
    return WholeTask(
        **asdict(task_facts(card)),
        running=is_busy(card) or any(each.pending for each in messages),
        requests=open_requests(card),
        messages=messages if with_messages else UNSET,
    )
