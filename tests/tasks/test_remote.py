"""Tasks on an SSH host: the real CLIs behind a real sshd. The host's home is the rig's."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Choices, Mode, Outcome
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.hosts import HostDownError, Link
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.domain.settings import Project, Remote, Work
from okami_desktop.domain.tasks import Prompt
from okami_desktop.runtime import desktop
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.remote_commands import edits_remotely
from tests.real_clis.rig import call, only, say
from tests.sandbox import Sandbox, eventually, wait_until
from tests.ssh.server import SshServer
from tests.tasks.owner import configure, owning, running_in
from tests.worktrees.conftest import Checkout

SKIP = Choices(Mode.SKIP)


@pytest.fixture
def server(rig, tmp_path):
    (rig.box.home / ".gitconfig").write_text("[user]\nname = Ana\nemail = a@example.com\n")
    with SshServer(tmp_path, environ=rig.environ) as server:
        yield server


@pytest.fixture
def here(server, tmp_path):
    """This machine: it has no agent, and a path for one that must not be used on the host."""
    box = Sandbox(tmp_path / "here")
    box.data.mkdir()
    configure(box, '[commands]\nclaude = "/nowhere/claude"')
    server.add_to(box)
    return box


@asynccontextmanager
async def on_box(here, rig):
    async with owning(here.environ, rig.kind, rig.project) as owner:
        await eventually(lambda: link(owner) is Link.UP)
        yield owner
    assert not owner.failures


def link(owner):
    return owner.runtime.hosts.states.value[1].link


async def test_a_task_gets_a_worktree_there_and_is_counted_and_merged(here, rig):
    main = Checkout(rig.project, rig.environ)
    main.commit(".gitignore", ".env\nready\n", "Begin")
    main.write(".env", "A=1\n")
    (rig.box.home / "shop").symlink_to(rig.project)
    async with on_box(here, rig) as owner:
        runtime, tasks = owner.runtime, owner.tasks
        projects = {
            "box:~/shop": Project((".env",), "cp .env ready"),
            "~/shop": Project((), "false"),
        }
        await runtime.change_settings(replace(runtime.settings.value, projects=projects))
        note = tasks.attachments.from_bytes("note.txt", b"Mind the gap")
        brief = Prompt(call("Bash", {"command": "cp ready made.txt"}), (note,))
        task_id = owner.add(
            "", host="box", project="~/shop", isolates=True, brief=brief, choices=SKIP
        )
        task = await owner.settled(task_id)
        assert task.outcome is Outcome.COMPLETED, task.failure
        private = rig.box.home / ".okami/worktrees"
        assert Path(task.cwd).is_relative_to(private)
        assert private.stat().st_mode & 0o077 == 0
        assert "Mind the gap" in json.dumps(rig.bodies())
        assert "made.txt" in await asyncio.to_thread(tasks.workplace.files, task.cwd, "box")
        assert tasks.offers.of("claude", "box").models and not tasks.offers.of("claude").models
        card = await owner.until(task_id, lambda card: card.usage and card.usage.cost_usd)
        assert card.recorded.host == "box"
        await eventually(lambda: runtime.monitor.board.value.agents)
        assert [(a.task_id, a.session.host) for a in runtime.monitor.board.value.agents] == [
            (task_id, "box")
        ]
        tasks.edit(task_id, cap_usd=card.usage.cost_usd / 2)
        assert (await owner.turn(task_id, "More")).failure.fault is Fault.CAP
        changes = await asyncio.to_thread(tasks.review.changes, task)
        assert [each.path for each in changes.files] == ["made.txt"]
        await tasks.review.merge(task_id, "Make it", changes.stamp)
    assert (rig.project / "made.txt").read_text() == "A=1\n"
    assert not list(private.iterdir())


async def test_a_lost_link_ends_the_agent_keeps_the_prompt_and_the_next_message_resumes(
    here, rig, server
):
    async with on_box(here, rig) as owner:
        task_id = owner.add(say("First"), host="box", choices=SKIP)
        (session,) = (await owner.settled(task_id)).sessions
        owner.tasks.send(task_id, Prompt(call("Bash", {"command": "touch begun; sleep 600"})))
        await eventually((rig.project / "begun").exists)
        await asyncio.to_thread(server.stop)
        failure = (await owner.settled(task_id)).failure
        assert (failure.fault, "connection to box was lost" in failure.cause) == (Fault.HOST, True)
        await eventually(lambda: not running_in(rig.project))
        task = await owner.turn(task_id, say("Second"))
        assert (task.failure.fault, [each.text for each in task.queue]) == (
            Fault.HOST,
            [say("Second")],
        )
        await asyncio.to_thread(server.start)
        task = await owner.turn(task_id, say("Third"))
        assert (task.outcome, task.sessions) == (Outcome.COMPLETED, (session,))
        assert owner.said(task_id)[-2:] == ["Second", "Third"]


@only("opencode")
async def test_opencode_asks_there_and_a_link_out_of_the_folder_is_noticed(here, rig):
    (rig.project / "out").symlink_to(rig.box.home)
    async with on_box(here, rig) as owner:
        write = call("write", {"filePath": str(rig.project / "out/x"), "content": "x"})
        task_id = owner.add(write, host="box", choices=Choices(Mode.EDIT))
        assert (await owner.answer(task_id, allowed=False)).is_unusual
        assert (await owner.settled(task_id)).failure is None
    assert not (rig.box.home / "x").exists()
    assert len(list((rig.box.home / ".okami/opencode").glob("*.js"))) == 1


async def test_a_session_of_the_host_goes_on_there(here, rig):
    await asyncio.to_thread(rig.turn, say("Earlier"))
    async with on_box(here, rig) as owner:
        sessions = owner.runtime.history.sessions
        (hit,) = await eventually(lambda: sessions.page(SessionFilter(), None).hits)
        task = await owner.turn(owner.tasks.continue_session(hit.session), say("Later"))
        assert (task.host, [each.id for each in task.sessions]) == ("box", [hit.session.id])
        assert "Earlier" in json.dumps(rig.bodies()[-1])


async def test_a_card_outlives_its_host_and_can_be_deleted(here, rig, server):
    Checkout(rig.project, rig.environ).commit("a.txt", "a\n", "Begin")
    async with on_box(here, rig) as owner:
        runtime, tasks = owner.runtime, owner.tasks
        with pytest.raises(InvalidInputError, match="no host “other”"):
            owner.add("Hello", host="other")
        missing = await owner.settled(owner.add("Hello", host="box", project="~/gone"))
        assert f"box:{rig.box.home}/gone does not exist" in missing.failure.cause
        task_id = owner.add("Hello", host="box", isolates=True, start=False)
        worktree = Path(await tasks.workplace.prepare(task_id, print))
        await runtime.change_settings(replace(runtime.settings.value, hosts={}))
        tasks.start(task_id)
        assert "box was removed" in (await owner.settled(task_id)).failure.cause
        assert owner.said(task_id, Role.PROMPT) == ["Hello"]
        with pytest.raises(HostDownError):
            await tasks.delete(task_id)
        await tasks.delete_leaving_worktree(task_id)
        assert task_id not in tasks.book.cards
    assert (worktree / "a.txt").exists()


@pytest.mark.parametrize("hook", ["pre-commit", "post-merge"])
async def test_a_merge_that_is_cut_off_is_settled_once_the_host_is_back(here, rig, server, hook):
    """One within the same run of Okami, and the other after a restart."""
    Checkout(rig.project, rig.environ).commit("a.txt", "a\n", "Begin")
    script, began = rig.project / ".git/hooks" / hook, rig.box.home / "began"
    script.parent.mkdir(exist_ok=True)
    script.write_text("#!/bin/sh\ntouch ~/began; while [ -e ~/began ]; do sleep 0.02; done\n")
    script.chmod(0o755)
    async with on_box(here, rig) as owner:
        tasks, review = owner.tasks, owner.tasks.review
        task_id = owner.add("Hello", host="box", isolates=True, start=False)
        Path(await tasks.workplace.prepare(task_id, print), "b.txt").write_text("b\n")
        changes = await asyncio.to_thread(review.changes, tasks.book[task_id].task)
        merging = asyncio.ensure_future(review.merge(task_id, "Add b", changes.stamp))
        await eventually(began.exists)
        server.relay.close()
        with pytest.raises(HostDownError, match="may have gone through"):
            await merging
        began.unlink()
        if hook == "pre-commit":
            server.relay.open()
            owner.runtime.hosts.reconnect("box")
            await eventually(lambda: "Merge again" in str(review.setback(task_id).error))
    if hook == "post-merge":
        server.relay.open()
        async with on_box(here, rig) as owner:
            await owner.until(task_id, lambda card: card.task.worktree is None)
            tasks = owner.tasks
            assert tasks.review.setback(task_id) is None
    is_merged = bool(tasks.book[task_id].task.merged_into)
    assert is_merged == (rig.project / "b.txt").exists() == (hook == "post-merge")
    assert not tasks.book.document(f"merging:{task_id}", str, "")


def test_okami_run_on_a_host(here, rig, server):
    done = here.run("run", "--host", "box", "--agent", "claude", say("From afar"))
    assert (done.returncode, done.stdout.strip()) == (0, "From afar"), done.stderr
    assert [each.project for each in rig.sessions()] == [str(rig.box.home)]
    server.stop()
    done = here.run("run", "--host", "box", "--agent", "claude", "Hello")
    assert done.returncode == 1
    assert "box is not connected" in done.stderr and "okami run --resume" in done.stderr


async def test_okami_run_keeps_to_a_cap_and_to_its_own_host_and_paths(here, rig, server, tmp_path):
    with SshServer(tmp_path / "other") as other:
        async with on_box(here, rig) as owner:
            task_id = owner.add("FAKE_SLEEP", host="box", start=False, cap_usd=0.0001)
            own = rig.box.home / "my-claude"
            own.write_text('#!/bin/sh\ntouch ~/used; exec claude "$@"\n')
            own.chmod(0o755)
            hosts = {"box": replace(server.remote, commands={"claude": "~/my-claude"})}
            await owner.runtime.change_settings(replace(owner.runtime.settings.value, hosts=hosts))
        other.add_to(here, "other")
        done = here.run("run", "--resume", task_id, "--mode", "skip")
        assert done.returncode == 1 and "Spending cap reached" in done.stderr, done.stderr
        assert (rig.box.home / "used").exists()
        assert other.logins == 0


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs OpenSSH's client")
def test_the_terminal_and_the_editor_are_sent_there(sandbox):
    """The programs only note their arguments: nothing connects."""
    told, folder = sandbox.home / "told", sandbox.home / "it's $(touch x) {folder}"
    folder.mkdir()
    host, remote = LocalHost(sandbox.environ), Remote("ana@box:2222", "~/key")

    def arguments(launch, name):
        program = sandbox.home / name
        program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {told}.new; mv {told}.new {told}\n")
        program.chmod(0o700)
        told.unlink(missing_ok=True)
        launch(host, Work(editor=str(program), terminal=str(program)), str(folder), remote)
        wait_until(told.exists)
        return told.read_text().splitlines()

    assert arguments(desktop.open_editor, "code") == [
        "--remote",
        "ssh-remote+ana@box:2222",
        f"{folder}/",
    ]
    *ssh, there = arguments(desktop.open_terminal, "xterm")
    assert ssh == [
        "-e",
        host.which("ssh"),
        "-t",
        "-i",
        f"{sandbox.home}/key",
        "-p",
        "2222",
        "--",
        "ana@box",
    ]
    (shell := sandbox.home / "shell").write_text("#!/bin/sh\npwd\n")
    shell.chmod(0o700)
    assert host.run(["sh", "-c", there], 10, environ={"SHELL": str(shell)}).text == f"{folder}\n"
    assert not edits_remotely(Work(editor="kate"))
