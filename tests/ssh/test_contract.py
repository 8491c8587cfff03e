"""What every Host does, checked on this machine and over SSH."""

import fcntl
import os
import random
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from okami_desktop.runtime.hosts.local import LocalHost
from tests.sandbox import wait_until
from tests.ssh.server import SshServer

ODD_NAMES = [
    "a b",
    "it's",
    '"q"',
    "$(touch x)",
    "-rf",
    "line\nbreak",
    "ação 日本",
    "a#b?%41",
    "\udcff",
]
DATA = random.Random(1).randbytes(3_000_000)


@pytest.fixture(scope="module", params=["local", "ssh"])
def host(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("host")
    environ = {"PATH": "/usr/bin:/bin", "KEPT": "yes", "OKAMI_API_TOKEN": "ours"}
    if request.param == "local":
        yield LocalHost(environ | {"HOME": str(path), "SHELL": "/bin/false"})
        return
    # HOST_PYTHON_FOLDER tries the helper on another Python.
    if folder := os.environ.get("HOST_PYTHON_FOLDER"):
        environ |= {"PATH": f"{folder}:/usr/bin:/bin", "LANG": "C"}
    with SshServer(path, environ=environ) as server:
        yield server.connect()
        assert server.logins == 1


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_odd_names_stay_text(host, tmp_path):
    for name in ODD_NAMES:
        path = host.join(str(tmp_path), name, f"{name}.TXT")
        host.write(path, os.fsencode(name))
        assert (
            host.read(path) == (tmp_path / name / f"{name}.TXT").read_bytes() == os.fsencode(name)
        )
        output = host.run(["printf", "%s", name], 10, cwd=str(tmp_path / name))
        assert output.data == os.fsencode(name)
    assert sorted(host.names(str(tmp_path))) == sorted(ODD_NAMES)
    found = {file.path for file in host.walk(str(tmp_path), (".txt",))}
    assert found == {str(tmp_path / name / f"{name}.TXT") for name in ODD_NAMES}


def test_what_is_missing(host, tmp_path):
    missing, file = str(tmp_path / "missing"), tmp_path / "file"
    file.write_text("abc")
    there, absent, below = host.stats([str(file), missing, str(file / "below")])
    assert (there.size, there.mtime_ns, absent, below) == (3, file.stat().st_mtime_ns, None, None)
    assert host.stat(str(file)) == there
    assert (host.names(missing), list(host.walk(missing, (".json",)))) == ([], [])
    assert (host.is_folder(missing), host.is_folder(str(tmp_path))) == (False, True)
    for call in (host.open, host.read, host.remove, lambda path: host.run([path], 10)):
        with pytest.raises(FileNotFoundError) as raised:
            call(missing)
        assert raised.value.filename == missing
    with pytest.raises(IsADirectoryError):
        host.open(str(tmp_path))
    with pytest.raises(OSError, match="unable to open"), host.database(missing):
        pass
    assert os.listdir(tmp_path) == ["file"]
    assert host.resolve("~/a/../b") == host.join(host.home, "b")


def test_writes_keep_modes_and_links(host, tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    host.write(str(real), b"1")
    assert real.stat().st_mode & 0o777 == 0o600
    real.chmod(0o754)
    link.symlink_to(real)
    host.write(str(link), DATA)
    host.write(str(tmp_path / "like"), b"", like=str(real))
    host.copy(str(real), str(tmp_path / "deep" / "copy"))
    assert link.is_symlink() and host.real_path(str(link)) == str(real)
    assert (tmp_path / "deep" / "copy").read_bytes() == DATA
    for name in ("real", "like", "deep/copy"):
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o754
    host.make_folder(str(tmp_path / "deep" / "er"))
    for name in ("deep/er", "deep/copy", "deep", "link"):
        host.remove(str(tmp_path / name))
    assert sorted(os.listdir(tmp_path)) == ["like", "real"]


@pytest.mark.parametrize("prefetched_from", [None, 0, 1_000_000])
def test_any_reads_and_seeks_give_the_files_bytes(host, tmp_path, prefetched_from):
    (path := tmp_path / "data").write_bytes(DATA)
    chance = random.Random(2)
    ranges = [] if prefetched_from is None else [(str(path), prefetched_from)]
    with host.prefetch(ranges), host.open(str(path)) as file:
        assert file.peek(256)[:256] == DATA[:256]
        position = file.seek(999_900)
        for _ in range(40):
            size = chance.choice([1, 300, 70_000, 900_000])
            assert file.read(size) == DATA[position : position + size]
            position = (
                file.tell() if chance.random() < 0.6 else file.seek(chance.randrange(3_000_100))
            )
        assert file.seek(-5, os.SEEK_END) == len(DATA) - 5
        assert file.read() == DATA[-5:]


def test_an_open_file_shows_what_is_appended(host, tmp_path):
    (path := tmp_path / "log").write_bytes(b"first")
    with host.open(str(path)) as file, path.open("ab", buffering=0) as growing:
        assert file.read() == b"first"
        growing.write(b"more")
        assert file.read() == b"more"


def test_an_open_file_outlasts_its_replacement(host, tmp_path):
    (path := tmp_path / "data").write_bytes(DATA)
    with host.open(str(path)) as file:
        host.write(str(path), b"new")
        assert file.read() == DATA


def test_prefetch_is_only_a_hint(host, tmp_path):
    paths = [str(tmp_path / str(number)) for number in range(12)]
    for number in range(1, 12):
        (tmp_path / str(number)).write_bytes(DATA[number:] if number % 2 else b"")
    with host.prefetch((path, 0) for path in paths):
        with pytest.raises(FileNotFoundError):
            host.open(paths[0])
        with host.open(paths[1]) as file:
            assert file.read(9) == DATA[1:10]
            assert host.read(paths[11]) == DATA[11:]
        for number in (2, 9, 9, 3, 10, 11):
            assert host.read(paths[number]) == (DATA[number:] if number % 2 else b"")


def test_a_database_is_one_unchanged_view(host, tmp_path):
    path = tmp_path / "é #1?.db"
    row = (2**62, 0.1, "ação", b"\0\xff", None)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (a, b, c, d, e)")
        writer.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?)", row)
        with host.database(str(path)) as db:
            assert list(db.execute("SELECT * FROM t WHERE c = ? AND d = ?", row[2:4])) == [row]
            writer.execute("INSERT INTO t SELECT * FROM t")
            assert list(db.execute("SELECT count(*) FROM t")) == [(1,)]
        for sql in ("DELETE FROM t", "SELECT * FROM absent"):
            with pytest.raises(OSError, match=r"readonly|no such"), host.database(str(path)) as db:
                db.execute(sql)
        assert writer.execute("SELECT count(*) FROM t").fetchone() == (2,)


def test_runs(host):
    script = 'cat; echo "$KEPT-$ADDED-$OKAMI_API_TOKEN-$HOME"; echo é >&2; exit 3'
    output = host.run(["sh", "-c", script], 10, environ={"ADDED": "1", "HOME": None}, stdin=b"\xff")
    assert (output.code, output.data, output.errors) == (3, b"\xffyes-1--\n", "é\n")
    assert (host.which("sh"), host.which("no-such-program")) == ("/usr/bin/sh", None)
    with pytest.raises(TimeoutError):
        host.run(["sleep", "60"], 0.05)


def test_a_slow_call_holds_up_no_other(host, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(host.run, ["cat", str(gate)], 30)
        with gate.open("w") as opening:
            assert host.names(str(tmp_path)) == ["gate"]
            opening.write("through")
        assert slow.result().text == "through"


def test_processes_and_locks(host, tmp_path):
    name = f"agent{os.getpid()}"
    program = shutil.copy("/bin/sleep", tmp_path / name)
    ours = host.spawn([str(program), "60"], "/", {})
    with (
        subprocess.Popen([program, "60"], cwd=tmp_path, env={"HOME": host.home + "/"}) as theirs,
        subprocess.Popen([program, "60"], cwd="/", env={"HOME": "/other"}) as foreign,
        open(program) as locked,
    ):
        try:
            wait_until(lambda: host.children(ours.pid))
            assert host.processes(name) == [LocalHost().process(theirs.pid)]
            assert host.process(theirs.pid) in host.children(os.getpid())
            assert [found.pid for found in host.processes_in(str(tmp_path))] == [theirs.pid]
            fcntl.flock(locked, fcntl.LOCK_EX)
            assert host.lock_holders([str(program), "/bin/sh"]) == {str(program): os.getpid()}
        finally:
            theirs.kill()
            foreign.kill()
            ours.end()
    assert host.process(theirs.pid) is None
    assert ours.wait() == -signal.SIGTERM


def test_a_child_talks_and_exits(host, tmp_path):
    script = 'echo "$PWD $WORD"; echo oops >&2; cat; exit 4'
    child = host.spawn(["/bin/sh", "-c", script], str(tmp_path), {"WORD": "é"})
    assert child.stdout.readline().decode() == f"{tmp_path} é\n"
    wait_until(lambda: child.errors() == "oops\n")
    with ThreadPoolExecutor() as pool, child.stdout:
        echoed = pool.submit(child.stdout.read)
        with child.stdin:
            child.stdin.write(DATA)
        assert echoed.result() == DATA
    assert child.wait() == 4


def test_a_child_that_cannot_start(host, tmp_path):
    child = host.spawn(["/no/such"], "/", {})
    assert (child.wait(), child.errors()) == (1, "/no/such: No such file or directory\n")
    with pytest.raises(FileNotFoundError):
        host.spawn(["/bin/true"], str(tmp_path / "missing"), {})


@pytest.mark.parametrize("is_keeper_killed", [False, True])
def test_nothing_outlives_a_child(host, is_keeper_killed):
    child = host.spawn(["/bin/sh", "-c", "setsid sleep 60 & echo $!; wait"], "/", {})
    escaped = int(child.stdout.readline())
    wait_until(lambda: psutil.Process(escaped).name() == "sleep")
    os.kill(child.pid, signal.SIGKILL) if is_keeper_killed else child.end()
    assert child.wait() < 0
    assert is_gone(escaped)


def test_watches(host, tmp_path):
    seen, exits = [], []
    root, db = tmp_path / "not" / "yet", tmp_path / "state.db"
    with closing(host.watch(seen.append, lambda: exits.append(1))) as watch:
        watch.follow([str(root), str(db)])
        (tmp_path / "other").write_text("")
        (root / "deep").mkdir(parents=True)
        wait_until(lambda: any(host.contains(path, str(root / "deep")) for path in seen))
        for path in (root / "deep" / "é.jsonl", tmp_path / "state.db-wal"):
            path.write_text("1")
            wait_until(lambda path=str(path): path in seen)
        assert str(tmp_path / "other") not in seen
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
            watch.follow_processes([process.pid])
        wait_until(lambda: exits)
