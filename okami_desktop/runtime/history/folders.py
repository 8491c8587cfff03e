"""The folders that agents have worked in on one host."""

from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.session_queries import projects


def folders_on(history: History, host: str) -> list[str]:
    """Most recently used first. Blocks."""
    with history.reading() as db:
        return [folder for folder in projects(db, host) if folder]
