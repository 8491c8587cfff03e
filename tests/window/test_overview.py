import json
import shutil
import subprocess

from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.status import Need
from tests.window.driver import LiveClaude, click, click_row, column, until


async def test_first_start_offers_the_demo_until_an_agent_appears(driver):
    await driver.open()
    view = driver.window.view
    await until(lambda: hasattr(view, "demo_button") and view.demo_button.isVisible())

    agent = LiveClaude(driver.sandbox.home)  # Not even ~/.claude exists yet.
    agent.prompt("Fix the basket")
    agent.answer("Fixed", output=1_000_000)

    await until(lambda: view.today.cost.figure == "$5.00")
    assert view.today.cost.isVisible() and not view.demo_button.isVisible()


async def test_a_waiting_agent_is_listed_announced_once_and_opened_by_a_click(driver):
    await driver.open()
    view, agent = driver.window.view, LiveClaude(driver.sandbox.home)
    agent.prompt("Deploy it")
    agent.call("Bash", {"command": "make deploy"})
    agent.status("waiting", waitingFor="permission prompt")

    await until(lambda: driver.alerts)
    assert [(a.attention.need, a.body) for a in driver.alerts] == [
        (Need.PERMISSION, "Deploy it\nBash: make deploy")
    ]
    assert "Needs permission\nBash: make deploy" in column(view.needs)[0]
    assert driver.window.body.rail.items["overview"].badge == 1

    click_row(view.needs, 0)
    inspector = driver.window.view.inspector
    await until(lambda: "make deploy" in inspector.waiting.text())
    assert inspector.session.id == agent.id


async def test_finished_work_stays_listed_until_seen_also_after_a_restart(driver):
    await driver.open()
    agent = LiveClaude(driver.sandbox.home)
    agent.prompt("Write the notes")
    agent.answer("The notes are written.")
    await until(lambda: [alert.attention.need for alert in driver.alerts] == [Need.FINISHED])
    await driver.close()

    await driver.open()
    view = driver.window.view
    await until(lambda: view.needs.records)
    click(view.mark_seen)
    await until(lambda: not view.needs.records)
    await driver.close()

    await driver.open()
    assert driver.runtime.monitor.board.value.needs == ()
    assert len(driver.alerts) == 1


async def test_a_killed_agent_leaves_the_list_though_no_file_changes(driver):
    with subprocess.Popen(["sleep", "60"]) as process:
        agent = LiveClaude(driver.sandbox.home, process.pid)
        agent.prompt("Run the tests")
        agent.call("Bash", {"command": "pytest -q"})
        agent.status("busy")
        await driver.open()
        agents = driver.window.view.agents
        await until(lambda: agents.records and "Working\nBash  pytest -q" in column(agents)[0])
        process.kill()
    await until(lambda: not agents.records)


async def test_two_agents_that_edit_one_file_raise_a_warning(driver):
    await driver.open()
    for title in ("Add tax", "Add discounts"):
        agent = LiveClaude(driver.sandbox.home)
        agent.prompt(title)
        agent.call("Write", {"file_path": "/srv/shop/basket.py", "content": "x"}, result="ok")
        agent.status("busy")
    clash = driver.window.view.clash
    await until(clash.isVisible)
    assert all(words in clash.text() for words in ("basket.py", "Add tax", "Add discounts"))


async def test_a_history_folder_that_is_replaced_is_still_followed(driver):
    first = LiveClaude(driver.sandbox.home)
    first.answer("One", output=1_000_000)
    await driver.open()
    shutil.rmtree(driver.sandbox.home / ".claude")
    second, cost = LiveClaude(driver.sandbox.home), driver.window.view.today.cost
    for total in ("$10.00", "$15.00"):
        second.answer("More", output=1_000_000)
        await until(lambda total=total: cost.figure == total)


async def test_a_linked_history_folder_is_followed(driver, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (driver.sandbox.home / ".claude").mkdir()
    (driver.sandbox.home / ".claude" / "projects").symlink_to(tmp_path / "elsewhere")
    await driver.open()
    LiveClaude(driver.sandbox.home).answer("Hello", output=1_000_000)
    await until(lambda: driver.window.view.today.cost.figure == "$5.00")


async def test_an_unpriced_model_marks_the_total_as_partial_everywhere(driver):
    agent = LiveClaude(driver.sandbox.home)
    agent.answer("Priced", output=1_000_000)
    agent.answer("Not priced", model="homegrown-1")
    await driver.open()
    view = driver.window.view
    await until(lambda: view.today.cost.figure == "$5.00+")
    await until(lambda: "Today $5.00+" in driver.window.body.status.line.text())
    assert "homegrown-1  unpriced" in column(view.models)[1]


async def test_a_budget_alerts_once_at_each_threshold(driver):
    driver.sandbox.data.mkdir()
    (driver.sandbox.data / "config.toml").write_text(
        "budgets.daily_usd = 10\nnotifications.finished = false"
    )
    agent = LiveClaude(driver.sandbox.home)
    agent.answer("Dear", output=1_700_000)
    await driver.open()
    await until(lambda: driver.alerts)
    await driver.close()

    await driver.open()
    agent.answer("Dearer", output=400_000)
    await until(lambda: len(driver.alerts) > 1)
    assert [(a.title, a.body) for a in driver.alerts] == [
        ("Daily budget", "85% used"),
        ("Daily budget", "105% used"),
    ]


async def test_a_large_backlog_is_read_by_another_process_with_progress(driver):
    agent = LiveClaude(driver.sandbox.home)
    await driver.open()
    stages = []
    driver.runtime.follower.progress.subscribe(lambda step: stages.append(step and step.stage))
    agent.call("Read", {"file_path": "big.txt"}, result="x" * 5_000_000)
    agent.answer("Read it", output=999_990)
    await until(lambda: "text" in stages and stages[-1] is None)
    await until(lambda: driver.window.view.today.cost.figure == "$5.00")


async def test_a_plan_limit_shows_and_alerts_as_it_nears(driver):
    await driver.open()
    LiveClaude(driver.sandbox.home).prompt("Hello")
    for used in (40, 85):
        cached = {"fetchedAtMs": now_ms(), "utilization": {"five_hour": {"utilization": used}}}
        account = json.dumps({"cachedUsageUtilization": cached})
        (driver.sandbox.home / ".claude.json").write_text(account)
        expected = [f"Claude Code  5 hours  {used}%"]
        await until(lambda expected=expected: column(driver.window.view.limits) == expected)
    await until(lambda: driver.alerts)
    assert [(a.title, a.body) for a in driver.alerts] == [("Claude Code · 5 hours", "85% used")]
