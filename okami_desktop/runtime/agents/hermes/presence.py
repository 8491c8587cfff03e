"""Which sessions are live. Most stay unended for ever, so a living process has to back each."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from okami_desktop.domain.periods import MINUTE_MS
from okami_desktop.domain.status import Presence
from okami_desktop.runtime.agents.hermes import homes, processes
from okami_desktop.runtime.agents.hermes.storage import LINEAGE, Row, Tables, head, millis
from okami_desktop.runtime.hosts.base import Host, Process

ACTIVE_MS = 5 * MINUTE_MS
WORKER = "work kanban task "  # The prompt of a board's worker, which is also in its arguments.
SERVERS = frozenset(("gateway", "acp", "dashboard", "serve", "cron"))


def presences(host: Host) -> list[Presence]:
    top = homes.root(host)
    held = host.names(top)
    if not held:
        return []
    has_choice = "active_profile" in held
    chosen = homes.text_in(host, host.join(top, "active_profile")) if has_choice else ""
    profiles = homes.profiles(host)
    running: dict[str, dict[int, Process]] = {name: {} for name in profiles}
    unplaced = host.processes("hermes")
    for name, folder in profiles.items():
        if gateway := processes.gateway(host, folder):
            running[name][gateway.pid] = gateway
            unplaced = [each for each in unplaced if each.pid != gateway.pid]
            unplaced += filter(_card_prompt, host.children(gateway.pid))
    for process in unplaced:
        name = _profile(process) or chosen.strip() or homes.DEFAULT
        running.get(name, {})[process.pid] = process
    found: list[Presence] = []
    for name, folder in profiles.items():
        if running[name]:
            with suppress(OSError):  # History reports a database that cannot be read.
                found += _live(host, folder, list(running[name].values()))
    return found


def _live(host: Host, folder: str, running: list[Process]) -> Iterator[Presence]:
    with host.database(host.join(folder, homes.STATE)) as db:
        rows = Tables(db, "sessions").rows(
            "sessions",
            (*LINEAGE, "ended_at"),
            "WHERE end_reason = 'compression' OR (ended_at IS NULL AND source != 'subagent') "
            "ORDER BY (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) DESC",
            last_at="(SELECT max(timestamp) FROM messages WHERE session_id = sessions.id)",
            now="CAST(strftime('%s', 'now') AS INTEGER)",  # By the clock that wrote the rows.
            prompt="(SELECT substr(content, 1, 40) FROM messages WHERE session_id = sessions.id "
            "ORDER BY timestamp LIMIT 1)",
        )
    sessions, leases = {row["id"]: row for row in rows}, processes.leases(host, folder)
    for row in rows:
        if row["ended_at"] is not None:
            continue
        first = head(row, sessions)
        workers = (p for p in running if first["prompt"] and _card_prompt(p) == first["prompt"])
        certain = leases.get(row["id"]) or next((p for p in workers if _wrote(p, row)), None)
        if process := certain or _likely(row, running):
            if SERVERS.isdisjoint(process.argv):  # Any other has one session at a time.
                running = [each for each in running if each.pid != process.pid]
            pid, started_ms = process.pid, process.started_ms
            yield Presence(
                "hermes", first["id"], pid, started_ms, guessed=not certain, host=host.name
            )


def _likely(row: Row, running: list[Process]) -> Process | None:
    if millis(row["now"]) - millis(row["last_at"]) > ACTIVE_MS:
        return None
    for process in running:
        if "acp" in process.argv or row["source"] == "acp":
            fits = "acp" in process.argv and row["source"] == "acp"
        else:
            fits = (row["source"] == "cli") != ("gateway" in process.argv)
        if fits and _wrote(process, row) and not _card_prompt(process):
            return process
    return None


def _wrote(process: Process, row: Row) -> bool:
    return millis(row["last_at"]) >= process.started_ms - processes.CLOCK_SLACK_MS


def _card_prompt(process: Process) -> str:
    return next((word for word in process.argv if word.startswith(WORKER)), "")


def _profile(process: Process) -> str:
    for word, following in pairwise([*process.argv, ""]):
        if word in ("-p", "--profile"):
            return following
        if word.startswith("--profile="):
            return word.partition("=")[2]
    return ""
