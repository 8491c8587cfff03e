from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from tests.sandbox import eventually as until
from tests.skills.shelf import put
from tests.ssh.server import SshServer
from tests.window.driver import LiveClaude, click, click_row, column, press


async def opened(driver):
    await driver.open("skills")
    return await until(lambda: driver.window.view)


async def test_skills_are_counted_filtered_and_opened(driver, sandbox):
    shelf = sandbox.home / ".claude/skills"
    put(shelf, "alpha")
    (put(shelf, "tidy") / "notes.md").write_text("More.")
    agent = LiveClaude(sandbox.home)
    agent.call("Skill", {"skill": "tidy"}, "Launching")
    view = await opened(driver)
    await until(lambda: column(view.table, 1) == ["1", "0"])
    assert column(view.table) == ["tidy", "alpha"]
    click_row(view.table, 0)
    files, editor = view.inspector.files, view.inspector.panel.editor
    await until(lambda: files.count() == 2 and "name: tidy" in editor.text())
    files.setCurrentIndex(1)
    files.activated.emit(1)
    await until(lambda: editor.text() == "More.")
    agent.prompt("Again")
    agent.call("Skill", {"skill": "tidy"}, "Launching")
    await until(lambda: column(view.table, 1) == ["2", "0"])
    assert (view.table.current.name, editor.text()) == ("tidy", "More.")
    put(sandbox.home / "blog/.claude/skills", "post")
    LiveClaude(sandbox.home, project=str(sandbox.home / "blog")).prompt("A new project")
    await until(lambda: "post" in column(view.table))
    for focused, finder in ((view.table, view.search), (editor.code, editor.finder)):
        focused.setFocus()
        QTest.keyClick(focused, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
        assert finder.isAncestorOf(driver.window.focusWidget())
    press(view, "Unused")
    assert column(view.table) == ["alpha", "post"]
    view.search.setText("about TIDY")
    assert column(view.table) == []
    press(view, "All")
    assert column(view.table) == ["tidy"]


async def test_a_skill_is_made_and_copied_over_another_after_asking(driver, sandbox):
    old = put(sandbox.home / ".codex/skills", "notes") / "SKILL.md"
    view = await opened(driver)
    await until(view.new.isEnabled)
    click(view.new)
    dialog = await driver.dialog()
    dialog.name.setText("My notes")
    dialog.description.setText("Takes notes.")
    press(dialog, "Create")
    await until(lambda: "lower-case" in dialog.refusal.text())
    dialog.name.setText("notes")
    press(dialog, "Create")
    await until(lambda: "Takes notes." in view.inspector.panel.editor.text())
    press(view, "Copy to…")
    dialog = await driver.dialog()
    press(dialog, "Copy")
    question = await until(
        lambda: [
            d for d in driver.window.findChildren(QDialog) if d.isVisible() and d is not dialog
        ]
    )
    assert "Takes notes." not in old.read_text()
    press(question[0], "Replace")
    await until(lambda: view.inspector.panel.path == str(old))
    assert "Takes notes." in old.read_text()


async def test_the_skills_of_a_host_that_is_down_outlast_a_theme_change(driver, tmp_path):
    with SshServer(tmp_path / "server") as server:
        put(server.home / ".claude/skills", "deploy")
        server.add_to(driver.sandbox, "box")
        view = await opened(driver)
        await until(lambda: view.table.records)
    await until(lambda: "box is down" in view.outage.text())
    driver.window.switch_theme()
    await until(lambda: column(driver.window.view.table) == ["deploy"])
