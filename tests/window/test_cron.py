from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from shiboken6 import isValid

from okami_desktop.runtime.cron.service import Jobs
from okami_desktop.runtime.demo.jobs import DemoMachine, write_jobs
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.scheduler import standing
from tests.cron.schedulers import ScratchCrontab
from tests.sandbox import NO_AGENTS
from tests.ssh.server import SshServer
from tests.tasks.owner import configure
from tests.window.driver import click, column, press, until
from tests.window.test_office import choose

TABLE = b"# Backup\n30 2 * * * dump --token ghp_planted0123456789\n"


async def test_a_job_is_added_edited_paused_and_deleted(driver, tmp_path):
    table = ScratchCrontab(tmp_path / "cron", TABLE)
    await driver.open("cron", environ=NO_AGENTS | driver.sandbox.environ | table.environ)
    view = driver.window.view
    await until(lambda: view.list.records)
    assert "At 2:30 AM, every day" in column(view.list)[0]
    assert view.details.command.toPlainText() == "dump --token ghp_••••••"

    click(view.new)
    form = await driver.dialog()
    choose(form.target, "Crontab")
    QTest.keyClicks(form.command.box, "<b>report</b>")
    QTest.keyClick(form.command.box, Qt.Key.Key_Return)
    assert form.focusWidget() is form.schedule and form.command.text() == "<b>report</b>"
    form.schedule.setText("0 25 * * *")
    await until(lambda: "from 0 to 23" in form.words.text())
    click(form.save)
    await until(lambda: "from 0 to 23" in form.refusal.text())
    form.schedule.setText("0 9 * * 1")
    await until(lambda: form.words.text() == "At 9:00 AM, on Monday")
    assert all(line.text().startswith("Mon") for line in form.runs.lines)
    QTest.keyClick(form.schedule, Qt.Key.Key_Return)
    await until(lambda: view.details.heading.text() == "<b>report</b>")

    view.list.setFocus()
    await until(view.list.hasFocus)
    QTest.keyClick(view.list, Qt.Key.Key_Return)
    form = await driver.dialog()
    form.schedule.setText("@hourly")
    click(form.save)
    await until(lambda: view.details.words.text() == "Every hour")
    click(view.pause)
    await until(lambda: view.list.current.job.is_paused)
    assert table.file.read_bytes() == TABLE + b"#okami-paused# @hourly <b>report</b>\n"
    click(view.delete)
    press(await driver.dialog(), "Delete")
    await until(lambda: len(view.list.records) == 1)
    assert table.file.read_bytes() == TABLE


async def test_an_event_is_added_edited_run_and_deleted(driver):
    configure(driver.sandbox)
    await driver.open("cron")
    view, runtime = driver.window.view, driver.runtime
    runtime.background.start(standing.run(runtime))
    await until(view.new.isEnabled)
    click(view.new)
    form = await driver.dialog()
    choose(form.receiver.switches.agents, "scripted")
    form.receiver.isolates.setChecked(False)
    form.command.box.set_text("say ghp_planted0123456789")
    click(form.save)
    await until(lambda: "Choose the folder" in form.refusal.text())
    form.receiver.folder.field.setText(str(driver.sandbox.home))
    click(form.save)
    await until(lambda: view.list.current and not (isValid(form) and form.isVisible()))
    assert "every day  → New scripted task" in column(view.list)[0]
    assert view.details.command.toPlainText() == "say ghp_••••••"

    click(view.edit)
    form = await driver.dialog()
    form.schedule.setText("every 2h")
    click(form.save)
    await until(lambda: view.details.words.text() == "At intervals of 2 hours")
    assert all(line.text() for line in view.details.runs.lines)
    click(view.pause)
    await until(lambda: "Paused" in column(view.list)[0] and view.run.isEnabled())
    click(view.run)
    await until(lambda: "Delivered" in view.details.last.text())
    (card,) = runtime.tasks.cards.values()
    assert card.task.brief.text == "say ghp_planted0123456789"
    click(view.delete)
    press(await driver.dialog(), "Delete")
    await until(lambda: not view.list.records)


async def test_the_jobs_of_a_host_that_goes_down_stay_in_the_list(driver, tmp_path):
    table = ScratchCrontab(tmp_path / "cron", TABLE)
    with SshServer(tmp_path / "server", environ=table.environ) as server:
        server.add_to(driver.sandbox, "box")
        await driver.open("cron")
        view = driver.window.view
        await until(lambda: view.list.records)
        assert "box · Crontab" in column(view.list)[0] and view.edit.isEnabled()
    await until(lambda: "box is down" in view.outage.text())
    assert "Host down" in column(view.list)[0] and not view.edit.isEnabled()
    driver.window.switch_theme()
    await until(lambda: driver.window.view.list.records)
    assert "Host down" in column(driver.window.view.list)[0]


def test_the_demo_runs_no_program(sandbox, monkeypatch):
    write_jobs(str(sandbox.home))
    host = LocalHost(sandbox.environ)
    monkeypatch.setattr(host, "run", None)
    jobs = Jobs(lambda _name: DemoMachine(host, {}))
    listing = jobs.read("local")
    assert {job.source for job in listing.jobs} == {"crontab", "timer", "hermes"}
    assert listing.problems == []
    jobs.set_paused(listing.jobs[0], True)
    assert jobs.read("local").jobs[0].is_paused
