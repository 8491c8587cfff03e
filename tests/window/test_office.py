"""Office by clicks and keys, with the real Claude Code behind it."""

import json
import re
from contextlib import closing
from functools import partial

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from okami_desktop.app.tray import Tray
from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.status import Need
from okami_desktop.domain.tasks import Column, Prompt, Task
from okami_desktop.runtime.notifications import DesktopNotifier
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from okami_desktop.ui.controls import MoneyField
from okami_desktop.views.base import SessionPlace, TaskPlace
from okami_desktop.views.task.requests import RequestPanel
from okami_desktop.views.task.strips import FailurePanel
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig, call, say
from tests.window.driver import LiveClaude, click, click_row, column, press, until

KEY = "sk-ant-api03-" + "Ab1" * 12


class Desk:
    def __init__(self, driver, rig):
        self.driver, self.rig = driver, rig
        driver.sandbox = rig.box

    async def open(self, **environ):
        await self.driver.open("office", environ=self.rig.environ | environ)
        self.window, self.tasks = self.driver.window, self.driver.runtime.tasks
        self.office = self.window.view
        await until(self.office.start_page.isVisible)
        await until(lambda: self.tasks.is_open.value and self.window.isActiveWindow())

    @property
    def talk(self):
        return self.office.inspector.conversation

    @property
    def card(self):
        return self.tasks.cards[self.office.inspector.task_id]

    @property
    def text(self):
        return "\n".join(block.text for block in self.talk.reader.sheet.blocks)

    async def start(self, prompt):
        page = self.office.start_page
        click(self.office.new)
        page.folder.field.setText(str(self.rig.project))
        page.isolates.setChecked(False)
        enter(page.box.editor, prompt)
        await until(
            lambda: not page.isVisible() and self.office.inspector.task_id in self.tasks.cards
        )

    async def request(self):
        def armed():
            panel = self.talk.panel
            return isinstance(panel, RequestPanel) and panel.buttons[-1].isEnabled() and panel

        return await until(armed)

    async def reaches(self, where):
        await self.tasks.book.saved()
        await until(lambda: self.card.task.column is where and not self.card.live.is_running)

    def heard(self):
        return json.dumps(self.rig.bodies()[-1]["messages"])


def enter(editor, text):
    editor.insertPlainText(text)
    QTest.keyClick(editor, Qt.Key.Key_Return)


def choose(select, text):
    select.setCurrentIndex(select.findText(text, Qt.MatchFlag.MatchStartsWith))
    select.activated.emit(select.currentIndex())


def shown(panel):
    return "\n".join(block.text for block in panel.asked.sheet.blocks)


def bash(command):
    return call("Bash", {"command": command})


@pytest.fixture
def desk(driver, tmp_path):
    with closing(Rig(tmp_path / "rig", CLAUDE)) as rig:
        yield Desk(driver, rig)


async def test_a_prompt_becomes_a_task_that_asks_and_shows_its_work(driver, desk):
    await desk.open()
    command = f"touch 'a <b>' {KEY}"
    hidden = bash("touch no # \u202e")
    await desk.start(f"Greet them\nFAKE_WRITE {bash(command)} {bash(command)} {hidden}")
    panel = await desk.request()
    assert shown(panel) == "+hello from the fake model"
    assert "Greet them  Needs permission\nWrite: hello.txt" in column(desk.office.roster.live)[0]
    assert [need.need for need in driver.runtime.monitor.known.needs] == [Need.PERMISSION]
    assert desk.card.task.column is Column.BLOCKED
    for _double in range(2):
        press(panel, "Allow once")

    panel = await desk.request()
    assert shown(panel) == command
    assert KEY not in column(desk.office.roster.live)[0]
    QTest.keyClick(desk.window, Qt.Key.Key_2, Qt.KeyboardModifier.AltModifier)
    await until(lambda: desk.talk.panel is not panel)

    panel = await desk.request()
    assert shown(panel) == "touch no # \\u202e"
    QTest.keyClicks(panel.note, "Leave that be")
    QTest.keyClick(panel.note, Qt.Key.Key_Return)
    await desk.reaches(Column.REVIEW)
    assert {path.name for path in desk.rig.project.iterdir()} == {".git", "hello.txt", "a <b>", KEY}
    assert "Leave that be" in desk.heard()
    await until(lambda: not driver.runtime.monitor.known.needs)  # It finished before our eyes.

    output = sum(request["usage"]["output"] for request in desk.rig.requests())
    await until(lambda: desk.card.usage and desk.card.usage.output == output)
    assert "Context: " in desk.talk.composer.meter.accessibleName()
    click(desk.office.inspector.tabs.buttons["details"])
    facts = desk.office.inspector.details.list
    await until(lambda: "hello.txt" in column(facts))
    assert f"Output  {output}" in column(facts) and KEY not in "".join(column(facts))
    click_row(facts, next(i for i, text in enumerate(column(facts)) if text.endswith("Revoke")))
    await until(lambda: not desk.card.task.grants)


