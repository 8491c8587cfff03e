import itertools
import os
import shlex
import sqlite3
import subprocess
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from okami_desktop.domain.errors import DamagedStoreError, OkamiError
from okami_desktop.domain.tasks import Task
from okami_desktop.runtime import autostart, backup
from okami_desktop.runtime.hosts.children import own_mark
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.store import state
from okami_desktop.runtime.store.database import connect
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from tests.api.served import client, serving, without_agents
from tests.api.test_tasks import new_task, send, turn
from tests.sandbox import OKAMI
from tests.tasks.owner import configure
from tests.transcripts import put


def kept(box, name):
    return list(Path(box.folder.replaced).glob(f"*/{name}"))


async def test_a_running_okami_is_backed_up_and_restarts_with_the_backup(recorded, tmp_path):
    configure(box := recorded)
    put(box.data / "docs" / "Plan.md", "First")
    put(box.data / "secrets.json", "{}")
    with serving(without_agents(box)) as server:
        async with client(server.url) as api:
            task = await new_task(api, box.home)
            await turn(api, task, "say Kept")
            before = await api.get("/api/usage"), await api.get("/api/tasks")
            saved = Path(box.run("backup", str(tmp_path)).stdout.strip())
            assert saved.stat().st_mode & 0o077 == 0
            assert "secrets.json" not in zipfile.ZipFile(saved).namelist()
            assert box.run("backup", str(saved)).returncode == 2

            await api("DELETE", task)
            put(box.data / "docs" / "Plan.md", "Second")
            await send(api, busy := await new_task(api, box.home), "wait")
            refused = box.run("restore", str(saved))
            assert "Agents are at work" in refused.stderr
            assert not Path(box.folder.restoring).exists()
            async with api.stream(f"{busy}/events") as events:
                await api("POST", f"{busy}/interrupt")
                await events.until(lambda frame: frame.data.get("status") == "interrupted")
        box.home.rename(tmp_path / "gone")
        box.home.mkdir()
        assert box.run("restore", str(saved)).returncode == 0
        async with client(server.stdout.readline().split()[-1]) as api:
            assert (await api.get("/api/usage"), await api.get("/api/tasks")) == before
    assert (box.data / "docs" / "Plan.md").read_text() == "First"
    assert kept(box, "docs/Plan.md")[0].read_text() == "Second"


def test_a_backup_mends_a_damaged_store_and_a_bad_backup_changes_nothing(recorded, tmp_path):
    box, saved = recorded, tmp_path / "saved.zip"
    totals = box.json("usage")
    box.run("backup", str(saved))
    put(Path(box.folder.history), "not a database" * 100)
    assert "okami restore" in box.run("usage").stderr

    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("config.toml", "")
    for name in ("history.db", "../api-keys.json"):
        with zipfile.ZipFile(tmp_path / f"forged{len(name)}.zip", "w") as forged:
            forged.comment = backup.MARK
            forged.writestr(name, "nonsense" * 100)
    (tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:-100])
    for bad in {*tmp_path.glob("*.zip"), tmp_path / "missing.zip"} - {saved}:
        with pytest.raises(OkamiError):
            backup.stage_restore(box.folder, str(bad))
    assert {"restoring", "replaced", "api-keys.json"}.isdisjoint(p.name for p in box.data.iterdir())

    assert box.run("restore", str(saved)).returncode == 0
    assert box.json("usage") == totals
    assert kept(box, "history.db")[0].read_text().startswith("not a database")


def test_a_backup_with_any_bit_wrong_is_refused_or_whole(sandbox, tmp_path):
    put(sandbox.data / "docs" / "Plan.md", "First")
    backup.back_up(sandbox.folder, saved := tmp_path / "saved.zip")
    whole = saved.read_bytes()
    for place, bit in itertools.product(range(len(whole)), (1, 64)):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
        with suppress(OkamiError):
            backup.stage_restore(sandbox.folder, saved)
            assert Path(sandbox.folder.restoring, "docs/Plan.md").read_text() == "First"


