"""Reads Hermes' boards from their databases, since even its `kanban list` writes. Blocks."""

import re
from contextlib import suppress
from functools import lru_cache

from msgspec import json
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hermes_boards import (
    BoardRef,
    CardDetail,
    HermesBoard,
    HermesCard,
    Remark,
)
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.hermes import homes
from okami_desktop.runtime.agents.hermes.homes import text_in
from okami_desktop.runtime.agents.hermes.processes import record_in
from okami_desktop.runtime.agents.hermes.storage import Row, Tables, millis
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.hosts.base import Host

DATABASE = "kanban.db"
MOST_REMARKS = 200
_CARD = ("id", "title", "status", "assignee", "priority", "created_at", "worker_pid")


def list_boards(host: Host) -> list[BoardRef]:
    top = _root(host)
    held = host.names(top)
    found = [BoardRef(host.name, homes.DEFAULT, _("Default"))] if held else []
    folder = boards_folder(host)
    for slug in sorted(host.names(folder)) if "kanban" in held else ():
        if slug != homes.DEFAULT and slug[0].isalnum():
            record = record_in(host, host.join(folder, slug, "board.json"))
            exists = record or host.stat(host.join(folder, slug, DATABASE))
            if exists and not record.get("archived"):
                found.append(BoardRef(host.name, slug, str(record.get("name") or slug)))
    return found


def boards_folder(host: Host) -> str:
    return host.join(_root(host), "kanban", "boards")


def database_of(host: Host, slug: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", slug):
        raise OkamiError(_("{name} is not the name of a Hermes board.").format(name=slug))
    folder = _root(host) if slug == homes.DEFAULT else host.join(boards_folder(host), slug)
    return host.join(folder, DATABASE)


def read_board(host: Host, slug: str) -> HermesBoard:
    profiles = homes.profiles(host)
    folders = *profiles.values(), host.environ.get(homes.MANAGED) or homes.MANAGED_FOLDER
    configs = (text_in(host, host.join(folder, "config.yaml")) for folder in folders)
    assigns_itself = any(map(_names_an_assignee, configs))
    return HermesBoard(read_cards(host, slug), tuple(profiles), assigns_itself)


def read_cards(host: Host, slug: str) -> dict[str, HermesCard]:
    path = database_of(host, slug)
    if not (info := host.stat(path)) or not info.size:
        return {}
    with host.database(path) as db:
        rows = Tables(db, "tasks").rows(
            "tasks",
            (*_CARD, "block_recurrences"),
            result="""substr(coalesce(result, (SELECT summary FROM task_runs
                      WHERE task_id = tasks.id ORDER BY id DESC)), 1, 1000)""",
            stopped="""(SELECT payload FROM task_events WHERE task_id = tasks.id
                        AND kind IN ('blocked', 'scheduled', 'gave_up') ORDER BY id DESC)""",
            hold="""(SELECT kind FROM task_events WHERE task_id = tasks.id
                     AND kind IN ('blocked', 'unblocked') ORDER BY id DESC)""",
            parents="""(SELECT group_concat(p.id) FROM task_links JOIN tasks p ON p.id = parent_id
                        WHERE child_id = tasks.id AND p.status NOT IN ('done', 'archived'))""",
        )
    return {row["id"]: _card(row) for row in rows}


def read_rows(host: Host, slug: str, most: int, card_id: str | None = None) -> list[Row]:
    """Whole rows, not masked: the newest that are not archived."""
    path = database_of(host, slug)
    if not (info := host.stat(path)) or not info.size:
        return []
    with host.database(path) as db:
        names = [name for (name,) in db.execute("SELECT name FROM pragma_table_info('tasks')")]
        sql = """SELECT * FROM tasks WHERE status != 'archived' AND id = coalesce(?, id)
                 ORDER BY created_at DESC, rowid DESC LIMIT ?"""
        rows = list(db.execute(sql, (card_id, most))) if names else []
    return [
        {
            name: value.decode(errors="replace") if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
        }
        for row in rows
    ]


def read_detail(host: Host, slug: str, card_id: str) -> CardDetail | None:
    def text(*values: object) -> str:
        return mask(" · ".join(str(value) for value in values if value))

    def rows(table: str, *columns: str) -> list[Row]:
        rest = f"WHERE task_id = ? ORDER BY id DESC LIMIT {MOST_REMARKS}"
        return tables.rows(table, columns, rest, card_id)[::-1]

    with host.database(database_of(host, slug)) as db:
        tables = Tables(db, "tasks", "task_comments", "task_events", "task_runs")
        if not (found := tables.rows("tasks", ("body", "result"), "WHERE id = ?", card_id)):
            return None
        comments = rows("task_comments", "created_at", "author", "body")
        events = rows("task_events", "created_at", "kind", "payload")
        run = "started_at", "profile", "status", "outcome", "summary", "error", "metadata"
        runs = rows("task_runs", *run)
    return CardDetail(
        card_id,
        text(found[0]["body"]),
        text(found[0]["result"]),
        tuple(
            Remark(millis(c["created_at"]), text(c["author"]), text(c["body"])) for c in comments
        ),
        tuple(
            Remark(millis(e["created_at"]), text(e["kind"]), text(*_facts(e["payload"])))
            for e in events
        ),
        tuple(
            Remark(
                millis(r["started_at"]),
                text(r["outcome"] or r["status"], r["profile"]),
                text(r["summary"], r["error"]),
                str(_fields(r["metadata"]).get("worker_session_id") or ""),
            )
            for r in runs
        ),
    )


def _root(host: Host) -> str:
    moved = host.environ.get("HERMES_KANBAN_HOME", "").strip()
    return host.resolve(moved) if moved else homes.root(host)


@lru_cache(maxsize=32)
def _names_an_assignee(config: str) -> bool:
    if "default_assignee" not in config:
        return False
    try:
        return bool(YAML(typ="safe").load(config)["kanban"]["default_assignee"])
    except (KeyError, TypeError):
        return False
    except (YAMLError, RecursionError, ValueError):  # Hermes may read what we cannot, so ask.
        return True


def _card(row: Row) -> HermesCard:
    status, stopped = str(row["status"]), _fields(row["stopped"])
    reason = stopped.get("reason") or stopped.get("error")
    note = {"blocked": reason, "scheduled": reason, "done": row["result"]}.get(status)
    return HermesCard(
        row["id"],
        one_line(mask(str(row["title"])), 500),
        status,
        str(row["assignee"] or ""),
        row["priority"] if isinstance(row["priority"], int) else 0,
        millis(row["created_at"]),
        one_line(mask(str(note or "")), 1000),
        tuple(filter(None, (row["parents"] or "").split(","))),
        status == "running" and bool(row["worker_pid"]),
        bool(row["block_recurrences"]),
        row["hold"] == "blocked",
    )


def _fields(payload: str) -> Row:
    with suppress(*BAD_RECORD):
        return json.decode(payload, type=Row)
    return {}


def _facts(payload: str) -> list[str]:
    return [f"{name}: {value}" for name, value in _fields(payload).items() if value]
