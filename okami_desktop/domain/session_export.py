"""A list of sessions as JSON data."""

from collections.abc import Collection
from typing import NotRequired, TypedDict

from okami_desktop.domain.periods import iso
from okami_desktop.domain.sessions import SessionPage
from okami_desktop.domain.status import Board, Status
from okami_desktop.domain.usage_export import UsageData, usage_fields


class SessionData(TypedDict):
    id: str
    agent: str
    host: str
    project: str
    title: str
    status: Status
    started_at: str
    updated_at: str
    branch: str
    usage: UsageData
    snippet: NotRequired[str]
    status_unknown: NotRequired[bool]


class PageData(TypedDict):
    total: int
    sessions: list[SessionData]


def page_data(
    page: SessionPage, board: Board, heard: Collection[str], *, snippets: bool
) -> PageData:
    """`heard` are the hosts whose live agents are on the board."""
    sessions = []
    for hit in page.hits:
        session = hit.session
        fields: SessionData = {
            "id": session.id,
            "agent": session.agent,
            "host": session.host,
            "project": session.project,
            "title": session.title,
            "status": board.status_of(session),
            "started_at": iso(session.started_ms),
            "updated_at": iso(session.updated_ms),
            "branch": session.branch,
            "usage": usage_fields(session.usage),
        }
        if snippets:
            fields["snippet"] = hit.snippet.text if hit.snippet else session.title
        if session.host not in heard:
            fields["status_unknown"] = True
        sessions.append(fields)
    return {"total": page.total, "sessions": sessions}
