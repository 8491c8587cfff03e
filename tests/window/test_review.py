"""Review by clicks, with the real git, gh and Claude Code behind it."""

from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QPlainTextEdit, QPushButton

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.settings import Project, Work
from okami_desktop.domain.tasks import Column, Priority
from okami_desktop.runtime.settings import load_settings
from okami_desktop.views.base import TaskPlace
from tests.tasks.reviewing import HELLO, Shop, bash
from tests.window.driver import click, until
from tests.worktrees.test_pull_requests import SITE, URL, opened  # noqa: F401


class Reviewer(Shop):
    def __init__(self, driver, path):
        super().__init__(path)
        self.driver, driver.sandbox = driver, self.rig.box

    async def open(self, **environ):
        await self.driver.open("office", environ=self.rig.environ | environ)
        self.window, self.tasks = self.driver.window, self.driver.runtime.tasks
        await until(lambda: self.tasks.is_open.value and self.window.isActiveWindow())

    async def review(self, task_id):
        await self.tasks.book.saved()
        self.window.open_view("office", TaskPlace(task_id, "changes"))
        self.panel = self.window.view.inspector.changes
        await until(lambda: self.panel.diff.is_loaded)
        return self.panel

    async def sees(self, words):
        canvas = self.panel.diff.view.canvas

        def area():
            return next((a for i, a in canvas.visible() if words in canvas.drawing.words(i)), None)

        return await until(area)

    async def is_told(self, words):
        await until(lambda: words in self.panel.notice.text())

    async def is_empty(self, title):
        canvas = self.panel.diff.view.canvas
        await until(lambda: canvas.when_empty and canvas.when_empty.title == title)
        assert not canvas.sheet.rows

    async def press(self, parent, name):
        def button():
            found = (b for b in parent.findChildren(QPushButton) if b.accessibleName() == name)
            return next((b for b in found if b.isVisible() and b.isEnabled()), None)

        click(await until(button))

    async def dialog(self, title):
        def find():
            found = (d for d in self.window.findChildren(QDialog) if d.isVisible())
            return next((d for d in found if d.windowTitle().startswith(title)), None)

        return await until(find)

    async def merge(self):
        await self.press(self.panel, "Merge")
        await self.press(await self.dialog("Merge"), "Merge")

    async def choose(self, *titles):
        """In the inspector's menu."""
        click(self.window.view.inspector.more)
        menu = QApplication.activePopupWidget()
        for title in titles:
            await until(menu.isVisible)
            action = next(each for each in menu.actions() if each.text() == title)
            click(menu, menu.actionGeometry(action).center())
            menu = next((m for m in menu.findChildren(QMenu) if m.title() == title), None)


def listing(dialog):
    return dialog.findChild(QPlainTextEdit).toPlainText().splitlines()


@pytest.fixture
def user(driver, tmp_path):
    with closing(Reviewer(driver, tmp_path / "rig")) as user:
        yield user


async def test_write_review_comment_and_merge(driver, user):
    await user.open()
    task_id = user.card("FAKE_WRITE", start=False)
    panel = await user.review(task_id)
    await user.is_empty("No changes yet")
    await user.choose("Start")
    await user.finished(task_id)
    assert "okami/say-hello" in panel.where.text() and "→ trunk" in panel.where.text()
    click(panel.diff.view.canvas.viewport(), (await user.sees(HELLO.strip())).center())
    field = panel.diff.view.commenting.editor.field
    QTest.keyClicks(field, "Say goodbye too FAKE_WRITE:bye.txt")
    QTest.keyClick(field, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    await user.press(panel, "Send 1 comment")
    await user.sees("bye.txt · Added")
    await user.finished(task_id)
    assert r"hello.txt:1\n> hello from the fake model\n\nSay goodbye too" in user.heard()
    assert not panel.comments.isVisible()

    await user.press(panel, "Merge")
    dialog = await user.dialog("Merge")
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), " and goodbye")
    await user.press(dialog, "Merge")
    await user.is_empty("Merged into trunk")
    assert user.main.git("log", "-1", "--format=%s") == "Say hello and goodbye"
    assert user.main.read("hello.txt") == user.main.read("bye.txt") == HELLO
    await until(lambda: not panel.discard.isVisible())
    assert (user.task(task_id).column, user.branches()) == (Column.DONE, ["trunk"])


async def test_the_diff_follows_a_running_agent_and_moving_it_asks(driver, user):
    await user.open()
    task_id = user.card("FAKE_WRITE FAKE_SLOW")
    panel = await user.review(task_id)
    await user.sees(HELLO.strip())
    await user.is_told("still at work")
    assert not panel.merge.isEnabled()
    await user.choose("Move to", "Triage")
    await user.press(await user.dialog("Stop the agent?"), "Cancel")
    await until(user.window.isActiveWindow)
    assert user.tasks.book[task_id].live.is_running
    await user.choose("Move to", "Triage")
    await user.press(await user.dialog("Stop the agent?"), "Stop and move")
    await until(panel.merge.isEnabled)
    assert user.task(task_id).column is Column.TRIAGE


