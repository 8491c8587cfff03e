"""okami run, as a process: alone, beside a window's runtime, and on a terminal."""

import io
import json
import os
import pty
import re
import signal
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing, redirect_stdout, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.cli.narrator import Narrator
from okami_desktop.domain.conversation import Entry, Role, printable
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.orders import Cursor, News
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Column, Prompt
from okami_desktop.runtime.store.tasks import TaskStore
from tests.real_clis.rig import call, only, say
from tests.sandbox import OKAMI, eventually
from tests.tasks.conftest import rig  # noqa: F401
from tests.tasks.owner import configure, owning, owning_rig, running_in

# ruff: noqa: F811


class Run:
    """On a terminal, `err` is all that the screen showed."""

    def __init__(self, environ, cwd, arguments, stdin, terminal):
        screen, device = pty.openpty() if terminal else (None, None)
        self.process = subprocess.Popen(
            [*OKAMI, "run", *arguments],
            cwd=cwd,
            env=environ,
            stdin=device if terminal and stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=device or subprocess.PIPE,
            start_new_session=True,
        )
        if self.process.stdin:
            with self.process.stdin:
                self.process.stdin.write(stdin or b"")
        if device:
            os.close(device)
        self._screen, self._read, self._heard = screen, (bytearray(), bytearray()), 0
        sources = self.process.stdout.fileno(), screen or self.process.stderr.fileno()
        pairs = zip(sources, self._read, strict=True)
        self._readers = [threading.Thread(target=self._keep, args=pair) for pair in pairs]
        for reader in self._readers:
            reader.start()

    def _keep(self, descriptor, kept):
        with suppress(OSError):
            while data := os.read(descriptor, 65536):
                kept += data

    out = property(lambda self: self._read[0].decode())
    err = property(lambda self: self._read[1].decode().replace("\r\n", "\n"))
    task_id = property(lambda self: re.search(r"--resume (\w+)", self.err)[1])

    async def shows(self, text):
        await eventually(lambda: text in self.err[self._heard :] or self.process.poll(), 60)
        self._heard = self.err.index(text, self._heard) + len(text)

    def type(self, line):
        os.write(self._screen, line.encode() + b"\n")

    async def reply(self, shown, line):
        await self.shows(shown)
        await self.shows("\n> ")
        self.type(line)

    async def ends(self, status):
        await eventually(lambda: not any(reader.is_alive() for reader in self._readers), 60)
        assert self.process.wait() == status, self.err
        return self

    def close(self):
        self.process.kill()
        for reader in self._readers:
            reader.join()
        self.process.__exit__(None, None, None)
        if self._screen:
            os.close(self._screen)


@pytest.fixture
def start():
    """Takes a rig, or a sandbox for the scripted agent."""
    with ExitStack() as stack:

        def start(place, *arguments, stdin=None, terminal=False):
            is_rig = hasattr(place, "project")
            agent = ["--agent", place.kind if is_rig else "scripted"] * (
                "--resume" not in arguments
            )
            cwd = place.project if is_rig else place.home
            run = Run(place.environ, cwd, [*agent, *arguments], stdin, terminal)
            stack.callback(run.close)
            return run

        yield start


def stored(box):
    store = TaskStore(box.folder.state)
    try:
        return sorted(store.load().tasks, key=lambda task: task.created_ms)
    finally:
        store.close()


@only("claude", "codex")
async def test_prints_only_the_answer_and_denies_without_a_terminal(rig, start):
    answer = say("Olá \x1b]0;title\x07\x1b[31mred, key sk-ant-0123456789abcdef")
    rig.environ["PYTHONPROFILEIMPORTTIME"] = "1"
    run = await start(rig, "-", stdin=f"\ufeffFAKE_SHELL\r\n{answer}".encode()).ends(0)
    assert run.out.endswith("\n\nOlá ]0;titlered, key sk-••••••\n")
    assert "touch" not in run.out
    assert re.search(r"no terminal .* denied .*\n.*touch ran.txt && echo shell-ok", run.err)
    assert "msgspec" in run.err and "PySide6" not in run.err
    assert not (rig.project / "ran.txt").exists()
    assert not running_in(rig.project)
    (task,) = stored(rig.box)
    assert (task.column, task.is_seen, task.guest, task.title) == ("review", True, "", "FAKE_SHELL")


