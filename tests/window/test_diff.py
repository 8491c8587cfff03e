import functools
import inspect

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from okami_desktop.domain.changes import Changes, Comment, DiffLine, FileChange, Hunk
from okami_desktop.runtime.background import Background
from okami_desktop.ui import theme
from okami_desktop.ui.diff import drawing
from okami_desktop.ui.diff.ink import ink
from okami_desktop.ui.diff.section import Section
from okami_desktop.ui.diff.sheet import Note
from okami_desktop.ui.diff.view import DiffView
from okami_desktop.ui.diff.wrapping import Wrapped, visible
from okami_desktop.ui.states import Message
from tests.sandbox import eventually as until
from tests.window.driver import click, click_row, press
from tests.window.test_kit import HOSTILE, luminance

Key, Held = Qt.Key, Qt.KeyboardModifier
EMPTY = Message("No changes yet")


def hunk(*texts, first=1):
    lines, old, new = [], first, first
    for text in texts:
        in_old, in_new = text[0] != "+", text[0] != "-"
        lines.append(DiffLine(text[0], old * in_old, new * in_new, text[1:]))
        old, new = old + in_old, new + in_new
    return Hunk("", tuple(lines))


def file(path, *texts, first=1):
    added, removed = (sum(text[0] == sign for text in texts) for sign in "+-")
    return FileChange(path, "modified", added, removed, (hunk(*texts, first=first),))


def numbered(path, count, *before):
    return file(path, *before, *(f"+value_{n} = {n}" for n in range(1, count + 1)))


APP = file("app.py", " def total(items):", "-    return 0", "+    return sum(items)", first=10)
LOGO = FileChange("logo.png", "added", omitted="binary")


class Reviewer:
    def __init__(self):
        self.background = Background()
        self.view = DiffView(self.background)
        self.canvas, self.editor = self.view.canvas, self.view.commenting.editor
        self.said = []
        self.view.comments_changed.connect(self.said.append)
        self.view.resize(1100, 600)
        self.view.show()
        self.view.activateWindow()

    async def show(self, *files):
        self.view.show_changes(Changes(files), EMPTY)
        await until(
            lambda: (
                self.canvas.when_empty
                and self.view.isActiveWindow()
                and [s.file for s in self.canvas.sheet.sections if not s.is_gone] == list(files)
            )
        )
        self.view.layout().activate()

    def shown(self):
        return [self.canvas.drawing.words(index) for index, _area in self.canvas.visible()]

    def find(self, words):
        said = self.canvas.drawing.words
        return next((i, area) for i, area in self.canvas.visible() if words in said(i))

    def point(self, words):
        return self.find(words)[1].center()

    def click(self, words):
        click(self.canvas.viewport(), self.point(words))

    def click_button(self, words, icon):
        index, area = self.find(words)
        buttons = self.canvas.drawing.note_buttons(self.canvas.sheet.rows[index], area.y())
        click(self.canvas.viewport(), buttons[icon].center())

    def keys(self, *keys, held=Held.NoModifier):
        for key in keys:
            send = QTest.keyClicks if isinstance(key, str) else QTest.keyClick
            send(QApplication.focusWidget(), key, held)

    def notes(self):
        return [row for row in self.canvas.sheet.rows if isinstance(row, Note)]


def reviewing(test):
    """Gives the test an open view, and closes that while the loop still runs."""

    @functools.wraps(test)
    async def run(qapp, **fixtures):
        theme.load_fonts()
        user = Reviewer()
        try:
            await test(user, **fixtures)
            user.view.grab()
        finally:
            user.view.hide()
            await user.background.stop()
            user.view.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    names = ["qapp", *list(inspect.signature(test).parameters)[1:]]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    run.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    return run


@reviewing
async def test_loading_empty_and_full(user):
    assert (user.shown(), user.canvas.when_empty) == ([], None)
    await user.show()
    assert user.canvas.when_empty == EMPTY
    await user.show(APP, LOGO)
    assert user.shown() == [
        "app.py · Modified",
        "9 unchanged lines",
        "10 def total(items):",
        "-11     return 0",
        "+11     return sum(items)",
        "logo.png · Added",
        "A binary file.",
    ]
    assert user.view.summary.text() == "2 files  +1  −1  Click a line to comment"
    inks = await until(lambda: user.canvas.sheet.sections[0].inks)
    assert (0, 3, "violet") in inks[10].colours
    assert (inks[-11].marks, inks[11].marks) == (((11, 12),), ((11, 21),))


