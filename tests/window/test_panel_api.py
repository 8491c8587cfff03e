from okami_desktop.domain.settings import OtherRuntime
from okami_desktop.runtime.api.http.server import open_server
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.standing import Address
from tests.api.panel import MC, H, done
from tests.api.served import client, without_agents
from tests.cron.schedulers import ScratchCrontab
from tests.window.driver import click, column, press, until


async def test_what_a_caller_changes_shows_in_the_open_view(driver, tmp_path):
    crontab = ScratchCrontab(tmp_path / "cron")
    await driver.open("cli", environ=without_agents(driver.sandbox) | crontab.environ)
    runtime, view = driver.runtime, driver.window.view
    token, _key = await runtime.service(Keys).create("script", ["write", "ssh"], "tests")
    server = await open_server(runtime, Address("127.0.0.1", 0))
    try:
        async with client(server.address.url, token) as api:
            for name in ("claw", "paw"):
                await done(api, "PUT", f"{MC}/agent-runtimes/{name}", {"home": f"~/{name}"})
            assert "claw, paw" in view.request.text()
            for answer in ("Register", "Decline"):
                before = view.request.text()
                click(view.review)
                press(await driver.dialog(), answer)
                await until(lambda before=before: view.request.text() != before)
            await until(lambda: "claw" in column(view.tools) and not view.request.isVisible())
            assert runtime.settings.value.runtimes == {"claw": OtherRuntime("claw", "~/claw")}

            for view_id, method, path, field, form in (
                ("apps", "PUT", f"{MC}/apps/x", "name", "{}"),
                ("docs", "PUT", f"{MC}/docs/x", "title", "{}"),
                ("cron", "POST", f"{H}/cron/save", "line", "@daily {}"),
            ):
                shown = driver.visit(view_id).list
                for word in ("Plum", "Quince"):  # The view's own first reading may find the first.
                    await done(api, method, path, {field: form.format(word), "url": api.url})
                    await until(lambda shown=shown, word=word: word in "".join(column(shown)))
    finally:
        await server.close()
