"""Usage, sessions and search, in the shapes of the commands."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain import periods
from okami_desktop.domain.access import Scope
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.session_export import PageData, page_data
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.domain.status import Board
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.domain.usage_export import ReportData, report_data
from okami_desktop.runtime.api.fields import Filled
from okami_desktop.runtime.api.routing import Call, Routes, naming
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import changes_of

ROUTES = Routes("History")
Limit = Annotated[int, Meta(ge=0, le=10_000)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]


class Conversation(Struct):
    id: str
    markdown: str


@ROUTES.add("GET", "/api/usage", Scope.READ)
async def usage(
    call: Call,
    by: Grouping = Grouping.DAY,
    since: str | None = None,
    until: str | None = None,
    timezone: str = "",
) -> ReportData:
    """Tokens and their cost, as `okami usage --json` gives them."""
    runtime = call.runtime
    with naming("timezone"):
        zone = periods.find_zone(timezone) if timezone else runtime.zone
    with naming("since"):
        periods.parse_range(since, None, zone)
    with naming("until"):
        where = UsageFilter(*periods.parse_range(since, until, zone))
    await _history_read(runtime, with_text=False)
    return report_data(await asyncio.to_thread(runtime.history.usage, where, by, zone))


@ROUTES.add("GET", "/api/sessions", Scope.READ)
async def sessions(
    call: Call,
    limit: Limit = 50,
    offset: Offset = 0,
    agent: str | None = None,
    project: str | None = None,
    host: str | None = None,
) -> PageData:
    """Sessions, newest first, as `okami sessions --json` gives them."""
    where = SessionFilter(agent=agent, project=project, host=host)
    return await _page(call.runtime, where, limit, offset)


@ROUTES.add("GET", "/api/search", Scope.READ)
async def search(
    call: Call,
    q: Filled,
    limit: Limit = 50,
    offset: Offset = 0,
    in_: Literal["all", "conversation"] = "all",
) -> PageData:
    """The sessions that hold all the words of `q`, as `okami search --json` gives them."""
    with naming("q"):
        return await _page(call.runtime, SessionFilter(q, in_ == "conversation"), limit, offset)


@ROUTES.add("GET", "/api/sessions/{session_id}", Scope.READ, errors=(404,))
async def conversation(call: Call, session_id: str, full: bool = False) -> Conversation:
    """One conversation as Markdown. `full` does not shorten tool output."""
    await _history_read(call.runtime, with_text=True)
    history = call.runtime.history.sessions

    def read() -> Conversation:
        found = history.find(session_id).id
        return Conversation(found, "".join(history.markdown(found, full=full)))

    return await asyncio.to_thread(read)


async def _page(runtime: Runtime, where: SessionFilter, limit: int, offset: int) -> PageData:
    await _history_read(runtime, with_text=True)
    page = await asyncio.to_thread(runtime.history.sessions.page, where, limit, offset)
    down = {state.name for state in runtime.outages}
    heard = set(runtime.hosts.names) - down
    return page_data(page, runtime.monitor.board.value or Board(), heard, snippets=bool(where.text))


async def _history_read(runtime: Runtime, *, with_text: bool) -> None:
    """An answer from half of the history would be a wrong one."""
    follower = runtime.follower
    with changes_of(follower.is_caught_up, follower.progress, follower.failure) as changed:
        while not (follower.is_caught_up.value if with_text else follower.has_totals):
            if follower.failure.value:
                raise OkamiError(follower.failure.value)
            changed.clear()
            await changed.wait()