async def test_a_plan_is_approved_and_questions_are_answered(driver, desk):
    await desk.open(CLAUDE_CODE_ENABLE_TODO_TOOLS="1")
    options = [{"label": name, "description": ""} for name in ("Red & blue", "Green")]
    questions = [
        {"question": "Which?", "header": "A", "multiSelect": True, "options": options},
        {"question": "Why?", "header": "B", "multiSelect": False, "options": options},
    ]
    choose(desk.office.start_page.box.switches.modes, "Plan first")
    await desk.start(call("AskUserQuestion", {"questions": questions}))
    panel = await desk.request()
    first, second = panel.forms
    for button in (*first.buttons.values(), second.buttons["Green"]):
        assert not panel.buttons[0].isEnabled()
        QTest.keyClick(button, Qt.Key.Key_Space)
    QTest.keyClicks(second.own, "Just so")
    other = desk.tasks.create(Task(agent="claude", project="/", title="Other"))
    asking = desk.card.id
    await desk.tasks.book.saved()
    for task_id in (other, asking):
        desk.window.open_view("office", TaskPlace(task_id))
    assert (await desk.request()).forms[1].answer == ("Just so",)
    press(panel, "Answer")

    await desk.reaches(Column.REVIEW)
    assert "Red & blue, Green" in desk.heard() and "Just so" in desk.heard()

    plan_file = re.search(r'/[^\s"]*/plans/[\w-]+\.md', desk.heard())[0]
    steps = [
        call("Write", {"file_path": plan_file, "content": "# Paint it\n\n1. Buy paint"}),
        call("ExitPlanMode", {}),
        call("TaskCreate", {"subject": "Buy paint", "description": "Soon"}),
        "FAKE_WRITE",
    ]
    enter(desk.talk.composer.box.editor, " ".join(steps))
    panel = await desk.request()
    assert shown(panel) == "# Paint it\n\n1. Buy paint"
    press(panel, "Approve, accept edits")
    await desk.reaches(Column.REVIEW)
    assert (desk.rig.project / "hello.txt").exists()
    assert desk.talk.composer.box.switches.modes.value is Mode.EDIT
    assert column(desk.talk.todos.list) == ["Buy paint"]
    assert desk.office.start_page.box.switches.modes.value is Mode.ASK


async def test_messages_queue_and_a_draft_outlives_the_app(driver, desk):
    await desk.open()
    await desk.start("FAKE_SLOW")
    editor = desk.talk.composer.box.editor
    await until(lambda: "tick1" in desk.text)
    for text in ("Second", "Third"):
        enter(editor, text)
    await until(lambda: len(desk.card.task.queue) == 2)
    press(desk.talk.queue, "Edit this message")
    assert editor.toPlainText() == "Second"
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    await desk.reaches(Column.TODO)
    editor.clear()
    enter(editor, "A correction")
    await desk.reaches(Column.REVIEW)
    assert "A correction" in desk.heard() and "Third" not in desk.heard()
    QTest.keyClicks(editor, "Second thoughts")
    task_id = desk.card.id
    await driver.close()

    await desk.open()
    await until(lambda: column(desk.office.roster.past))
    click_row(desk.office.roster.past, 0)
    assert desk.office.place() == TaskPlace(task_id, "conversation")
    assert desk.talk.composer.box.prompt == Prompt("Second thoughts")
    await until(lambda: "tick1" in desk.text)
    choose(desk.talk.composer.box.switches.models, "Haiku")
    press(desk.talk.queue, "Send now")
    await desk.reaches(Column.REVIEW)
    assert "FAKE_SLOW" in desk.heard() and "Third" in desk.heard()
    assert "haiku" in desk.rig.bodies()[-1]["model"]


