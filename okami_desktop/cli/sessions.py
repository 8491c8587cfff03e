"""okami sessions"""

from argparse import Namespace
from collections.abc import Collection

from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.cli.output import print_json, print_table
from okami_desktop.domain import periods
from okami_desktop.domain.conversation import one_line, printable
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.session_export import page_data
from okami_desktop.domain.sessions import SessionFilter, SessionPage, base_name
from okami_desktop.domain.status import Board
from okami_desktop.i18n import _
from okami_desktop.runtime.status.board import read_board


def run(arguments: Namespace) -> int:
    return list_sessions(arguments, SessionFilter())


def list_sessions(arguments: Namespace, where: SessionFilter) -> int:
    folder, settings = find_settings(arguments)
    with open_history(folder, settings) as history:
        page = history.sessions.page(where, arguments.limit)
        remotes = None
        if settings.hosts:
            from okami_desktop.cli.remotes import gather_all

            remotes = gather_all(history)
        board = read_board(history, {}, remotes=remotes)
    heard = {LOCAL, *(remotes or ())}
    if arguments.json:
        print_json(page_data(page, board, heard, snippets=bool(where.text)))
    elif not page.total:
        empty = _("No sessions found. `okami doctor` shows where Okami looks.")
        print(_("No session matches. Tool output is not searched.") if where.text else empty)
    else:
        _print_page(page, board, heard, periods.find_zone(settings.timezone), bool(where.text))
    return 0


def _print_page(
    page: SessionPage, board: Board, heard: Collection[str], zone: periods.Zone, snippets: bool
) -> None:
    rows = [
        (
            hit.session.id,
            hit.session.agent,
            board.status_of(hit.session) if hit.session.host in heard else "unknown",
            f"{periods.local(hit.session.updated_ms, zone):%Y-%m-%d %H:%M}",
            f"{hit.session.host}:" * (hit.session.host != LOCAL) + base_name(hit.session.project),
            one_line(hit.session.name, 60),
        )
        for hit in page.hits
    ]
    if snippets:
        for (session_id, *facts, title), hit in zip(rows, page.hits, strict=True):
            lines = title, "  ".join([session_id, *facts]), hit.snippet.text if hit.snippet else ""
            print(printable("\n  ".join(filter(None, lines))), end="\n\n")
    else:
        print_table(
            [("ID", _("Agent"), _("Status"), _("Updated"), _("Project"), _("Title")), *rows]
        )
    if len(page.hits) < page.total:
        message = _("Showing {shown} of {total}; --limit shows more.")
        print(message.format(shown=len(page.hits), total=page.total))
