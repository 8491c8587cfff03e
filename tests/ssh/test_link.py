"""What is particular to a link: losing it, what crosses it, and what is at its other end."""

import ast
import os
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.hosts.ssh import bundle, reading, session
from okami_desktop.runtime.hosts.ssh.helper import frames, processes, watching
from tests.sandbox import wait_until
from tests.ssh.server import SshServer
from tests.ssh.test_contract import DATA, ODD_NAMES, is_gone

PROFILES = {
    "sh": (".profile", "echo noise; export CODEX_HOME=~/codex PATH=~/tools:$PATH"),
    "bash": (".bash_profile", "printf '\\377'; export CODEX_HOME=~/codex PATH=~/tools:$PATH"),
    "fish": (
        ".config/fish/config.fish",
        "printf noise; if status is-interactive; set -x CODEX_HOME ~/codex\n"
        "set -x PATH ~/tools $PATH; end",
    ),
    "csh": (".login", "echo noise; setenv CODEX_HOME ~/codex; setenv PATH ~/tools:$PATH"),
}


def helper_pid(host):
    return int(host.run(["sh", "-c", "echo $PPID"], 10).text)


@pytest.mark.parametrize("shell", PROFILES)
def test_any_login_shell_with_a_noisy_profile(tmp_path, shell):
    program = shutil.which(shell) or pytest.skip(f"needs {shell}")
    with SshServer(tmp_path, shell=program) as server:
        name, text = PROFILES[shell]
        (profile := server.home / name).parent.mkdir(parents=True, exist_ok=True)
        profile.write_text(text + "\n")
        (server.home / ".cshrc").write_text("echo noise\n")
        (server.home / ".local/share/fish/generated_completions").mkdir(parents=True)
        (server.home / "tools").mkdir()
        tool = shutil.copy("/bin/true", server.home / "tools" / "tool")
        host = server.connect()
        assert host.home == str(server.home)
        assert host.setting("CODEX_HOME", ".codex") == str(server.home / "codex")
        assert host.which("tool") == str(tool)


def test_a_cut_mid_save_leaves_the_old_file_and_nothing_else(server):
    host, path = server.connect(), server.home / "config"
    path.write_text("old")
    helper = helper_pid(host)
    server.relay.cut_at_sent = server.relay.sent + len(DATA) // 2
    with pytest.raises(HostDownError):
        host.write(str(path), DATA)
    wait_until(lambda: is_gone(helper))
    assert path.read_text() == "old"
    assert sorted(os.listdir(server.home)) == [".profile", "config"]


def test_a_lost_link_is_never_taken_for_missing_files(server):
    host, path = server.connect(), str(server.home / "data")
    host.write(path, DATA)
    child = host.spawn(["/bin/sh", "-c", "setsid sleep 60 & echo $!; wait"], "/", {})
    escaped = int(child.stdout.readline())
    with host.open(path) as file, ThreadPoolExecutor() as pool:
        assert file.read(10) == DATA[:10]
        server.relay.freeze()
        waiting = [pool.submit(file.read), pool.submit(host.names, host.home)]
        server.relay.cut()
        assert [type(call.exception(10)) for call in waiting] == [HostDownError] * 2
    for call in (host.stat, host.names, host.is_folder, host.read, host.open, host.which):
        with pytest.raises(HostDownError, match="connection to box was lost"):
            call(path)
    with pytest.raises(HostDownError):
        list(host.walk(path, ("",)))
    assert (child.stdout.read(), child.wait() < 0) == (b"", True)
    assert child.errors() == "The connection to box was lost."
    wait_until(lambda: is_gone(escaped))


def test_both_ends_give_up_on_a_frozen_link(server, monkeypatch):
    monkeypatch.setattr(session, "BEAT_S", 0.25)
    host = server.connect()
    helper, child = helper_pid(host), host.spawn(["/usr/bin/yes"], "/", {})
    server.relay.freeze()
    with pytest.raises(HostDownError, match="box stopped answering"):
        host.names(host.home)
    wait_until(lambda: is_gone(child.pid) and is_gone(helper))


def test_many_flooding_children_share_one_login_and_hold_nothing_up(server):
    host = server.connect()
    children = [host.spawn(["/bin/cat", "/dev/urandom"], "/", {}) for _ in range(12)]
    assert all(child.stdout.read(10) for child in children)
    assert all(host.names(host.home) == [".profile"] for _ in range(50))
    assert server.relay.received < 12 * 400_000
    assert server.logins == 1


def test_only_the_start_and_the_new_tail_cross_the_link(server):
    host, path = server.connect(), server.home / "data"
    path.write_bytes(DATA)
    for ranges in ([], [(str(path), len(DATA) - 1000)]):
        before = server.relay.received
        with host.prefetch(ranges), host.open(str(path)) as file:
            assert file.peek(256)[:256] == DATA[:256]
            file.seek(len(DATA) - 1256)
            assert file.read() == DATA[-1256:]
        assert server.relay.received - before < 5000


def test_prefetch_asks_once_and_stays_within_its_window(server, monkeypatch):
    monkeypatch.setattr(reading, "PREFETCH_BYTES", 500_000)
    host, chance = server.connect(), random.Random(3)
    contents = {server.home / str(number): chance.randbytes(30_000) for number in range(100)}
    for path, data in contents.items():
        path.write_bytes(data)
    with host.prefetch((str(path), 0) for path in contents):
        wait_until(lambda: server.relay.received > 500_000)
        host.names(host.home)
        assert server.relay.received < 600_000
        monkeypatch.setattr(host.channel, "ask", None)
        for path, data in contents.items():
            with host.open(str(path)) as file:
                assert (file.read(1 << 18), file.read(1 << 18)) == (data, b"")


def test_without_inotify_the_host_polls(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctypes", None)
    monkeypatch.setattr(watching, "POLL_S", 0.01)
    seen, path = [], tmp_path / "new" / "file"
    with closing(watching.Watch(seen.extend)) as watch:
        watch.follow([str(path.parent)])
        path.parent.mkdir()
        for change in (path.touch, path.unlink):
            change()
            assert wait_until(lambda: seen).pop() == str(path)


def test_without_proc_a_known_process_is_still_seen(monkeypatch):
    if not os.path.exists("/bin/ps"):
        pytest.skip("needs ps")
    exact = processes.get(os.getpid())
    monkeypatch.setattr(processes, "HAS_PROC", False)
    found = processes.get(os.getpid())
    assert found.argv[0] == exact.argv[0] and abs(found.started_ms - exact.started_ms) < 2000
    assert processes.get(2**22 - 1) is None


def test_the_helper_keeps_to_python_3_6_and_its_own_modules():
    sources = bundle.sources()
    for source in sources.values():
        for node in ast.walk(ast.parse(source, feature_version=(3, 6))):
            if isinstance(node, ast.ImportFrom) and node.module not in sys.stdlib_module_names:
                for name in node.names:
                    whole = f"{node.module}.{name.name}".removeprefix("okami_desktop.runtime.")
                    known = {whole, whole.rpartition(".")[0]} & sources.keys()
                    assert known or node.module == "collections.abc"


@settings(max_examples=30)
@given(st.lists(st.tuples(st.lists(st.sampled_from(ODD_NAMES)), st.binary())), st.integers(1, 40))
def test_frames_survive_any_split(sent, step):
    stream = b"".join(frames.pack(header, data, "utf-8") for header, data in sent)
    buffer, received = bytearray(), []
    for start in range(0, len(stream), step):
        buffer += stream[start : start + step]
        received += frames.unpack(buffer, "utf-8")
    assert (received, buffer) == (sent, b"")