async def test_attachments_and_completions(driver, desk, tmp_path):
    (desk.rig.project / "price list.py").write_text("PRICE = 4711\n")
    files = {"a.md": b"\xef\xbb\xbfcaf\xc3\xa9\r\n", "b.bin": b"\0\1", "c.txt": b"x" * 250_001}
    files["latin.txt"] = "olá".encode("latin-1")
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    await desk.open()
    await desk.start(say(f"<img src=x> {KEY}"))
    await desk.reaches(Column.REVIEW)
    await until(lambda: "<img src=x> sk-•" in desk.text)
    box = desk.talk.composer.box
    await until(box.editor.hasFocus)

    pasted = QMimeData()
    pasted.setUrls([QUrl.fromLocalFile(tmp_path / name) for name in files])
    box.editor.insertFromMimeData(pasted)
    await until(lambda: box.prompt.attachments)
    assert "b.bin was not attached" in box.refusal.text() and "250 kB" in box.refusal.text()
    QTest.keyClick(box.editor, Qt.Key.Key_Space)
    assert "latin.txt was not attached" in box.refusal.text()
    box.editor.clear()
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(0)
    pasted = QMimeData()
    pasted.setImageData(image)
    box.editor.insertFromMimeData(pasted)
    await until(lambda: len(box.prompt.attachments) == 2)

    QTest.keyClicks(box.editor, "See @prli")
    await until(box.completions.list.isVisible)
    QTest.keyClick(box.editor, Qt.Key.Key_Tab)
    assert box.prompt.text == 'See @"price list.py" '
    QTest.keyClick(box.editor, Qt.Key.Key_Return)
    await desk.reaches(Column.REVIEW)
    assert all(part in desk.heard() for part in ("caf\\u00e9\\n```", "image/png", "PRICE = 4711"))

    QTest.keyClicks(box.editor, "/contex")
    QTest.keyClick(box.editor, Qt.Key.Key_Return)
    assert box.prompt.text == "/context "
    QTest.keyClick(box.editor, Qt.Key.Key_Return)
    await until(lambda: "Context Usage" in desk.text)


async def test_what_goes_wrong_is_named_and_the_prompt_stays(driver, desk):
    await desk.open(OKAMI_CODEX_COMMAND="/no/codex")
    page = desk.office.start_page
    page.folder.field.setText("/no/such <b>folder")
    enter(page.box.editor, "FAKE_429")
    await until(lambda: "/no/such <b>folder does not exist" in page.box.refusal.text())
    page.folder.field.setText(str(desk.rig.project))
    choose(page.box.switches.agents, "Codex")
    click(page.start)
    await until(lambda: "/no/codex is not a program" in page.box.refusal.text())
    assert page.box.prompt.text == "FAKE_429" and not desk.tasks.cards

    choose(page.box.switches.agents, "Claude Code")
    await desk.start("")
    await desk.reaches(Column.BLOCKED)
    panel = desk.talk.panel
    assert isinstance(panel, FailurePanel) and "429" in panel.cause.text()
    assert "limit resets" in panel.advice.text()
    asked = len(desk.rig.requests())
    press(panel, "Retry")
    await desk.reaches(Column.BLOCKED)
    assert len(desk.rig.requests()) > asked and desk.text.count("FAKE_429") == 1


async def test_one_key_leads_to_each_request_and_quitting_asks(driver, desk):
    await desk.open()
    elsewhere = LiveClaude(desk.rig.box.home)
    elsewhere.prompt("From a terminal")
    elsewhere.status("busy")
    driver.visit("usage")
    ids = [
        desk.tasks.create(
            Task(agent="claude", project=str(desk.rig.project), brief=Prompt(text), isolates=False),
            start=True,
        )
        for text in ("FAKE_WRITE", "FAKE_SHELL")
    ]
    await until(lambda: len(driver.runtime.monitor.known.needs) == 2)
    visited = set()
    for _need in ids:
        QTest.keyClick(desk.window, Qt.Key.Key_J, Qt.KeyboardModifier.ControlModifier)
        visited.add(desk.window.view.place().task_id)
    assert visited == set(ids)
    live = desk.office.roster.live
    await until(lambda: len(live.records) == 3)
    assert ["Needs permission" in text for text in column(live)] == [True, True, False]
    click_row(live, 2)
    assert desk.office.place() == SessionPlace(elsewhere.id)

    for answer, has_quit in (("Cancel", False), ("Stop and quit", True)):
        await until(desk.window.isActiveWindow)
        QTest.keyClick(desk.window, Qt.Key.Key_Q, Qt.KeyboardModifier.ControlModifier)
        dialog = await driver.dialog()
        assert dialog.windowTitle() == "2 agents are at work"
        press(dialog, answer)
        await until(lambda: not desk.window.findChildren(type(dialog)) or driver.has_quit)  # noqa: B023
        assert driver.has_quit is has_quit


