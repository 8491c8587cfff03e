"""The Hosts and CLIs views, with a real SSH server."""

import shutil

import pytest
from PySide6.QtTest import QTest

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.allowlist import Allowed, run_allowed
from okami_desktop.runtime.hosts.aliases import ssh_aliases
from okami_desktop.runtime.hosts.local import LocalHost
from tests.cron.schedulers import script
from tests.sandbox import FIXTURES, NO_AGENTS, ROOT
from tests.ssh.server import USER, SshServer, make_key, public
from tests.window.driver import click, click_row, column, press, until

KEY = "sk-ant-api03-" + "Ab1" * 12


@pytest.fixture
def server(tmp_path):
    hermes = {"OKAMI_HERMES_COMMAND": str(ROOT / ".agents" / "hermes" / "bin" / "hermes")}
    with SshServer(tmp_path / "server", environ=NO_AGENTS | hermes) as server:
        yield server


def choose(select, text):
    select.setCurrentIndex(select.findText(text))
    select.activated.emit(select.currentIndex())


async def test_a_host_is_added_by_its_name_goes_down_and_is_removed(driver, server):
    shutil.copytree(FIXTURES / "hermes-home", server.home, dirs_exist_ok=True)
    key = make_key(driver.sandbox.home / ".ssh" / "locked", "open sesame")
    server.authorized_keys.write_text(public(key))
    (key.parent / "config").write_text(
        f"Host build\n HostName 127.0.0.1\n Port {server.port}\n User {USER}\n IdentityFile {key}\n"
    )
    await driver.open("hermes")
    view, detail = driver.window.view, driver.window.view.detail
    click(view.add)
    dialog = await driver.dialog()
    QTest.keyClicks(dialog.target, "build")
    click(dialog.go)
    await until(dialog.trust.isVisible)
    assert dialog.fingerprint.text() == server.fingerprint
    assert not driver.runtime.settings.value.hosts
    click(dialog.trust)
    await until(lambda: dialog.secret.isVisible() and dialog.go.isEnabled())
    QTest.keyClicks(dialog.secret, "open sesame")
    click(dialog.go)

    await until(lambda: column(view.list)[-1].startswith("build  Connected"))
    await until(
        lambda: any("Hermes  " in row and "sessions" in row for row in column(detail.sources))
    )
    await until(lambda: column(detail.profiles))
    assert column(detail.profiles)[0].startswith("default  No gateway")
    assert "open sesame" not in (driver.sandbox.data / "config.toml").read_text()
    commands = detail.commands
    await until(commands.run.isEnabled)
    choose(commands.choice, "hermes -p default config path")
    click(commands.run)
    await until(lambda: commands.output.toPlainText() == f"{server.home}/.hermes/config.yaml")

    server.stop()
    await until(lambda: "build is down" in detail.outage.text())
    assert "Last reached" in detail.outage.text() and not commands.run.isEnabled()
    click(detail.test)
    await until(lambda: detail.steps.words.text())
    server.start()
    click(detail.test)
    await until(lambda: " ms" in detail.steps.steps.text() and not detail.outage.isVisible())

    click(detail.remove)
    press(await driver.dialog(), "Remove")
    await until(lambda: len(view.list.records) == 1)
    assert "open sesame" not in (driver.sandbox.data / "secrets.json").read_text()


async def test_clis_are_listed_by_host_with_a_runtime_of_the_users(driver, server):
    script(server.home / ".local" / "bin" / "claw", "echo claw 4.5.6")
    codex = script(server.home / "odd place" / "codex", "echo codex-cli 9.8.7")
    del server.environ["OKAMI_CODEX_COMMAND"]
    server.stop()
    server.start()
    server.add_to(driver.sandbox)
    await driver.open("cli")
    view = driver.window.view
    click(view.register)
    dialog = await driver.dialog()
    for field, text in ((dialog.name, "git"), (dialog.command, "claw"), (dialog.home, "~/.claw")):
        QTest.keyClicks(field, text)
    press(dialog, "Save")
    assert "another name" in dialog.problem.text()
    dialog.name.setText("Claw")
    press(dialog, "Save")

    def versions():
        return dict(zip(column(view.tools), column(view.tools, 2), strict=True))

    await until(lambda: versions().get("Claw") == "–")
    choose(view.picker.select, "box")
    await until(lambda: versions().get("Claw") == "4.5.6")
    click_row(view.tools, column(view.tools).index("Codex"))
    dialog = await driver.dialog()
    dialog.path.setText(codex)
    press(dialog, "Save")
    await until(lambda: versions().get("Codex") == "9.8.7")
    assert not driver.runtime.settings.value.commands


def test_only_listed_commands_run_and_their_output_is_masked(sandbox):
    program = script(sandbox.home / "claude", f"echo {KEY} and sk-a...b1Ab")
    host = LocalHost(sandbox.environ | NO_AGENTS | {"OKAMI_CLAUDE_COMMAND": program})
    result = run_allowed(host, Settings(), Allowed("claude", ("--version",)))
    assert result.text == "sk-•••••• and ••••••"
    with pytest.raises(InvalidInputError, match="not on the allowlist"):
        run_allowed(host, Settings(), Allowed("claude", ("-p", "hello")))


def test_names_are_suggested_from_the_ssh_config_as_people_save_it(sandbox):
    (folder := sandbox.home / ".ssh" / "conf.d").mkdir(parents=True)
    (folder / "work").write_text('HOST = "db" *.corp !old # a note\n')
    config = b"\xef\xbb\xbfHost web web2\r\n  HostName 10.0.0.1\r\nInclude conf.d/* config\r\n"
    (folder.parent / "config").write_bytes(config)
    assert ssh_aliases(LocalHost(sandbox.environ)) == ["web", "web2", "db"]
