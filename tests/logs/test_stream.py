"""Real files that grow, rotate and break, here and on an SSH host."""

import asyncio
import os
import sqlite3
import threading
from contextlib import asynccontextmanager, closing

import pytest

from okami_desktop.domain.hosts import Link
from okami_desktop.domain.logs import Level, LogFilter
from okami_desktop.domain.periods import iso
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.logs import files, service
from okami_desktop.runtime.logs.service import Logs
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings
from tests.sandbox import eventually
from tests.ssh.server import SshServer

START_MS = 1_800_000_000_000
ALL = LogFilter()


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(service, "REST_S", 0.005)


def line(number, text="", level="INFO"):
    return f"{iso(START_MS + number * 1000)} [{level}] {text or f'line {number}'}\n"


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)
    return path


@asynccontextmanager
async def following(sandbox):
    settings = Observable(load_settings(sandbox.folder.settings))
    hosts = Hosts(sandbox.folder, LocalHost(sandbox.environ), settings)
    hosts.start()
    logs = Logs(hosts, sandbox.folder, settings)
    logs.hosts, task = hosts, asyncio.ensure_future(logs.run())
    try:
        await eventually(lambda: logs.page(ALL).is_read)
        yield logs
    finally:
        task.cancel()
        await asyncio.wait([task])
        await hosts.stop()


def texts(logs, where=ALL, found=None):
    return [row.text for row in logs.page(where, found).selection.rows]


async def shows(logs, *expected):
    await eventually(lambda: texts(logs) == list(expected), 10)


async def test_new_files_rotation_truncation_and_half_lines(sandbox, monkeypatch):
    monkeypatch.setattr(files, "SETTLED_MS", 10**9)
    log = sandbox.home / ".codex/log/tui.log"
    async with following(sandbox) as logs:
        append(log, line(1) + line(2, "half a k")[:-1])
        await shows(logs, "line 1")
        append(log, "ey\n  and more\n")
        await shows(logs, "line 1", "half a key\n  and more")
        append(log, line(3))
        log.rename(f"{log}.1")
        append(log, line(4) + line(5))
        await shows(logs, "line 1", "half a key\n  and more", "line 3", "line 4", "line 5")
        os.unlink(f"{log}.1")
        log.write_text(line(6) + line(7) + line(8, "never ended")[:-1])  # Longer than before.
        await shows(logs, "line 6", "line 7")
        monkeypatch.setattr(files, "SETTLED_MS", 0)
        await shows(logs, "line 6", "line 7", "never ended")


async def test_overlapping_files_and_repeated_failures(sandbox):
    failures = [line(n, f"timed out after {n}ms", "ERROR") for n in (2, 2, 5)]
    append(sandbox.home / ".codex/log/all.log", line(1) + "".join(failures) + line(6))
    append(sandbox.home / ".codex/log/errors.log", line(0, "only here", "WARN") + "".join(failures))
    async with following(sandbox) as logs:
        selection = logs.page(LogFilter(is_grouped=True)).selection
    assert selection.counts == {Level.ERROR: 3, Level.INFO: 2, Level.WARNING: 1}
    assert [row.count for row in selection.rows] == [1, 1, 3, 1]
    group = selection.rows[2]
    assert (group.first_ms, group.at_ms) == (START_MS + 2000, START_MS + 5000)


async def test_paging_back_and_searching_miss_nothing(sandbox, monkeypatch):
    for name in ("PAGE", "SEARCH_PAGE"):
        monkeypatch.setattr(files.LogFile, name, 30_011)
    written = [f"line {n}\n  at {n}\nKeyError: é" for n in range(1500)]
    parts = [line(n, text) for n, text in enumerate(written)]
    parts[700], written[700] = line(700, "huge " + "x" * 200_000), "huge"
    append(sandbox.home / ".claude/debug/a.txt", "".join(parts))
    async with following(sandbox) as logs:
        assert 0 < len(texts(logs)) < 800 and texts(logs)[-1] == written[-1]
        where, shares = LogFilter("KEYERROR É"), []
        found = logs.search(where, threading.Event(), shares.append)
        assert found.is_complete and shares == sorted(shares) and shares[-1] == 1
        assert texts(logs, where, found) == written[:700] + written[701:]
        (stop := threading.Event()).set()
        assert not logs.search(where, stop, shares.append).is_complete
        while logs.page(ALL).has_older:
            await logs.load_older(ALL)
        assert [text.partition(" xx")[0] for text in texts(logs)] == written