async def test_a_conflict_goes_to_the_agent(driver, user):
    await user.open()
    # The prompt lists the file, so its name is what makes the scripted model act.
    name = bash("for f in FAKE_*; do echo both > $f; done")
    task_id = await user.worked({name: "the agent's\n"})
    user.main.commit(name, "mine\n")
    panel = await user.review(task_id)
    await user.merge()
    await user.is_told("Merge conflict")
    assert name in panel.notice.text() and user.main.read(name) == "mine\n"
    await user.press(panel, "Have the agent resolve it")
    await user.sees("both")
    await user.finished(task_id)
    await user.merge()
    await user.is_empty("Merged into trunk")
    assert user.main.read(name) == "both\n"


async def test_a_dirty_checkout_and_a_stale_review_lose_nothing(driver, user):
    await user.open()
    task_id, other = await user.worked({"poem.txt": "violets\n"}), await user.worked({})
    user.main.write("poem.txt", "my draft\n")
    panel = await user.review(task_id)
    await user.press(panel, "Merge")
    dialog = await user.dialog("Merge")
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), ", typed once")
    await user.press(dialog, "Merge")
    await user.is_told("poem.txt. Commit, stash or move it")
    assert user.main.read("poem.txt") == "my draft\n"
    await user.review(other)
    assert not panel.notice.isVisible()
    await user.review(task_id)
    await user.is_told("Not merged")

    user.main.git("restore", "poem.txt")
    await user.press(panel, "Merge")
    dialog = await user.dialog("Merge")
    user.worktree(task_id).write("unread.txt", "slipped in\n")
    await user.press(dialog, "Merge")
    await user.is_told("Review them again")
    await user.sees("slipped in")
    await user.merge()
    await user.is_empty("Merged into trunk")
    assert user.main.git("log", "-1", "--format=%s") == "Say hello, typed once"


async def test_discarding_and_deleting_list_what_is_lost(driver, user):
    await user.open()
    for choose, action in (
        (lambda: user.press(user.panel, "Discard"), "Discard"),
        (lambda: user.choose("Delete…"), "Delete"),
    ):
        task_id = await user.worked({})
        tree = user.worktree(task_id)
        tree.commit("a.txt", "a", "Add a")
        tree.write("b.txt", "b")
        await user.review(task_id)
        await choose()
        dialog = await user.dialog(action)
        commit = tree.git("log", "-1", "--format=%h", "--abbrev=10")
        assert listing(dialog) == [f"Commit {commit} Add a", "Uncommitted b.txt"]
        await user.press(dialog, "Cancel")
        await until(user.window.isActiveWindow)
        assert tree.read("b.txt") == "b"
        await choose()
        await user.press(await user.dialog(action), action)
        await until(lambda: user.branches() == ["trunk"] and not user.tasks.review.jobs)
        assert not tree.path.exists()
    assert [card.task.column for card in user.tasks.book.cards.values()] == [Column.BACKLOG]


@pytest.fixture
def github(user, sandbox, opened):  # noqa: F811
    remote = sandbox.home / "remote.git"
    user.main.git("clone", "--bare", ".", remote)
    user.main.git("remote", "add", "origin", f"http://{SITE}/ana/shop.git")
    user.main.git("remote", "set-url", "--push", "origin", remote)
    return {"GH_CONFIG_DIR": str(sandbox.home / ".config/gh"), "GH_HOST": SITE, "GH_TOKEN": "dummy"}


async def test_a_pull_request_once_gh_is_there(driver, user, github, opened):  # noqa: F811
    gh = user.rig.box.home / "gh"
    await user.open(OKAMI_GH_COMMAND=str(gh), **github)
    task_id = await user.worked({"a.txt": "a"})
    panel = await user.review(task_id)
    await user.press(panel, "Pull request")
    dialog = await user.dialog("Open a pull request")
    QTest.keyClicks(dialog.findChild(QPlainTextEdit), "Because")
    await user.press(dialog, "Push")
    await user.is_told("is not a program. Correct or remove")
    gh.symlink_to(driver.runtime.host.which("gh"))
    await user.press(panel, "Pull request")
    await user.press(await user.dialog("Open a pull request"), "Push")
    await until(panel.link.isVisible)
    assert [(each["title"], each["body"]) for each in opened] == [("Say hello", "Because")]
    assert (user.task(task_id).pull_request, panel.link.accessibleName()) == (URL, "#1")
    assert panel.done.isVisible() and panel.minimumSizeHint().width() <= 520


async def test_without_a_diff_to_merge_a_task_is_marked_done(driver, user):
    await user.open()
    user.main.write("mine.txt", "my own work\n")
    in_place = user.card(start=False, isolates=False, is_briefed=True)
    outside = user.card(start=False, is_briefed=True, project=str(user.rig.box.home))
    for task_id, shows in (
        (in_place, lambda: user.is_told("whoever changed it")),
        (outside, lambda: user.is_empty("Not in a git repository")),
        (await user.worked({}), lambda: user.is_empty("Nothing to merge")),
    ):
        panel = await user.review(task_id)
        await shows()
        assert not panel.merge.isVisible()
        await user.press(panel, "Mark as done")
        assert user.task(task_id).column is Column.DONE
    assert user.main.read("mine.txt") == "my own work\n"