@reviewing
async def test_write_edit_delete_and_undo_by_mouse(user):
    await user.show(APP)
    user.click("return 0")
    assert user.editor.y() > user.point("return 0").y()
    assert user.editor.geometry().bottom() < user.point("sum(items)").y()
    user.keys(HOSTILE)
    press(user.editor, "Save comment")
    written = Comment("app.py", 11, True, "    return 0", HOSTILE)
    assert user.said == [(written,)]

    user.click_button(HOSTILE, "pencil")
    user.keys("!")
    user.keys(Key.Key_Return, held=Held.ControlModifier)
    assert [comment.text for comment in user.said[-1]] == [HOSTILE + "!"]
    user.click_button(HOSTILE, "trash-2")
    assert user.said[-1] == ()
    press(user.view, "Undo")
    assert user.said[-1] == user.said[1]


@reviewing
async def test_everything_by_keyboard(user):
    await user.show(LOGO, APP)
    user.view.setFocus()
    user.keys("n", "]", Key.Key_Down, "c", "One", Key.Key_Return, "Two")
    user.keys(Key.Key_Return, held=Held.ControlModifier)
    assert user.said == [(Comment("app.py", 10, False, "def total(items):", "One\nTwo"),)]
    user.keys(Key.Key_Down, Key.Key_Delete)
    assert user.said[-1] == ()
    user.keys(Key.Key_Z, held=Held.ControlModifier)
    assert user.said[-1] == user.said[0]
    user.keys(Key.Key_Left, "p", Key.Key_Return)
    assert user.shown() == ["logo.png · Added", "app.py · Modified"]
    user.keys(Key.Key_Right)
    assert len(user.shown()) == 3


@reviewing
async def test_typed_text_is_never_just_dropped(user):
    await user.show(APP)
    user.click("def total")
    user.keys("First")
    user.click("sum(items)")
    user.keys("Second", Key.Key_Escape)
    assert [comment.text for comment in user.said[-1]] == ["First"]
    press(user.view, "Undo")
    user.view.finish_comment()
    assert [(each.line, each.text) for each in user.said[-1]] == [(10, "First"), (11, "Second")]


@reviewing
async def test_the_editor_grows_in_sight(user):
    await user.show(numbered("a.py", 100))
    user.click("value_26 ")
    height = user.editor.height()
    user.keys(*[Key.Key_Return] * 5)
    assert user.editor.height() > height
    assert user.canvas.viewport().rect().contains(user.editor.geometry())


@reviewing
async def test_without_comments_a_click_opens_nothing(user):
    user.view.takes_comments = False
    user.view.show_comments([Comment("app.py", 11, True, "    return 0", "Why?")])
    await user.show(APP)
    user.click("def total")
    user.click_button("Why?", "trash-2")
    user.keys("c", Key.Key_Delete)
    assert (user.editor.isVisible(), user.said) == (False, [])


@reviewing
async def test_comments_follow_their_lines_or_stay_in_sight(user):
    user.view.show_comments(
        [
            Comment("app.py", 3, False, "    return sum(items)", "Moved"),
            Comment("app.py", 10, False, "def old():", "Rewritten"),
            Comment("gone.py", 1, False, "x", "File gone"),
        ]
    )
    await user.show(APP)
    assert [(note.comment.text, note.is_outdated) for note in user.notes()] == [
        ("Rewritten", True),
        ("Moved", False),
        ("File gone", True),
    ]
    assert user.find("Moved")[0] == user.find("sum(items)")[0] + 1
    await user.show()
    assert len(user.notes()) == 3
    assert user.said == []


@reviewing
async def test_a_refresh_keeps_scroll_folds_and_the_draft(user):
    await user.show(APP, numbered("b.py", 300))
    user.click("app.py")
    user.canvas.scroll_by(2007)
    user.click("value_110 ")
    user.keys("Half")
    place, editor_place = user.point("value_110 "), user.editor.pos()

    await user.show(LOGO, APP, numbered("b.py", 300, *["+import os"] * 7))
    assert (user.point("value_110 "), user.editor.pos()) == (place, editor_place)
    assert user.canvas.sheet.folded == {"app.py"}
    user.keys(" done")
    user.view.finish_comment()
    assert user.said == [(Comment("b.py", 117, False, "value_110 = 110", "Half done"),)]


@reviewing
async def test_other_work_starts_afresh(user):
    await user.show(numbered("b.py", 300))
    user.canvas.scroll_by(2000)
    user.click("value_110 ")
    user.keys("For the first task")
    user.view.show_changes(None, EMPTY)
    assert user.shown() == []
    await user.show(numbered("b.py", 300))
    assert (user.canvas.top, user.notes(), user.said) == ((0, 0), [], [])


@reviewing
async def test_the_header_sticks_and_the_list_follows(user):
    await user.show(numbered("a.py", 100), numbered("b.py", 100), APP)
    click_row(user.view.files, 1)
    assert user.shown()[0] == "b.py · Modified"
    user.canvas.scroll_by(-500)
    user.canvas.scroll_by(-500)
    assert user.view.files.current.file.path == "a.py"
    click(user.canvas.viewport(), QPoint(300, 10))
    assert user.shown()[:2] == ["a.py · Modified", "b.py · Modified"]
    click_row(user.view.files, 2)
    assert user.view.files.current.file == APP
    press(user.view, "Fold all")
    assert len(user.shown()) == 3