async def test_asks_on_the_terminal(rig, start):
    options = [{"label": name, "description": f"Use {name}"} for name in ("Qt", "Tk")]
    asked = {"question": "Which?", "header": "Kit", "options": options, "multiSelect": True}
    questions = call("AskUserQuestion", {"questions": [asked, asked | {"question": "And then?"}]})
    prompt = f"FAKE_WRITE:a.txt FAKE_WRITE:b.txt FAKE_SHELL {questions} {say('Done')}"
    run = start(rig, "-", stdin=prompt.encode(), terminal=True)
    run.type("y")  # Too early to be an answer.
    await run.reply("+hello from the fake model", "what?")
    assert not list(rig.project.glob("*.txt"))
    await run.reply("allow once", "a")
    await run.reply("touch ran.txt && echo shell-ok", "n use make")
    await run.reply("Which?", "2, 1")
    await run.reply("And then?", "My own")
    await run.ends(0)
    assert sorted(path.name for path in rig.project.glob("*.txt")) == ["a.txt", "b.txt"]
    told = json.dumps(rig.bodies()[-1])
    assert all(words in told for words in ("They said: use make", "Tk, Qt", "My own"))
    assert run.out.endswith("Done\n")


async def test_options_a_worktree_and_resuming_a_task_or_any_session(rig, start):
    git = "git -c user.name=A -c user.email=a@b.c commit -qm first --allow-empty"
    subprocess.run(git.split(), cwd=rig.project, env=rig.environ, check=True)
    (rig.project / "notes.md").write_text("The attached words")
    options = ["--worktree", "--mode", "EDIT", "--model", "haiku", "--attach", "notes.md"]
    first = await start(rig, *options, "FAKE_WRITE").ends(0)
    (task,) = stored(rig.box)
    assert task.cwd in first.err
    assert os.path.exists(f"{task.cwd}/hello.txt") and not (rig.project / "hello.txt").exists()

    assert (await start(rig, "--resume", first.task_id, say("Two")).ends(0)).out == "Two\n"
    assert "The attached words" in json.dumps(rig.bodies()[-1])
    assert "haiku" in rig.bodies()[-1]["model"]

    rig.turn(say("Begun outside"))
    outside = rig.sessions()[0].id
    for word in ("Three", "Four"):
        assert (await start(rig, "--resume", outside[:13], say(word)).ends(0)).out == word + "\n"
    assert "Begun outside" in json.dumps(rig.bodies()[-1])
    assert len(stored(rig.box)) == 2


async def test_ctrl_c_stops_the_run_and_its_tools(rig, start):
    run = start(rig, "--mode", "skip", "FAKE_SLEEP")
    await eventually(lambda: ["sleep", "30"] in running_in(rig.project))
    os.killpg(run.process.pid, signal.SIGINT)
    await run.ends(130)
    assert not running_in(rig.project)
    (task,) = stored(rig.box)
    assert (task.column, task.outcome, task.failure) == (Column.TODO, Outcome.INTERRUPTED, None)
    assert task.id.startswith(run.task_id)


async def test_a_guest_keeps_to_a_task_s_spending_cap(rig, start):
    async with owning_rig(rig) as real:
        task_id = real.add("FAKE_SLEEP", start=False, cap_usd=0.0001)
    run = await start(rig, "--resume", task_id, "--mode", "skip").ends(1)
    assert "Spending cap reached" in run.err


async def test_a_failure_names_its_cause_and_how_to_retry(sandbox, start):
    configure(sandbox)
    run = await start(sandbox, "--dir", "~/later", "say At last").ends(1)
    assert "later does not exist. Create it" in run.err
    assert "Retry with: okami run --resume" in run.err
    (sandbox.home / "later").mkdir()
    assert (await start(sandbox, "--resume", run.task_id).ends(0)).out == "At last\n"
    run = await start(sandbox, "--resume", run.task_id, "say Half\ndie 401").ends(1)
    assert run.out == "Half\n"
    assert "Not signed in: Exit status 1. 401\nokami: Sign in to scripted" in run.err


async def test_wrong_usage_starts_nothing(sandbox, start):
    configure(sandbox)
    wrong = {
        (): "Give a prompt",
        ("--agent", "nobody", "hi"): "Choose one of: claude",
        ("--attach", "absent", "hi"): "absent was not attached",
        ("--worktree", "hi"): "not in a git repository",
        ("--dir", b"\xff", "hi"): "not UTF-8",
    }
    runs = [start(sandbox, *arguments) for arguments in wrong]
    for run, words in zip(runs, wrong.values(), strict=True):
        assert words in (await run.ends(2)).err
    assert "No session has the id" in (await start(sandbox, "--resume", "nope", "hi").ends(1)).err
    assert not stored(sandbox)


