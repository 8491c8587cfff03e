import csv
import json

from PySide6.QtCore import QDate, QPoint

from okami_desktop.domain import periods
from okami_desktop.domain.usage import Grouping
from tests.window.driver import LiveClaude, click, click_row, column, press, until


async def all_time(driver, by):
    view = driver.visit("usage")
    click(view.ranges.buttons["all"])
    await group(view, by)
    return view


async def group(view, by):
    click(view.groupings.buttons[by])
    await until(lambda: view.figures and view.figures.place == view.place())


async def test_a_click_leads_from_an_agent_down_to_the_transcript_line(recorded, driver):
    await driver.open()
    view = await all_time(driver, Grouping.AGENT)
    assert column(view.groups) == ["Codex", "OpenCode", "Claude Code"]
    assert column(view.groups, 2) == ["15.2k", "13.2k", "9.5k"]

    click_row(view.groups, 2)
    await until(lambda: len(view.groups.records) == 14)
    click_row(view.groups, column(view.groups).index("Say hello"))
    await until(lambda: view.requests.isVisible() and view.requests.records)
    assert [view.requests.text_at(0, index) for index in range(2, 6)] == [
        "107",
        "43",
        "1,013",
        "266",
    ]

    click_row(view.requests, 0)
    dialog = await driver.dialog()
    number = int(dialog.source.text().rpartition("line ")[2])
    (path,) = driver.sandbox.home.rglob("c47cf7e2-*.jsonl")
    assert json.loads(dialog.text.toPlainText()) == json.loads(
        path.read_text().splitlines()[number - 1]
    )
    assert '"output_tokens": 43' in dialog.text.toPlainText()

    press(dialog, "Open in conversation")
    await until(
        lambda: driver.window.view_id == "sessions" and driver.window.view.inspector.session
    )
    assert driver.window.view.inspector.session.id == path.stem


async def test_back_and_removing_a_filter_widen_the_view_again(recorded, driver):
    await driver.open()
    view = await all_time(driver, Grouping.PROJECT)
    whole = view.headline.tokens.figure
    for undo in ("Back", "api"):
        await group(view, Grouping.PROJECT)
        click_row(view.groups, column(view.groups).index("/home/dev/api"))
        await until(lambda: view.headline.tokens.figure != whole and view.back.isVisible())
        await until(lambda: view.chips.itemAt(0).widget().isVisible())
        press(view, undo)
        await until(lambda: view.headline.tokens.figure == whole)


async def test_a_bar_of_the_chart_leads_to_its_sessions(recorded, driver):
    await driver.open()
    view = await all_time(driver, Grouping.DAY)
    plot = await until(lambda: view.chart.plot)
    await until(lambda: plot.isVisible() and plot.width() > 400)
    click(plot, plot.rect().center())
    await until(lambda: view.figures.place.by is Grouping.SESSION)
    where = view.figures.place.where
    assert (where.end_ms - where.start_ms, len(view.groups.records)) == (3_600_000, 45)


async def test_a_header_sorts_on_raw_values(recorded, driver):
    await driver.open()
    view = await all_time(driver, Grouping.SESSION)
    header = view.groups.horizontalHeader()
    click(header.viewport(), QPoint(header.sectionViewportPosition(2) + 40, 10))
    inputs = [row.usage.input for row in view.groups.records]
    assert inputs == sorted(inputs, reverse=True) and inputs[0] == 2438


async def test_custom_days_are_cut_in_the_chosen_zone(recorded, driver):
    recorded.data.mkdir()
    (recorded.data / "config.toml").write_text('timezone = "Pacific/Honolulu"')
    await driver.open("usage")
    view = driver.window.view
    click(view.ranges.buttons["custom"])
    dialog = await driver.dialog()
    for calendar in (dialog.first, dialog.last):
        calendar.setSelectedDate(QDate(2027, 1, 1))  # 08:53 UTC on the 2nd.
    press(dialog, "Show")
    await until(lambda: view.figures and len(view.figures.keys) == 24)
    assert [row.key for row in view.groups.records] == ["2027-01-01"]
    assert view.figures.totals.input == 37_943


async def test_export_writes_what_is_shown(recorded, driver, tmp_path):
    await driver.open()
    view = await all_time(driver, Grouping.AGENT)
    click(view.export)
    rows = csv.DictReader((await driver.save_as(tmp_path / "usage.csv")).splitlines())
    assert {row["key"]: row["output"] for row in rows} == {
        "claude": "3876",
        "codex": "6428",
        "opencode": "5497",
    }


async def test_export_of_requests_has_a_row_for_each(recorded, driver, tmp_path):
    await driver.open()
    view = await all_time(driver, None)
    click(view.export)
    rows = list(csv.DictReader((await driver.save_as(tmp_path / "requests.csv")).splitlines()))
    assert len(rows) == view.figures.totals.requests
    assert sum(int(row["input"]) for row in rows) == 37_943


async def test_a_plan_added_in_settings_is_set_against_its_list_price(driver):
    LiveClaude(driver.sandbox.home).answer("Dear", output=10_000_000)
    await driver.open("usage")
    press(driver.window.view, "Edit")
    dialog = await driver.dialog()
    click(dialog.spending.plans.add_button)
    dialog.spending.plans.rows[0].name.setText("Pro")
    dialog.spending.plans.rows[0].price.setText("20")
    click(dialog.save)
    plans = driver.window.view.plans
    await until(
        lambda: column(plans) == ["Pro  2.5× its price\n$50.00 used in 30 days · costs $20.00"]
    )


async def test_today_moves_on_at_midnight(driver, monkeypatch):
    await driver.open("usage")
    view = driver.window.view
    click(view.ranges.buttons["today"])
    start_ms, tomorrow_ms = view.place().where.end_ms, periods.now_ms() + periods.DAY_MS
    monkeypatch.setattr(periods, "now_ms", lambda: tomorrow_ms)
    driver.runtime.minute.set(1)
    assert (view.ranges.value, view.place().where.start_ms) == ("today", start_ms)