async def test_memory_is_bounded_both_ways_and_a_quiet_file_keeps_its_lines(sandbox, monkeypatch):
    monkeypatch.setattr(service, "MOST_LINES", 2000)
    append(sandbox.home / ".codex/log/quiet.log", line(0, "quiet"))
    async with following(sandbox) as logs:
        append(sandbox.home / ".claude/debug/a.txt", "".join(map(line, range(1, 30_000))))
        await eventually(lambda: texts(logs)[-1] == "line 29999" and len(texts(logs)) <= 2000)
        assert texts(logs)[0] == "quiet"
        oldest = texts(logs)[1]
        await logs.load_older(ALL)
        assert len(texts(logs)) <= 2000 and texts(logs)[1] < oldest
        logs.resume()
        await eventually(lambda: texts(logs)[-1] == "line 29999")


async def test_codex_logs_to_sqlite_and_a_broken_log_costs_only_itself(sandbox):
    append(sandbox.home / ".codex/logs_1.sqlite", "not a database" * 20)
    with closing(
        sqlite3.connect(sandbox.home / ".codex/logs_2.sqlite", isolation_level=None)
    ) as db:
        db.execute("PRAGMA journal_mode = wal")
        db.execute(
            "CREATE TABLE logs (id INTEGER PRIMARY KEY, ts, ts_nanos, level, target,"
            " feedback_log_body)"
        )
        add = "INSERT INTO logs VALUES (NULL, 1800000000, 5000000, ?, 'codex_core::client', ?)"
        db.execute(add, ("TRACE", "first"))
        async with following(sandbox) as logs:
            db.execute(add, ("WARN", 'loop{id=1}:turn{name="a: b"}: stream lost'))
            await shows(logs, "first", 'stream lost\nloop{id=1}:turn{name="a: b"}')
            page, where = logs.page(LogFilter(level=Level.WARNING)), LogFilter("FIRST")
            assert texts(logs, where, logs.search(where, threading.Event(), id)) == ["first"]
    assert [row.at_ms for row in page.selection.rows] == [START_MS + 5]
    assert [os.path.basename(path) for path, _cause in page.problems] == ["logs_1.sqlite"]
    assert not page.has_older


async def test_an_ssh_host_in_its_own_zone_and_then_down(sandbox, tmp_path):
    append(sandbox.home / ".claude/debug/a.txt", line(1, "here"))
    with SshServer(tmp_path / "server", environ={"TZ": "Asia/Tokyo"}) as server:
        append(server.home / ".hermes/.env", "ACME_API_KEY=plain-far-value-77\n")
        append(server.home / ".hermes/config.yaml", "model: a\n")
        log = server.home / ".hermes/logs/agent.log"
        append(log, "2027-01-02 21:00:00,000 ERROR a.b: bad plain-far-value-77\n")
        server.add_to(sandbox, "box")
        async with following(sandbox) as logs:
            await shows(logs, "bad ••••••", "here")
            append(log, line(2, "there"))
            await shows(logs, "bad ••••••", "here", "there")
            first, _second = logs.page(LogFilter(host="box")).selection.rows
            assert iso(first.at_ms) == "2027-01-02T12:00:00.000Z"
            await asyncio.to_thread(server.stop)
            await eventually(lambda: logs.hosts.states.value[1].link is not Link.UP)
            append(sandbox.home / ".claude/debug/a.txt", line(3))
            await shows(logs, "bad ••••••", "here", "there", "line 3")
            found = logs.search(LogFilter("here"), threading.Event(), id)
            assert [path for path, _cause in found.problems] == [str(log)]