def test_without_an_agent_it_takes_the_preferred_one(sandbox):
    configure(sandbox, 'tasks.default_agent = "second"', second="")
    assert sandbox.run("run", "--dir", str(sandbox.home), "say Hi").stdout == "Hi\n"
    assert stored(sandbox)[0].agent == "second"


async def test_with_an_owner_the_card_is_live_and_either_place_answers(sandbox, start):
    configure(sandbox)
    async with owning(sandbox.environ) as owner:
        run = start(sandbox, "run first\nrun second\nflood 12000\nsay End", terminal=True)
        await run.shows("│ first")
        (task_id,) = owner.tasks.cards
        assert "still working" in (await start(sandbox, "--resume", task_id, "hi").ends(1)).err
        assert "Choose one" in (await start(sandbox, "--agent", "nobody", "hi").ends(2)).err
        owner.tasks.send(task_id, Prompt("say Typed in the window"))
        await owner.answer(task_id)
        await run.shows("no longer waits")
        await run.reply("│ second", "n")
        await run.ends(0)
        flood = "".join(f"{number:019} " for number in range(12000))
        assert run.out.startswith(f"allow_once\nreject_once\n{flood}End\n")
        await owner.settled(task_id)

        await start(sandbox, "--resume", task_id, "say Again").ends(0)
        assert (await owner.settled(task_id)).is_seen

        run = start(sandbox, "--resume", task_id, "say Going on \nwait")
        await eventually(lambda: run.out)
    assert "Retry with" in (await run.ends(1)).err


async def test_the_answer_is_printed_even_if_it_cannot_be_stored(sandbox, start, monkeypatch):
    monkeypatch.setattr("okami_desktop.runtime.store.tasks.WAIT_FOR_WRITER_MS", 10)
    configure(sandbox)
    async with owning(sandbox.environ):
        run = start(sandbox, "say Begun \nuntil locked\nsay Done")
        await eventually(lambda: run.out)
        with closing(sqlite3.connect(sandbox.folder.state)) as other:
            other.execute("BEGIN IMMEDIATE")
            (sandbox.home / "locked").touch()
            assert (await run.ends(0)).out == "Begun Done\n"
            assert "database is locked" in run.err
            assert "database is locked" in (await start(sandbox, "say Hi").ends(1)).err


async def test_guests_run_side_by_side_and_hand_their_cards_to_a_window(sandbox, start):
    configure(sandbox, "tasks.parallel_runs = 1")
    async with owning(sandbox.environ) as owner:
        owner.add("wait")
        due = owner.add("say Not for a guest")
    first, second = (start(sandbox, f"say Begun \nuntil {name}\nsay Done") for name in "ab")
    await eventually(lambda: first.out and second.out)
    theirs = {task.brief.text.split()[3]: task for task in stored(sandbox) if task.guest}
    assert not next(task for task in stored(sandbox) if task.id == due).outcome

    async with owning(sandbox.environ) as owner:
        await owner.settled(due)
        assert theirs["a"].id not in owner.tasks.cards
        busy = await start(sandbox, "--resume", theirs["a"].id, "hi").ends(1)
        assert "is working on this task" in busy.err
        (sandbox.home / "a").touch()
        assert (await first.ends(0)).out == "Begun Done\n"
        assert (await owner.settled(theirs["a"].id)).column is Column.REVIEW

        second.process.kill()
        await second.ends(-signal.SIGKILL)
        await owner.tasks.take_over()
        assert (await owner.settled(theirs["b"].id)).failure.fault is Fault.CRASH
        assert owner.said(theirs["b"].id) == ["Begun "]


WORDS = [
    "plain",
    " ",
    "\n",
    "\x1b[31m",
    "sk-ant-0123456789",
    "API_TOKEN=abcd1234",
    "Bearer a1b2c3d4e5",
]
WORDS += ['password = "two words here"', "https://me:hunter2@a.test", "-----BEGIN PRIVATE KEY-----"]


@given(st.lists(st.sampled_from(WORDS)).map(" ".join), st.integers(1, 9))
def test_an_answer_is_masked_however_it_was_cut(text, step):
    narrator, out = Narrator(), io.StringIO()
    with redirect_stdout(out):
        for end in range(step, len(text) + step, step):
            entries = [Entry(Role.ANSWER, 0, 0, text[:end], "ref")]
            narrator.tell(News(Cursor("", "", 0), entries, (), False, "", None, "", "", "", ""))
        narrator.end_answer()
    assert out.getvalue().rstrip("\n") == mask(printable(text)).rstrip("\n")
