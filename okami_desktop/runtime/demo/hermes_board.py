"""The demo's Hermes board."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from msgspec import json

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE tasks (id, title, body, status, assignee, priority, created_at, result);
CREATE TABLE task_links (parent_id, child_id);
CREATE TABLE task_comments (id INTEGER PRIMARY KEY, task_id, created_at, author, body);
CREATE TABLE task_events (id INTEGER PRIMARY KEY, task_id, created_at, kind, payload);
CREATE TABLE task_runs (id INTEGER PRIMARY KEY, task_id, summary);
INSERT INTO task_links VALUES ('t_4be07c12', 't_91d5a3f8');
"""
# Id, status, assignee, priority, title, description, and its result or why it waits.
CARDS = (
    (
        *("t_0c6f2e97", "scheduled", "", 0, "Rotate the staging database password"),
        *("Change it in the vault first, then restart the workers.", "After Friday's release"),
    ),
    (
        *("t_7a31d840", "ready", "", 1, "Summarise this week's support tickets"),
        *("Group them by cause, and name the three that cost the most time.", ""),
    ),
    (
        *("t_91d5a3f8", "todo", "default", 0, "Write the release notes"),
        *("One line for each change that a customer can see.", ""),
    ),
    (
        *("t_4be07c12", "running", "default", 2, "Check the refund flow on staging"),
        *("Refund part of an order, then the rest, and compare the ledger.", ""),
    ),
    (
        *("t_e2f8b659", "blocked", "default", 1, "Move the product photos to the new bucket"),
        *("Keep the old addresses working.", "Needs write access to the bucket"),
    ),
    (
        *("t_58c9047d", "triage", "", 0, "Checkout feels slow on phones"),
        *("Three reports since Monday, all from Android.", ""),
    ),
    (
        *("t_b3146ae0", "done", "default", 0, "Find the dead links in the help pages"),
        *("Follow every link, and list those that fail.", "4 of 212 links fail."),
    ),
)


def write_hermes_board(home: str) -> None:
    folder = Path(home, ".hermes")
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "kanban.db")) as db, db:
        db.executescript(_SCHEMA)
        for days, (card, status, assignee, priority, title, body, note) in enumerate(CARDS, 1):
            at_s, result = int(time.time()) - days * 86_400, note if status == "done" else None
            task = card, title, body, status, assignee, priority, at_s, result
            db.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", task)
            events = [(card, at_s, "created", "{}")]
            if note and not result:
                events.append((card, at_s + 3_600, status, json.encode({"reason": note}).decode()))
            db.executemany("INSERT INTO task_events VALUES (NULL, ?, ?, ?, ?)", events)