async def test_three_attempts_are_compared_and_one_is_kept(driver, user):
    await user.open()
    first = user.card("FAKE_WRITE", start=False, choices=Choices(Mode.SKIP, "claude-haiku-4-5"))
    waiting = user.card(start=False, waits_for=(first,))
    panel = await user.review(first)
    await user.choose("Give to several agents…")
    dialog = await user.dialog("Give to several")
    click(dialog.more)
    for bar, model in zip(dialog.rivals, ("claude-sonnet-4-6", "claude-opus-4-5"), strict=True):
        bar.show_choices("claude", Choices(model=model))
    await user.press(dialog, "Start 3 attempts")
    await until(lambda: len(user.tasks.review.rivals(first)) == 3)
    ids = [task.id for task in user.tasks.review.rivals(first)]
    trees = [await user.finished(each) for each in ids]
    assert len({body["model"] for body in user.rig.bodies()}) == 3
    trees[1].write("better.txt", "1\n2\n")

    await user.press(panel, "Compare")
    attempts = (await user.dialog("Compare")).attempts
    totals = ["1 file  +1", "2 files  +3", "1 file  +1"]
    await until(lambda: [each.diff.view.summary.text() for each in attempts] == totals)
    await until(lambda: all(each.cost.text().startswith("$") for each in attempts))
    assert all(each.time.text().endswith(" s") for each in attempts)
    click(attempts[1].keep)
    dialog = await user.dialog("Keep the work of Claude Code · claude-sonnet-4-6")
    assert listing(dialog) == [
        "Claude Code · claude-haiku-4-5",
        "  Uncommitted hello.txt",
        "Claude Code · claude-opus-4-5",
        "  Uncommitted hello.txt",
    ]
    await user.press(dialog, "Discard the rest")
    await until(lambda: user.window.view.place() == TaskPlace(ids[1], "changes"))
    assert [tree.path.exists() for tree in trees] == [False, True, False]
    assert [user.task(each).is_archived for each in ids] == [True, False, True]
    assert (user.task(waiting).waits_for, panel.compare.isVisible()) == ((ids[1],), False)


async def test_the_menu(driver, user):
    await user.open()
    task_id = await user.worked({})
    await user.review(task_id)
    board = user.tasks.boards.add("R&D")
    await user.choose("Priority", "Urgent")
    await user.choose("Move to board", "R&&D")
    await user.choose("Copy folder path")
    assert QApplication.clipboard().text() == str(user.worktree(task_id).path)
    await user.choose("Archive")
    assert user.task(task_id).is_archived
    await user.press(user.window.toasts.shown[-1], "Undo")
    await user.choose("Rename…")
    dialog = await user.dialog("Rename")
    QTest.keyClicks(dialog.focusWidget(), "Wave\r")
    task = await until(lambda: user.task(task_id).title == "Wave" and user.task(task_id))
    assert (task.priority, task.board, task.is_archived) == (Priority.URGENT, board, False)


async def test_settings_name_mistakes_and_then_apply(driver, user):
    await user.open()
    home = user.rig.box.home
    (home / "shop").symlink_to(user.main.path)
    user.main.write("src/a.txt", "")
    user.window.open_settings("tasks")
    dialog = await user.dialog("Settings")

    async def is_refused(cause):
        click(dialog.save)
        await until(lambda: cause in dialog.problem.text())

    dialog.tasks.editor.setText(f"ln -s {{folder}} '{home}/opened")
    click(dialog.tasks.agents.add_button)
    agent = dialog.tasks.agents.rows[0]
    agent.name.setText("Claude")
    await is_refused("needs a name and a command")
    agent.command.setText("cursor-agent acp")
    await is_refused("an agent called Claude already")
    agent.name.setText("cursor")
    await is_refused("left open")
    dialog.tasks.editor.insert("'")
    await user.press(dialog, "Projects")
    click(dialog.projects.projects.add_button)
    project = dialog.projects.projects.rows[0]
    project.copy.box.set_text(" .env\n\n*.local\n")
    project.setup.box.set_text("touch ready.txt")
    project.folder.setText("~/shop/src")
    await is_refused("Name its top folder")
    project.folder.setText("~/shop")
    click(dialog.save)
    await until(lambda: "cursor" in user.tasks.runners.ids and user.window.isActiveWindow())
    saved = load_settings(user.rig.box.folder.settings)
    assert saved.tasks == Work(editor=f"ln -s {{folder}} '{home}/opened'")
    assert saved.projects == {"~/shop": Project((".env", "*.local"), "touch ready.txt")}

    await user.press(await user.review(await user.worked({})), "Open in editor")
    await until((home / "opened" / "ready.txt").exists)


async def test_the_demo_opens_nothing(driver, user):
    await user.open(TERMINAL="true")
    driver.runtime.is_demo = True
    await user.press(await user.review(await user.worked({})), "Open in terminal")
    await until(lambda: user.window.toasts.shown)
    assert user.window.toasts.shown[0].text == "The demo opens no other program."
