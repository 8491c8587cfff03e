"""A list of sessions as JSON data."""

from okami_desktop.domain.periods import iso
from okami_desktop.domain.sessions import SessionPage
from okami_desktop.domain.status import Board
from okami_desktop.domain.usage_export import usage_fields


def page_data(page: SessionPage, board: Board, *, snippets: bool) -> dict[str, object]:
    sessions = []
    for hit in page.hits:
        session = hit.session
        fields: dict[str, object] = {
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
        sessions.append(fields)
    return {"total": page.total, "sessions": sessions}
