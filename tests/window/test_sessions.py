from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from okami_desktop.ui.transcript.blocks import Kind
from okami_desktop.views.base import SessionPlace
from tests.window.driver import LiveClaude, click, click_row, column, press, until

WITH_SUBAGENT = "839d0345-1025-47ab-b636-5f390d4ac686"


def texts(reader):
    return [block.text for block in reader.sheet.blocks if block.text]


def click_block(reader, kind):
    area = next(area for _, drawing, area in reader.visible() if drawing.block.kind is kind)
    click(reader.viewport(), area.center())


async def read(driver, session_id):
    driver.window.open_view("sessions", SessionPlace(session_id))
    reader = driver.window.view.inspector.reader
    await until(lambda: reader.session_id == session_id and reader.sheet.blocks)
    return reader


async def test_typing_narrows_the_list_and_opens_the_match(recorded, driver):
    await driver.open()
    view = driver.visit("sessions")
    await until(lambda: view.finder.count.text() == "46")
    QTest.keyClicks(view.finder.search, "naive caf")
    await until(lambda: view.finder.shown_filter.text == "naive caf")
    assert view.finder.count.text() == "3 matches"
    snippet = view.finder.list.records[0].snippet
    assert [snippet.text[start:end] for start, end in snippet.marks] == ["naïve", "caf"]
    await until(lambda: view.inspector.match_count.text() == "1 of 1")

    QTest.keyClick(view.finder.agent, Qt.Key.Key_Down)
    await until(lambda: view.finder.count.text() == "1 match")
    assert view.inspector.session.agent == "claude"


async def test_scrolling_to_the_end_loads_the_rest(recorded, driver):
    await driver.open()
    found = driver.visit("sessions").finder.list
    await until(lambda: found.records)
    assert len(found.records) < 46
    found.scrollToBottom()
    await until(lambda: len(found.records) == 46)


async def test_a_match_inside_a_subagent_opens_it(recorded, driver):
    await driver.open()
    view = driver.visit("sessions")
    QTest.keyClicks(view.finder.search, '"fake reply 16"')
    reader = view.inspector.reader
    await until(
        lambda: any(b.depth == 1 and b.text == "Fake reply 16." for b in reader.sheet.blocks)
    )
    assert view.inspector.session.id == WITH_SUBAGENT


async def test_a_subagent_unfolds_in_place(recorded, driver):
    await driver.open()
    reader = await read(driver, WITH_SUBAGENT)
    assert "Child task: say hello." not in texts(reader)
    click_block(reader, Kind.SUBAGENT)
    await until(lambda: "Child task: say hello." in texts(reader))


async def test_a_tool_call_unfolds_to_its_whole_masked_output(driver):
    agent = LiveClaude(driver.sandbox.home)
    agent.call("Bash", {"command": "env"}, result="filler\n" * 300 + "GH=ghp_abcdefghij0123456789")
    await driver.open()
    reader = await read(driver, agent.id)
    click_block(reader, Kind.FOLD)
    await until(lambda: texts(reader))
    assert texts(reader)[0] == "env" and texts(reader)[-1].endswith("GH=ghp_••••••")
    assert "".join(texts(reader)).count("filler") == 300


async def test_the_reader_follows_the_end_but_never_moves_under_the_user(driver):
    agent = LiveClaude(driver.sandbox.home)
    for number in range(80):
        agent.answer(f"Step {number}")
    await driver.open()
    reader = await read(driver, agent.id)

    def shown():
        return [drawing.block.text for _, drawing, _ in reader.visible()]

    agent.answer("Newest")
    await until(lambda: shown()[-1] == "Newest")
    QTest.keyClick(reader, Qt.Key.Key_PageUp)
    before = shown()
    agent.answer("Newer still")
    await until(lambda: "Newer still" in texts(reader))
    assert shown() == before


async def test_a_new_session_moves_neither_selection_nor_scroll(recorded, driver):
    await driver.open()
    found = driver.visit("sessions").finder.list
    await until(lambda: found.records)
    click_row(found, 5)
    found.verticalScrollBar().setValue(120)
    chosen, top = found.current.session.id, found.records[found.rowAt(0)].session.id
    agent = LiveClaude(driver.sandbox.home)
    agent.prompt("Brand new")
    await until(lambda: driver.window.view.finder.count.text() == "47")
    assert (found.current.session.id, found.records[found.rowAt(0)].session.id) == (chosen, top)


async def test_dragging_selects_text_across_messages(driver):
    agent = LiveClaude(driver.sandbox.home)
    agent.answer("First **answer**")
    agent.answer("Second answer")
    await driver.open()
    reader = await read(driver, agent.id)
    first, second = (area for _, drawing, area in reader.visible() if drawing.document)
    QTest.mousePress(
        reader.viewport(), Qt.MouseButton.LeftButton, pos=first.topLeft() + QPoint(0, 12)
    )
    QTest.mouseMove(reader.viewport(), second.topRight() + QPoint(0, 12))
    QTest.keyClick(reader, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    QTest.mouseRelease(reader.viewport(), Qt.MouseButton.LeftButton)
    assert QGuiApplication.clipboard().text() == "First answer\nSecond answer"


async def test_resume_command_and_export(recorded, driver, tmp_path):
    await driver.open()
    session_id = "e16148b7-e052-4775-808a-82cf4373ebcf"
    await read(driver, session_id)
    click(driver.window.view.inspector.resume)
    assert (
        QGuiApplication.clipboard().text()
        == f"cd '/home/dev/项目 café' && claude --resume {session_id}"
    )
    click(driver.window.view.inspector.export)
    assert "## Assistant\n\nFake reply 85." in await driver.save_as(tmp_path / "talk.md")


async def test_a_deleted_transcript_stays_readable_and_says_so(recorded, driver):
    await driver.open()
    reader = await read(driver, "c47cf7e2-00ae-446e-b86f-12cfba46ce90")
    next(driver.sandbox.home.rglob("c47cf7e2-*.jsonl")).unlink()
    inspector = driver.window.view.inspector
    await until(inspector.gone.isVisible)
    assert texts(reader) == ["Say hello", "Fake reply 1."] and not inspector.resume.isEnabled()


async def test_forget_asks_first(recorded, driver):
    await driver.open()
    await read(driver, WITH_SUBAGENT)
    view = driver.window.view
    for choice, count in (("Cancel", "46"), ("Forget", "45")):
        click(view.inspector.forget)
        press(await driver.dialog(), choice)
        await until(lambda count=count: view.finder.count.text() == count)
    assert all("Claude" not in row for row in column(view.finder.list) if "Delegate this" in row)
