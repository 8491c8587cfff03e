"""The embedded terminal, on real tmux."""

import asyncio
from contextlib import closing

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from okami_desktop.runtime.terminals import delivery
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.ui import theme
from okami_desktop.ui.terminal.sheet import Place
from okami_desktop.views.base import Context, ItemPlace
from okami_desktop.views.terminal.dialog import new_terminal
from okami_desktop.views.terminal.inspector import TerminalInspector
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig, say
from tests.terminals.rig import ECHO_BYTES, SHELL, Tmux
from tests.window.driver import click, press, until

K, M, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
CONTROL, SHIFT, ALT = M.ControlModifier, M.ShiftModifier, M.AltModifier


@pytest.fixture(autouse=True)
def tmux(sandbox):
    server = Tmux(sandbox)
    yield server
    server.crash()


async def inspect(driver, name):
    terminals, window = driver.runtime.service(Terminals), driver.window
    await terminals.open()
    window.open_view("office", ItemPlace(name))
    await until(lambda: any(page.isVisible() for page in window.findChildren(TerminalInspector)))
    page = window.view.terminal
    page.setFocus()
    view = page.terminal
    await until(lambda: (view.sheet.screen.columns, len(view.lines())) == view.grid)
    return page, view


async def start(driver, command, environ=None, cwd="~"):
    await driver.open("office", environ=environ)
    await driver.runtime.service(Terminals).start("job", command, cwd)
    return await inspect(driver, "job")


async def sees(view, text):
    try:
        await until(lambda: text in "".join(view.lines()), 30)
    except TimeoutError:
        pytest.fail(f"{text!r} is not in:\n" + "\n".join(view.lines()))


def enter(view, line):
    QTest.keyClicks(view, line)
    QTest.keyClick(view, K.Key_Return)


def point(view, row, column):
    return (view.cell_area(Place(view.top + row, column)).topLeft() + QPointF(1, 5)).toPoint()


def wheel(view, notches):
    at, delta = QPointF(point(view, 0, 0)), QPoint(0, 120 * notches)
    still = Qt.MouseButton.NoButton, M.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(view.viewport(), QWheelEvent(at, at, QPoint(), delta, *still))


async def test_keys_input_methods_paste_mouse_and_queries_reach_the_program(driver):
    modes = r"\033[?1049h\033[?1h\033[?2004h\033[?1002h\033[?1006h\033[6n"
    _page, view = await start(driver, ECHO_BYTES.format(modes))
    await sees(view, "ready" + b"\x1b[1;1R".hex())
    expected = b"\x1b[1;1R"
    for key, modifiers, sent in [
        (K.Key_Up, M.NoModifier, b"\x1bOA"),
        (K.Key_Left, CONTROL | SHIFT, b"\x1b[1;6D"),
        (K.Key_F5, M.NoModifier, b"\x1b[15~"),
        (K.Key_Delete, ALT, b"\x1b[3;3~"),
        (K.Key_Tab, M.NoModifier, b"\t"),
        (K.Key_Backtab, SHIFT, b"\x1b[Z"),
        (K.Key_Escape, M.NoModifier, b"\x1b"),
        (K.Key_Return, SHIFT, b"\x1b\r"),
        (K.Key_Backspace, M.NoModifier, b"\x7f"),
        (K.Key_B, ALT, b"\x1bb"),
        (K.Key_Space, CONTROL, b"\0"),
        (K.Key_K, CONTROL, b"\x0b"),  # Elsewhere, it opens the palette.
        (K.Key_Semicolon, M.NoModifier, b";"),
    ]:
        QTest.keyClick(view, key, modifiers)
        expected += sent
    QApplication.sendEvent(view, QInputMethodEvent("にほ", []))
    (commit := QInputMethodEvent()).setCommitString("日本")
    QApplication.sendEvent(view, commit)
    QGuiApplication.clipboard().setText("a\r\nb\x1b")
    QTest.keyClick(view, K.Key_V, CONTROL | SHIFT)
    click(view.viewport(), point(view, 4, 9))
    wheel(view, 1)
    expected += "日本\x1b[200~a\rb\x1b[201~\x1b[<0;10;5M\x1b[<0;10;5m\x1b[<64;1;1M".encode()
    await sees(view, "ready" + expected.hex())
    QTest.keyClick(view, K.Key_Backslash, CONTROL)
    assert not view.hasFocus()


async def test_it_draws_colours_and_unbroken_boxes_again_after_a_restart(driver):
    art = r"\033[?1049h\033[48;2;1;2;250m \033[41m \033[m日│\n    │\n────┼─\033[5;3H"
    await start(driver, f"printf '{art}'; cat")
    await driver.close()
    await driver.open("office")
    _page, view = await inspect(driver, "job")
    assert (view.lines()[0], view.sheet.cursor) == ("  日│", Place(4, 2))
    image = view.viewport().grab().toImage()
    colours = [image.pixelColor(point(view, 0, column)).name() for column in (0, 1)]
    assert colours == ["#0102fa", theme.hex_color("danger")]
    first, cross = (view.cell_area(Place(*at)).toRect() for at in ((0, 0), (2, 4)))
    x, y = cross.x() + (cross.width() - 1) // 2, cross.y() + (cross.height() - 1) // 2
    down = {image.pixelColor(x, each).name() for each in range(first.y(), cross.bottom() + 1)}
    across = {image.pixelColor(each, y).name() for each in range(first.x(), cross.right() + 2)}
    assert down == across == {theme.hex_color("text")}


