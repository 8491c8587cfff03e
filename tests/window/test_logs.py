from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from okami_desktop.domain.logs import Level
from okami_desktop.runtime.logs import service
from tests.logs.test_stream import append, line
from tests.sandbox import eventually as until
from tests.window.driver import click, click_row, column, press

KEY = "window7-orchard-kite"


def last(view):
    return view.list.records[-1].text if view.list.records else ""


async def test_filter_unfold_copy_and_export(driver, tmp_path):
    home = driver.sandbox.home
    append(home / ".gemini/.env", f"ACME_API_KEY={KEY}\n")
    await driver.open("logs")
    view = driver.window.view
    await until(lambda: view.page and view.page.is_read)
    assert not view.list.records
    failures = "".join(line(n, f"<b>{KEY}</b> refused\n  at {n}", "ERROR") for n in (2, 3))
    append(home / ".claude/debug/a.txt", line(1) + failures)
    await until(lambda: len(view.list.records) == 2)
    assert "<b>••••••</b> refused" in column(view.list)[1] and "×2" in column(view.list)[1]
    errors = view.filters.levels.buttons[Level.ERROR]
    assert errors.text() == "Errors  2"
    click(errors)
    await until(lambda: len(view.list.records) == 1)
    click_row(view.list, 0)
    assert view.detail.text.toPlainText() == "<b>••••••</b> refused\n  at 3"
    assert "2 times, first" in view.detail.heading.text()
    press(view.detail, "Copy")
    copied = QGuiApplication.clipboard().text()
    assert copied == "2027-01-15T08:00:03.000Z ERROR [local/claude] <b>••••••</b> refused\n  at 3\n"
    press(view, "Export")
    exported = await driver.save_as(tmp_path / "out.txt")
    assert exported.count("refused") == 2 and KEY not in exported and "line 1" not in exported


async def test_the_arrow_keys_start_at_the_newest_line_and_keep_it_in_sight(driver):
    append(driver.sandbox.home / ".claude/debug/a.txt", "".join(map(line, range(100))))
    await driver.open("logs")
    view = driver.window.view
    bar = view.list.verticalScrollBar()
    await until(lambda: last(view) == "line 99" and driver.window.isActiveWindow())
    for start in (view.filters.search, view.list):
        start.setFocus()
        QTest.keyClick(start, Qt.Key.Key_Up)
        assert view.detail.text.toPlainText() == "line 99" and view.detail.isVisible()
        await until(lambda: view.list.geometry().height() < view.height() - view.detail.height())
        assert bar.value() == bar.maximum()
        QTest.keyClick(view.list, Qt.Key.Key_Escape)
        assert not view.detail.isVisible()


async def test_follows_holds_still_searches_and_rests(driver, monkeypatch):
    monkeypatch.setattr(service, "REST_S", 0.005)
    log = append(driver.sandbox.home / ".claude/debug/a.txt", "".join(map(line, range(9000))))
    await driver.open("logs")
    view = driver.window.view
    bar = view.list.verticalScrollBar()
    await until(lambda: last(view) == "line 8999")
    append(log, line(9000))
    await until(lambda: last(view) == "line 9000")
    assert bar.value() == bar.maximum() > 0

    bar.setValue(500)
    append(log, line(9001))
    await until(lambda: "new lines" in view.state.text())
    assert (bar.value(), last(view)) == (500, "line 9000")
    top = view.list.records[0]
    bar.setValue(0)
    await until(lambda: view.list.records[0] != top)
    assert view.list.records[view.list.rowAt(0)] == top
    click(view.resume)
    await until(lambda: last(view) == "line 9001" and bar.value() == bar.maximum())

    QTest.keyClicks(view.filters.search, "line 1234")
    await until(lambda: not view.list.records)
    QTest.keyClick(view.filters.search, Qt.Key.Key_Return)
    await until(lambda: last(view) == "line 1234")

    driver.visit("overview")
    await until(lambda: not view.logs._changes)