async def test_a_session_from_a_terminal_is_continued_and_forgotten(driver, desk):
    desk.rig.turn("The word is marmalade")
    await desk.open()
    sessions = driver.visit("sessions")
    await until(lambda: sessions.inspector.session)
    session = sessions.inspector.session
    press(sessions.inspector, "Continue")
    await until(lambda: desk.office.isVisible() and "marmalade" in desk.text)
    enter(desk.talk.composer.box.editor, "Which word?")
    await desk.reaches(Column.REVIEW)
    await until(lambda: desk.text.count("Fake reply") == 2)
    assert "marmalade" in desk.heard() and desk.text.count("Which word?") == 1

    desk.tasks.edit(desk.card.id, title="Jam")
    await until(lambda: [each.title for each in desk.rig.sessions()] == ["Jam"])
    await driver.runtime.forget(session)
    await until(lambda: desk.text == "")


async def test_a_fresh_session_is_told_the_task_and_a_wrong_effort_is_named(driver, desk):
    await desk.open()
    await desk.start("Paint the fence")
    await desk.reaches(Column.REVIEW)
    desk.tasks.book.change(desk.card.id, resumes=False)
    enter(desk.talk.composer.box.editor, "Go on")
    await desk.reaches(Column.REVIEW)
    assert "> Paint the fence" in desk.heard() and "Fake reply 1" not in desk.heard()

    desk.tasks.edit(desk.card.id, choices=Choices(effort="nope"))
    enter(desk.talk.composer.box.editor, "Again")
    await desk.reaches(Column.BLOCKED)
    assert "no effort “nope”" in desk.talk.panel.cause.text()


async def test_a_double_click_on_a_notice_answers_one_request(driver):
    await driver.open()
    answered = []
    for name in ("first", "second " + "x" * 60):
        allow = "Allow once", partial(answered.append, name)
        last = driver.window.toasts.show(name, "warning", allow, ("Deny", print))
    await until(lambda: all(each.isEnabled() for each in last.findChildren(QPushButton)))
    assert last.findChild(QLabel).height() > 2 * last.fontMetrics().height() - 4
    for _click in range(2):
        press(driver.window.toasts.shown[-1], "Allow once")
    assert len(answered) == 1


@pytest.mark.parametrize(
    ("typed", "usd"), [("1,5", 1.5), ("1.5", 1.5), ("1,000", 1000), ("0,125", 0.125), (",", 0)]
)
async def test_a_cap_is_read_with_either_decimal_mark(driver, typed, usd):
    await driver.open()
    QTest.keyClicks(field := MoneyField("Cap", None), typed)
    assert field.usd == usd


async def test_an_unanswered_request_follows_the_user_out_of_the_window(driver, desk, monkeypatch):
    bodies = []

    async def notify(_notifier, title, body, *actions):
        bodies.append(body)
        return 1

    monkeypatch.setattr(DesktopNotifier, "notify", notify)
    await desk.open()
    with closing(Tray(driver.runtime, desk.window)):
        await desk.start(bash("touch later"))
        await desk.request()
        await until(lambda: driver.runtime.monitor.known.needs)
        assert bodies == []
        desk.window.hide()
        await until(lambda: bodies)
        assert bodies[0].endswith("Bash: touch later")


async def test_the_last_folder_is_offered_when_the_app_opens_on_office(driver, desk):
    project = str(desk.rig.project)
    with closing(TaskStore(desk.rig.box.folder.state)) as store:
        store.write(Batch({"1": Task(id="1", agent="claude", project=project, title="Earlier")}))
    await desk.open()
    await until(lambda: desk.office.start_page.folder.folder == project)