async def test_resizing_scrollback_and_copying(driver):
    page, view = await start(driver, SHELL)
    before = view.grid
    driver.window.resize(1024, 640)
    await until(lambda: view.grid != before and view.sheet.screen.columns == view.grid[0])
    size = "{1} {0}".format(*view.grid)  # tmux takes a moment to tell the program.
    enter(view, f"until stty size | grep -q '{size}'; do sleep .02; done; seq 2000; seq -s/ 60")
    await sees(view, "/60$")
    wrapped = next(n for n, line in enumerate(view.lines()) if line.startswith("1/2/"))
    QTest.mouseDClick(view.viewport(), LEFT, pos=point(view, wrapped + 1, 2))
    QTest.mouseRelease(view.viewport(), LEFT, pos=point(view, wrapped + 1, 2))
    QTest.keyClick(view, K.Key_C, CONTROL | SHIFT)
    assert QGuiApplication.clipboard().text() == "/".join(map(str, range(1, 61)))

    top = int(view.lines()[0])
    wheel(view, 2)
    await until(lambda: view.lines()[0] == str(top - 6))
    view.verticalScrollBar().setValue(0)
    await until(lambda: view.lines()[0].startswith("$ until"))
    first = view.lines().index("1")
    await driver.runtime.service(Terminals).send("job", "seq 70", enter=True)
    await until(lambda: "\n70\n" in view.live.screen.text)
    QTest.mousePress(view.viewport(), LEFT, pos=point(view, first, 0))
    QTest.mouseMove(view.viewport(), point(view, first + 2, 20))
    QTest.mouseRelease(view.viewport(), LEFT, pos=point(view, first + 2, 20))
    assert (view.selected_text(), page.to_end.isVisible()) == ("1\n2\n3", True)
    QTest.keyClicks(view, "x")
    await sees(view, "70$ x")


async def test_starting_holding_ending_and_removing(driver, tmux, monkeypatch):
    monkeypatch.setattr(delivery, "TYPING_PAUSE_S", 0.01)
    await driver.open("office")
    context = Context(driver.runtime, driver.window)
    asked = asyncio.ensure_future(new_terminal(driver.window, context, "lead", "/no/such"))
    dialog = await driver.dialog()
    enter(dialog.command, "sh -c 'printf \"> \"; read a; read b; echo $a, $b failed; exit 4'")
    await until(lambda: "does not exist" in dialog.problem.text())
    dialog.folder.field.clear()
    press(dialog, "Start")
    page, view = await inspect(driver, await asked)
    assert page.title.text() == "sh" and "lead" in page.facts.text()
    press(page, "Copy attach command")
    assert QGuiApplication.clipboard().text().endswith(f"-S {tmux.socket} attach -t '=sh'")

    QTest.keyClicks(view, "mine")
    await until(page.ignore_draft.isVisible)
    message = asyncio.ensure_future(driver.runtime.service(Terminals).deliver("sh", "theirs"))
    await until(lambda: "1 message waits" in page.status.text())
    QTest.keyClick(view, K.Key_Return)
    await message
    await until(lambda: "Exited with 4" in page.facts.text())
    assert page.status.text() == "Possible error: mine, theirs failed"

    press(page, "Run again")
    await until(lambda: "Running" in page.facts.text() and view.lines()[:2] == [">", ""])
    await driver.runtime.service(Terminals).start("below", "cat", "~", parent=page.name)
    press(page, "Kill")
    press(await driver.dialog(), "Kill (Y)")
    await until(lambda: not page.name and not tmux.sessions())


@pytest.mark.parametrize("kind", ["claude", "codex"])
async def test_a_real_agent_cli_is_usable(driver, tmp_path, kind):
    with closing(Rig(tmp_path / kind, CLIS[kind])) as rig:
        own = {key: driver.sandbox.environ[key] for key in ("OKAMI_TMUX_COMMAND", "TMUX_TMPDIR")}
        _page, view = await start(driver, kind, rig.environ | own, str(rig.project))
        terminals = driver.runtime.service(Terminals)
        try:
            await terminals.deliver("job", f"two\nlines {say('Delivered once')}")
            await sees(view, "Delivered once")
            QTest.keyClicks(view, "typed ")
            await until(lambda: terminals.has_draft("job"))
            QGuiApplication.clipboard().setText(say("Heard you"))
            view.paste()
            await sees(view, "typed " + say("Heard you"))
            QTest.keyClick(view, K.Key_Return)
            await sees(view, "Heard you")
            await until(lambda: not terminals.has_draft("job"))
            assert "".join(view.lines()).count("Delivered once") == 1
            session_id = await until(lambda: terminals.agents.value["job"].session_id)
            assert [session.id for session in rig.sessions()] == [session_id]
        finally:
            Tmux(driver.sandbox).crash()  # With Codex's daemon.
