from pathlib import Path

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.runtime.docs import Library, title_of
from tests.window.driver import click, click_row, column, press, until

SECRET = "ghp_planted0123456789"


@pytest.fixture
def folder(sandbox):
    path = sandbox.data / "docs"
    path.mkdir(parents=True)
    (path / "Alpha.md").write_text("# Alpha\n")
    (path / "Beta.md").write_text("Deploy the café\n")
    return path


async def open_docs(driver):
    await driver.open("docs")
    view = driver.window.view
    await until(lambda: view.page.document)
    return view


def type_in(view, text):
    view.page.editor.go_to_line(1)
    QTest.keyClicks(view.page.editor.code, text)


def test_titles_stay_text_and_inside_the_folder(folder):
    docs = Library(folder)
    for title in ("../../x", "a/b: $(c) 'd'", ".hidden", "100%2F", "v1.2"):
        name = docs.create(title)
        assert title_of(name) == title and (folder / name).is_file()
    assert docs.create("alpha") == "alpha 2.md"
    with pytest.raises(OkamiError, match="already"):
        docs.rename(docs.open("Beta.md"), "ALPHA")


def test_an_imported_file_keeps_its_bytes_and_its_secret(folder, tmp_path):
    data = "\ufeffone\r\nDB_PASSWORD=planted99\r\nType planted99 ••\r\n".encode() + b"caf\xe9"
    (tmp_path / "Notes.txt").write_bytes(data)
    docs = Library(folder)
    document = docs.open(name := docs.import_file(str(tmp_path / "Notes.txt")))
    assert "planted" not in document.text + repr(docs.find()) and docs.find("planted") == []
    docs.save(document, "zero\n" + document.text)
    assert (folder / name).read_bytes() == data.replace(b"one", b"zero\r\none")
    assert docs.export(name, str(tmp_path / "out.md"))
    expected = (folder / name).read_bytes().replace(b"planted99", "••••••".encode())
    assert (tmp_path / "out.md").read_bytes() == expected
    (folder / "Bad.md").write_text("x", "utf-16")
    assert [each.is_readable for each in docs.find()] == [True, False, True, True]


def test_a_secret_moves_between_documents_and_the_earlier_text_is_kept(folder):
    (folder / "Alpha.md").write_text(f"# Alpha\n\n{SECRET}\n")
    docs = Library(folder)
    assert docs.find()[0].snippet == "ghp_••••••"
    alpha = docs.open("Alpha.md")
    cut = alpha.text
    docs.save(alpha, "")
    docs.save(alpha, "x")
    docs.save(docs.open("Beta.md"), cut)
    [earlier] = folder.glob(".earlier/*-Alpha.md")
    assert (folder / "Beta.md").read_text() == earlier.read_text() == f"# Alpha\n\n{SECRET}\n"


def test_text_that_the_disk_refuses_is_held(folder):
    docs = Library(folder)
    document = docs.open("Alpha.md")
    (folder / "Alpha.md").unlink()
    (folder / "Alpha.md").mkdir()
    with pytest.raises(OkamiError, match="Cannot save"):
        docs.save(document, "mine")
    (folder / "Alpha.md").rmdir()
    docs.save(held := docs.open("Alpha.md"), held.text)
    assert (folder / "Alpha.md").read_text() == "mine"


async def test_typing_is_saved_on_switching_a_theme_change_and_quitting(driver, folder):
    view = await open_docs(driver)
    type_in(view, "1")
    click_row(view.list, 1)
    await until(lambda: view.page.document.name == "Beta.md")
    assert (folder / "Alpha.md").read_text() == "1# Alpha\n"
    type_in(view, "2")
    driver.window.switch_theme()
    view = driver.window.view
    await until(lambda: view.page.editor.text() == "2Deploy the café\n")
    QTest.keyClicks(driver.window.focusWidget(), "3")
    await driver.close()
    await until(lambda: (folder / "Beta.md").read_text() == "23Deploy the café\n")


async def test_a_change_made_outside_search_and_undo(driver, folder):
    view = await open_docs(driver)
    (folder / "Alpha.md").write_text("# Alpha 2\n")
    QApplication.sendEvent(driver.window, QEvent(QEvent.Type.WindowActivate))
    await until(lambda: view.page.editor.text() == "# Alpha 2\n")
    type_in(view, "mine ")
    (folder / "Alpha.md").write_text("theirs")
    await until(lambda: len(view.list.records) == 3)
    assert (folder / "Alpha.md").read_text() == "theirs"
    assert (folder / "Alpha (my copy).md").read_text() == "mine # Alpha 2\n"
    assert view.list.current.name == "Alpha (my copy).md"

    view.search.setText("CAFE deploy")
    await until(lambda: len(view.list.records) == 1)
    assert column(view.list)[0].startswith("Beta")
    click_row(view.list, 0)
    await until(lambda: view.page.document.name == "Beta.md")
    view.delete(view.page.document)
    await until(lambda: not view.list.records)
    press(driver.window.toasts.shown[-1], "Undo")
    await until(lambda: view.page.editor.text() == "Deploy the café\n")


async def test_a_document_reaches_the_prompt_boxes(driver, folder):
    view = await open_docs(driver)
    tasks = driver.runtime.tasks
    await until(lambda: tasks.is_open.value)
    office = driver.visit("office")
    box = office.start_page.box
    QTest.keyClicks(box.editor, "Follow it")
    driver.visit("docs")
    type_in(view, "New ")
    press(view, "Start a task with this")
    await until(lambda: box.isVisible() and box.prompt.attachments)
    assert box.prompt.text == "Follow it"
    assert Path(box.prompt.attachments[0].path).read_text() == "New # Alpha\n"

    click(box.attach)
    menu = await until(lambda: box.attach.findChild(QMenu))
    menu.actions()[-1].trigger()
    menu.close()
    await until(lambda: [each.name for each in box.prompt.attachments] == ["Alpha.md", "Beta.md"])

    tasks.book.add(Task(agent="claude", project=str(folder), id="t1", brief=Prompt("Go")))
    driver.visit("docs")
    view.attach("t1")
    await until(lambda: driver.window.view is office)
    assert [each.name for each in tasks.draft("t1").attachments] == ["Alpha.md"]