def test_a_backup_takes_any_file_name_but_not_itself(sandbox, tmp_path):
    put(sandbox.data / "docs" / os.fsdecode(b"caf\xe9.md"), "Olá")
    backup.back_up(sandbox.folder, tmp_path / "saved.zip")
    assert zipfile.ZipFile(tmp_path / "saved.zip").read("docs/caf\\xe9.md") == "Olá".encode()
    assert sandbox.run("backup", str(sandbox.data / "docs")).returncode == 2


def test_a_backup_that_does_not_fit_leaves_no_half_file(recorded, tmp_path):
    recorded.json("usage")
    (folder := tmp_path / "backups").mkdir()
    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 80; exec "$@"', "sh", *OKAMI, "backup", folder],
        env=recorded.environ,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, list(folder.iterdir())) == (1, [])
    assert "Cannot write" in done.stderr and "Traceback" not in done.stderr


def test_an_upgrade_first_keeps_the_store_in_its_old_format(sandbox):
    with closing(connect(sandbox.folder.state, state.STEPS[:1])) as old:
        old.execute("INSERT INTO mark VALUES ('seen', 7)")
        connect(sandbox.folder.state, state.STEPS).close()  # While the row is only in the log.
    with closing(sqlite3.connect(sandbox.data / "state.db.format-1")) as copy:
        assert copy.execute("PRAGMA user_version").fetchone() == (1,)
        assert copy.execute("SELECT * FROM mark").fetchall() == [("seen", 7)]


def test_the_entry_for_starting_at_login_comes_and_goes(sandbox):
    host = LocalHost(sandbox.environ | {"OKAMI_DATA_DIR": '/my "100%" $data'})
    autostart.start_at_login(host, True)
    entry = sandbox.home / ".config/autostart/okami.desktop"
    assert autostart.starts_at_login(host)
    assert r'"OKAMI_DATA_DIR=/my \\"100%%\\" \\$data"' in entry.read_text()
    autostart.start_at_login(host, False)
    assert not autostart.starts_at_login(host) and not entry.exists()


def test_a_restored_store_can_be_written_while_it_is_read(recorded, tmp_path):
    recorded.json("usage")
    recorded.run("backup", saved := str(tmp_path / "saved.zip"))
    assert recorded.run("restore", saved).returncode == 0
    with recorded.history.connection() as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_no_restore_takes_the_store_from_under_an_okami_run(sandbox, tmp_path):
    sandbox.run("backup", saved := str(tmp_path / "saved.zip"))
    with closing(TaskStore(sandbox.folder.state)) as store:
        store.write(Batch({"a": Task(id="a", agent="claude", project="/", guest=own_mark())}))
    assert "Agents are at work" in sandbox.run("restore", saved).stderr
    with serving(without_agents(sandbox)):
        assert "Agents are at work" in sandbox.run("restore", saved).stderr
    assert not Path(sandbox.folder.restoring).exists()


def test_damage_in_the_store_of_tasks_is_explained(sandbox):
    connect(path := sandbox.folder.state, state.STEPS).close()
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[:16384].ljust(len(data), b"\xff"))  # All but the schema.
    marks = state.StateStore(path)
    with closing(TaskStore(path)) as tasks:
        for use in (tasks.load, marks.marks, lambda: marks.set_marks({"seen": 1})):
            with pytest.raises(DamagedStoreError, match="okami restore"):
                use()


def test_a_start_at_login_hands_no_python_path_to_agents(sandbox):
    autostart.start_at_login(host := LocalHost(sandbox.environ), True)
    entry = sandbox.home / ".config/autostart/okami.desktop"
    words = shlex.split(entry.read_text().partition("Exec=")[2])
    assert not any("PYTHONPATH" in word for word in words)
    assert host.run([*words, "--version"], 60, cwd="/").text.startswith("okami ")
    put(entry, entry.read_text() + "X-GNOME-Autostart-enabled=false\n")
    assert not autostart.starts_at_login(host)
