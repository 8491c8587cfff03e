"""The handlers for tasks. Each is called on a thread, and does its work on the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any

from msgspec import convert

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.orders import Answer, Cursor, Order
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Observable, first_of
from okami_desktop.runtime.tasks import orders

if TYPE_CHECKING:
    from okami_desktop.runtime.api.control import Handler
    from okami_desktop.runtime.tasks.service import Tasks

Params = dict[str, Any]


def task_handlers(
    loop: asyncio.AbstractEventLoop, service: "Callable[[], Tasks]", failure: Observable[str]
) -> "dict[str, Handler]":
    """`failure` says why the service did not open."""

    def on_loop(work: "Callable[[Tasks, Params], Coroutine[Any, Any, object]]") -> "Handler":
        async def when_open(params: Params) -> object:
            return await work(await _opened(service(), failure), params)

        def handle(params: Params) -> object:
            try:
                return asyncio.run_coroutine_threadsafe(when_open(params), loop).result()
            except CancelledError as error:
                raise OkamiError(_("Okami is closing.")) from error

        return handle

    return {
        "task.begin": on_loop(_begin),
        "task.follow": on_loop(_follow),
        "task.answer": on_loop(_answer),
        "task.stop": on_loop(_stop),
        "task.seen": on_loop(_seen),
        "task.take_over": on_loop(lambda tasks, _params: tasks.take_over()),
    }


async def _opened(tasks: "Tasks", failure: Observable[str]) -> "Tasks":
    await first_of(tasks.is_open, failure)
    if not tasks.is_open.value:
        raise OkamiError(failure.value)
    return tasks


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
