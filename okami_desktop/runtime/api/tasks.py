"""The handlers for tasks. Each is called on a thread, and does its work on the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from msgspec import convert

from okami_desktop.domain.orders import Answer, Cursor, Order
from okami_desktop.runtime.api.control import Handler, Params, on_loop
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks import orders

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.service import Tasks


def task_handlers(
    loop: asyncio.AbstractEventLoop, service: "Callable[[], Tasks]", failure: Observable[str]
) -> dict[str, Handler]:
    """`failure` says why the service did not open."""

    def when_open(work: "Callable[[Tasks, Params], Awaitable[object]]") -> Handler:
        async def do(params: Params) -> object:
            return await work(await service().opened(failure), params)

        return on_loop(loop, do)

    return {
        "task.begin": when_open(_begin),
        "task.follow": when_open(_follow),
        "task.answer": when_open(_answer),
        "task.stop": when_open(_stop),
        "task.seen": when_open(_seen),
        "task.take_over": when_open(lambda tasks, _params: tasks.take_over()),
    }


async def _begin(tasks: "Tasks", params: Params) -> object:
    return await orders.begin(tasks, convert(params.get("order"), Order))


async def _follow(tasks: "Tasks", params: Params) -> object:
    return await orders.follow(tasks, convert(params.get("cursor"), Cursor))


async def _answer(tasks: "Tasks", params: Params) -> None:
    given = convert(params.get("answer"), Answer)
    tasks.approvals.answer(given.task_id, given.request_id, given.reply, for_task=given.for_task)


async def _stop(tasks: "Tasks", params: Params) -> None:
    tasks.stop(convert(params.get("task_id"), str))


async def _seen(tasks: "Tasks", params: Params) -> None:
    tasks.mark_seen(convert(params.get("task_id"), str))