@reviewing
async def test_select_and_copy(user):
    await user.show(APP)
    viewport, left = user.canvas.viewport(), Qt.MouseButton.LeftButton
    QTest.mousePress(viewport, left, pos=user.point("def total"))
    QTest.mouseMove(viewport, user.point("return 0"))
    QTest.mouseRelease(viewport, left, pos=user.point("return 0"))
    user.keys(Key.Key_C, held=Held.ControlModifier)
    assert QApplication.clipboard().text() == "def total(items):\n    return 0"
    user.keys(Key.Key_Down, held=Held.ShiftModifier)
    user.keys(Key.Key_C, held=Held.ControlModifier)
    assert QApplication.clipboard().text().endswith("return 0\n    return sum(items)")
    assert not user.editor.isVisible()


@reviewing
async def test_narrow_wraps_and_drops_the_list(user):
    await user.show(file("a.txt", "+" + "word " * 18, "+" + "x" * 1_000_000), APP)
    assert (user.view.files.isVisible(), user.find("word")[1].height()) == (True, 20)
    user.view.resize(520, 600)
    await until(lambda: user.canvas.width() == 520)
    assert (user.view.files.isVisible(), user.find("word")[1].height()) == (False, 40)
    user.click("word")
    assert user.canvas.viewport().rect().contains(user.editor.geometry())


@reviewing
async def test_only_what_is_in_sight_is_laid_out_and_coloured(user, monkeypatch):
    laid_out = []
    monkeypatch.setattr(drawing, "Wrapped", lambda *a: laid_out.append(a) or Wrapped(*a))
    await user.show(numbered("big.py", 50_000))
    bar, section = user.canvas.verticalScrollBar(), user.canvas.sheet.sections[0]
    bar.setValue(bar.maximum())
    await until(lambda: 50_000 in section.inks)
    assert user.shown()[-1] == "+50000 value_50000 = 50000"
    assert len(laid_out) < 300
    assert len(section.inks) < 2000


@pytest.mark.parametrize(
    ("path", "end", "code"), [("a.py", ' """', "+return 1"), ("a.js", "  */", "+return 1")]
)
def test_a_hunk_that_begins_inside_a_comment(path, end, code):
    inks = ink(path, hunk(" if it is so.", end, code, first=40).lines)
    assert inks[0].colours[0][2] in ("success", "mute")
    assert inks[2].colours[0] == (0, 6, "violet")


def test_words_are_marked_against_the_line_that_is_alike():
    lines = hunk("-total = price * count", "+# Tax is due.", "+total = price * count * tax").lines
    assert [each.marks for each in ink("a.unknown", lines)] == [(), (), ((21, 27),)]


def test_marks_keep_their_place_after_an_emoji(qapp):
    theme.load_fonts()
    (area,) = Wrapped("😀 abc", "mono", 500).areas((2, 5))
    (plain,) = Wrapped("abc", "mono", 500).areas((0, 3))
    (start,) = Wrapped("😀 abc", "mono", 500).areas((0, 2))
    assert (area.left(), area.width()) == pytest.approx((start.right(), plain.width()), abs=0.1)


def test_what_would_disguise_code_is_shown():
    assert visible("a\u202eb\x1b\r\tç") == "a\ufffdb␛␍\tç"


def test_line_ends_are_named_only_where_they_differ():
    lines = DiffLine("-", 1, 0, "a"), DiffLine("+", 0, 1, "a", "\r\n")
    mixed, even = (FileChange("a", "modified", hunks=(Hunk("", s),)) for s in (lines, lines[1:]))
    assert (Section(mixed).has_mixed_endings, Section(even).has_mixed_endings) == (True, False)


@pytest.mark.parametrize("name", ["dark", "light"])
def test_code_meets_wcag_aa_on_every_tint(name, monkeypatch):
    monkeypatch.setattr(theme, "name", name)
    inks = "text", "mute", "violet", "cyan", "success", "orange", "warning", "magenta"
    pairs = [(ink, "cyan", drawing.SELECTED_TINT) for ink in inks]
    for tone in ("success", "danger", "violet"):
        pairs += [(ink, tone, drawing.LINE_TINT) for ink in (*inks, tone)]
        pairs += [("soft", tone, drawing.GUTTER_TINT), ("text", tone, drawing.WORD_TINT)]
    for pen, tone, share in pairs:
        colours = theme.color(pen), theme.blend(tone, "card", share)
        darker, lighter = sorted(map(luminance, colours))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (pen, tone)
