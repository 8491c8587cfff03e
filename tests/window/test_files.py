"""Profiles and Config, and the editor in them."""

import json

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.domain.secrets import learn
from okami_desktop.ui.diff.view import DiffView
from okami_desktop.views.base import ItemPlace
from tests.files.samples import SAMPLES, leaks, put
from tests.ssh.server import SshServer
from tests.window.driver import LiveClaude, click, click_row, column, press, until

CONTROL = Qt.KeyboardModifier.ControlModifier


async def opened(driver, view_id, path, host="local"):
    if not driver.window:
        await driver.open(view_id)
    driver.window.open_view(view_id, ItemPlace(str(path), host))
    panel = driver.window.view.panel
    await until(lambda: panel.document and panel.document.path == str(path))
    return panel


def type_at_end(panel, text):
    panel.editor.code.moveCursor(QTextCursor.MoveOperation.End)
    QTest.keyClicks(panel.editor.code, text)


def click_value(rows, text):
    click(rows.viewport(), QPoint(500, rows.rowViewportPosition(column(rows).index(text)) + 8))


async def save(driver, panel, button="Save"):
    """The lines of the diff that was shown."""
    await until(lambda: driver.window.isActiveWindow() and not panel.is_busy)
    QTest.keyClick(driver.window, Qt.Key.Key_S, CONTROL)
    dialog = await driver.dialog()
    (section,) = await until(lambda: dialog.findChild(DiffView).files.records)
    press(dialog, button) if button else dialog.reject()
    await until(lambda: not panel.is_busy)
    return [line.sign + line.text for hunk in section.file.hunks for line in hunk.lines]


async def test_a_file_is_edited_previewed_searched_and_saved(driver):
    data = "\ufeff# One\r\n\u00a0\u2028\u2029<b>x</b> ![i](/a.png)\n## Two\r\n".encode() + b"\xff"
    path = put(driver.sandbox.home / ".claude/CLAUDE.md", data)
    panel = await opened(driver, "profiles", path)
    editor = panel.editor
    assert not panel.is_unsaved and "This computer" in panel.facts.text()
    await until(lambda: editor.code.document().firstBlock().layout().formats())
    type_at_end(panel, " two")
    assert "Unsaved" in panel.title.text()
    editor.find_text()
    QTest.keyClicks(editor.finder.field, "TWO")
    assert (editor.finder.count.text(), editor.code.textCursor().selectedText()) == (
        "2 matches",
        "Two",
    )
    press(editor, "Preview")
    await until(lambda: [each.title for each in editor.preview.outline.records] == ["One", "Two"])
    assert "<b>x</b>" in editor.preview.page.toPlainText()
    assert "<img" not in editor.preview.page.toHtml()
    assert (await save(driver, panel))[-1].endswith(" two")
    assert path.read_bytes() == data + b" two" and not panel.is_unsaved

    put(path, large := "".join(f"Line {number}\n" for number in range(9000)))
    await until(lambda: editor.text() == large and not editor.code.isReadOnly())
    assert not panel.is_unsaved


async def test_unsaved_text_survives_everything_and_its_draft_holds_no_secret(driver):
    home = driver.sandbox.home
    path = put(home / ".hermes/.env", "API_KEY=hush1\n")
    panel = await opened(driver, "config", path)
    press(panel.editor, "Text")
    type_at_end(panel, "PORT=80 # TOKEN=hush2")
    text = panel.editor.text()
    await opened(driver, "config", home / ".codex/config.toml")
    driver.visit("overview")
    assert (await opened(driver, "config", path)).editor.text() == text
    driver.window.switch_theme()
    await until(lambda: driver.window.view.panel.editor.text() == text)
    await driver.close()
    (draft,) = await until(lambda: [*(driver.sandbox.data / "drafts").glob("[!.]*")])
    assert "PORT=80" in draft.read_text() and not leaks(draft.read_text())

    panel = await opened(driver, "config", path)
    panel.save()  # The secret that was typed is not stored, so it is asked for again.
    await until(lambda: "Line 2" in panel.problem.text())
    code = panel.editor.code
    code.moveCursor(QTextCursor.MoveOperation.End)
    QTest.keyClick(code, Qt.Key.Key_Backspace)
    assert len(TOKEN.findall(code.text())) == 1 and code.text().endswith("TOKEN=")
    type_at_end(panel, "hush3")
    assert not leaks("".join(await save(driver, panel)))
    assert path.read_text() == "API_KEY=hush1\nPORT=80 # TOKEN=hush3"
    await until(lambda: not draft.exists())


async def test_a_field_that_is_being_typed_survives_quitting(driver):
    path = put(driver.sandbox.home / ".claude/settings.json", '{"😀": 1, "model": "a"}')
    await opened(driver, "config", path)
    rows = driver.window.view.form.rows
    await until(lambda: rows.records)
    click_value(rows, "model  a")
    QTest.keyClicks(rows.input, "half")
    await driver.close()
    await until(lambda: [*(driver.sandbox.data / "drafts").glob("[!.]*")])
    panel = await opened(driver, "config", path)
    assert panel.editor.text() == '{"😀": 1, "model": "half"}'


