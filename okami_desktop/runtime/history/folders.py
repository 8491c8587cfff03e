"""The folders that agents have worked in on one host."""

from okami_desktop.runtime.history.service import History


def folders_on(history: History, host: str) -> list[str]:
    """Most recently used first. Blocks."""
    sql = """SELECT project FROM session
             WHERE host = ? AND project != '' AND parent IS NULL AND updated_ms IS NOT NULL
             GROUP BY 1 ORDER BY max(updated_ms) DESC"""
    with history.reading() as db:
        return [project for (project,) in db.execute(sql, (host,))]
