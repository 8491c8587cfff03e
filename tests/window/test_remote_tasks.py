import asyncio
from pathlib import Path

from okami_desktop.domain.hosts import Link
from okami_desktop.domain.tasks import Column
from okami_desktop.views.office.start_page import StartPage
from okami_desktop.views.task.actions import delete_task
from tests.sandbox import eventually as until
from tests.ssh.server import SshServer
from tests.tasks.owner import configure
from tests.window.driver import LiveClaude, click, press
from tests.worktrees.conftest import Checkout


async def test_a_task_starts_on_a_host_and_is_deleted_while_that_is_down(driver, sandbox, tmp_path):
    with SshServer(tmp_path / "server") as server:
        (server.home / ".gitconfig").write_text("[user]\nname = Ana\nemail = a@example.com\n")
        (project := server.home / "shop").mkdir()
        main = Checkout(project, server.environ)
        main.git("init", "-q")
        main.commit("a.txt", "a\n", "Begin")
        LiveClaude(server.home, project=str(project)).prompt("Earlier")
        sandbox.data.mkdir(exist_ok=True)
        configure(sandbox, '[tasks]\ndefault_agent = "scripted"')
        server.add_to(sandbox)
        await driver.open("office")
        runtime = driver.runtime
        page = await until(lambda: driver.window.findChild(StartPage))
        await until(runtime.history.sessions.projects)
        page.folder.choose_host("box")
        await until(lambda: page.folder.folder and page.box.switches.agent == "scripted")
        assert page.folder.folder == str(project)
        assert page.folder.hosts.isVisible() and not page.folder.browse.isVisible()
        page.box.editor.setPlainText("say Hello")
        click(page.start)
        (card,) = await until(
            lambda: [c for c in runtime.tasks.cards.values() if c.task.column is Column.REVIEW]
        )
        inspector = driver.window.view.inspector
        click(inspector.tabs.buttons["changes"])
        diff = inspector.changes.diff
        await until(lambda: diff.changes is not None)
        await asyncio.to_thread(server.stop)
    await until(lambda: runtime.hosts.states.value[1].link is Link.DOWN)
    await until(lambda: "box" in diff.failure)
    assert not inspector.changes.notice.isVisible()  # An outage is no reason to restore it.
    runtime.background.start(delete_task(driver.window.view, card.id))
    press(await driver.dialog(), "Delete")
    await until(lambda: not runtime.tasks.cards)
    assert card.task.host == "box" and Path(card.task.cwd, "a.txt").exists()