async def test_a_change_meanwhile_is_shown_and_the_users_text_is_kept(driver):
    path = put(driver.sandbox.home / ".claude/CLAUDE.md", "old")
    panel = await opened(driver, "profiles", path)
    type_at_end(panel, " mine")
    put(path.with_name("new"), "theirs").replace(path)  # In one step, or it may be seen empty.
    await until(panel.conflict.isVisible)
    assert await save(driver, panel, None) == ["-theirs", "+old mine"]
    press(panel.conflict, "Reload")
    assert panel.editor.text() == path.read_text() == "theirs" and not panel.conflict.isVisible()
    press(driver.window.toasts.shown[-1], "Undo")
    await until(lambda: panel.editor.text() == "old mine" and panel.conflict.isVisible())
    await save(driver, panel, "Replace it with my text")
    assert path.read_text() == "old mine" and not panel.conflict.isVisible()


async def test_fields_change_the_text_and_invalid_text_is_refused(driver):
    sample = SAMPLES[".hermes/config.yaml"]
    path = put(driver.sandbox.home / ".hermes/config.yaml", sample)
    panel = await opened(driver, "config", path)
    form = driver.window.view.form
    rows = form.rows
    await until(lambda: rows.records)
    assert not leaks("".join(column(rows)))
    click_value(rows, "streaming  On")
    await until(lambda: "streaming  Off" in column(rows))
    click_row(rows, column(rows).index("last  1.5"))
    QTest.keyClick(rows, Qt.Key.Key_Delete)
    await until(lambda: "last  1.5" not in column(rows))
    press(form, "Add")
    dialog = await driver.dialog()
    QTest.keyClicks(dialog.focusWidget(), "note")
    press(dialog, "Add")
    await until(lambda: "note  Empty" in column(rows))
    QTest.keyClicks(form.filter, "turns")
    assert column(rows) == ["base  1 key", "turns  60"]
    click_value(rows, "turns  60")
    QTest.keyClicks(rows.input, "90")
    await save(driver, panel)
    expected = sample.replace("yes", "false").replace("60", "90").replace("last: 1.5", 'note: ""')
    assert path.read_text() == expected

    panel.editor.replace_text(panel.editor.text().replace("empty:", "empty: a: b"))
    panel.save()
    await until(lambda: "Line 8" in panel.problem.text())
    assert panel.editor.mode == "text" and panel.editor.code.textCursor().blockNumber() == 7
    assert path.read_text() == expected

    panel.discard()
    press(panel.editor, "Fields")
    await until(lambda: "turns  90" in column(rows))
    click_value(rows, "turns  90")
    QTest.keyClicks(rows.input, "7")  # Still in the input when the file is left.
    await opened(driver, "config", path.with_name(".env"))
    await until(lambda: panel.drafts.has("local", str(path)))
    assert "turns: 7\n" in (await opened(driver, "config", path)).editor.text()


async def test_fields_fold_and_filter_and_an_unchanged_file_is_not_parsed_again(driver):
    data = {"many": [[0]] * 41, "a": {"b": {"hit": [1]}, "c": 2}, "d": "hit"}
    path = put(driver.sandbox.home / ".claude/settings.json", json.dumps(data))
    panel = await opened(driver, "config", path)
    form, document = driver.window.view.form, panel.document
    await until(lambda: form.rows.records)
    assert [each.name for each in form.rows.records] == ["many", "a", "b", "hit", "1", "c", "d"]
    form.filter.setText("HIT")
    assert [each.name for each in form.rows.records] == ["a", "b", "hit", "1", "d"]
    assert panel.files.open("local", str(path), document.masks, document) is document
    learn(["orchard-77-plum"])
    assert panel.files.open("local", str(path), document.masks, document) is not document


async def test_a_projects_missing_file_is_created(driver):
    project = driver.sandbox.home / "shop"
    project.mkdir()
    LiveClaude(driver.sandbox.home, project=str(project)).prompt("Hello")
    await driver.open("profiles")
    view = driver.window.view
    QTest.keyClicks(view.filter, "shop")
    await until(lambda: len(view.rows.records) == 2)
    click_row(view.rows, 1)
    await until(lambda: len(view.rows.records) > 2)
    click_row(view.rows, 2)
    await until(lambda: view.panel.document)
    type_at_end(view.panel, "Be brief.")
    await save(driver, view.panel)
    assert (project / "CLAUDE.md").read_text() == "Be brief."
    await until(lambda: "Create" not in column(view.rows)[2])


async def test_a_remote_file_follows_its_host_and_outlives_it(driver, tmp_path):
    with SshServer(tmp_path / "server") as server:
        server.add_to(driver.sandbox)
        path = put(server.home / ".hermes/memories/MEMORY.md", "one")
        panel = await opened(driver, "profiles", path, "box")
        put(path, "three")
        await until(lambda: "5 of 2,200 characters" in panel.facts.text())
        type_at_end(panel, " mine")
        server.stop()
        await until(driver.window.view.picker.outage.isVisible)
        await save(driver, panel)
        await until(lambda: not panel._reader.is_busy)
        assert panel.problem.isVisible() and panel.problem.text().startswith("Not saved")
        assert (panel.editor.text(), path.read_text()) == ("three mine", "three")
