import shutil
from contextlib import AsyncExitStack

import pytest

from tests.api.panel import MC, SECRET, H, done, leaks, state_where, titles
from tests.api.served import served, without_agents
from tests.cron.schedulers import ScratchCrontab, ScratchSystemd, needs_analyze
from tests.real_clis.rig import HERMES_PROGRAM
from tests.sandbox import FIXTURES, NO_AGENTS
from tests.ssh.passwords import PASSWORD, password_server
from tests.ssh.server import USER, SshServer, make_key
from tests.transcripts import put

CRONTAB = f"# Sync\n0 9 * * * sync --token {SECRET}\nMAILTO=me\n@daily tidy\n"


@pytest.fixture
def hermes(sandbox):
    shutil.copytree(FIXTURES / "hermes-home", sandbox.home, dirs_exist_ok=True)
    return sandbox.home / ".hermes"


async def test_real_hermes_makes_a_card_that_the_next_state_has(sandbox, hermes):
    environ = without_agents(sandbox) | {"OKAMI_HERMES_COMMAND": str(HERMES_PROGRAM)}
    async with served(environ) as api:
        before = await api.get(f"{H}/kanban/tasks")
        assert [board["slug"] for board in before["boards"]] == ["default", "website"]
        assert {row["_board_slug"] for row in before["tasks"]} == {"default", "website"}
        await api.get(f"{MC}/state")
        card = {"title": "--Fix “it”", "body": f"Use {SECRET}", "priority": "2", "board": "website"}
        made = await done(api, "POST", f"{H}/kanban/tasks", card)
        assert (made["title"], made["priority"], made["status"]) == (card["title"], 2, "ready")
        assert card["title"] in titles(await api.get(f"{MC}/state"))["Todo"]
        after = await api.get(f"{H}/kanban/tasks")
        assert made in after["tasks"] and not leaks(SECRET, after)
        nobody = await api("POST", f"{H}/kanban/tasks", {"title": "x", "assignee": "nobody"})
        assert nobody.problem == (400, "INVALID_ASSIGNEE")


async def test_files_keep_their_secrets_and_stay_in_scope(api, sandbox, hermes):
    env = put(hermes / ".env", text := "# Mine\r\nORCHARD_API_KEY=plum-81-quince-4\r\n")
    put(hermes / "logs/agent.log", "2027-01-02 09:00:00,000 ERROR run: plum-81-quince-4 no\n", "ab")
    assert str(env) in [each["path"] for each in await api.get(f"{H}/files")]
    read = await api.get(f"{H}/files/read?path=~/.hermes/.env")
    logs = await api.get(f"{H}/logs", lines=1)
    assert "ERROR [local/hermes/default] run: •••••• no" in logs["logs"] and not logs["error"]
    assert not leaks("plum-81", read, logs)

    async def write(content, path="~/.hermes/.env", **more):
        return await api("POST", f"{H}/files/write", {"path": path, "content": content} | more)

    assert (await write(read["content"] + "A=1\n", version=read["version"])).body["saved"]
    assert (await write("B=2\n", version=read["version"])).status == 409
    for placeholder in ("configured", "••••••"):
        assert (await write(f"ORCHARD_API_KEY={placeholder}\n")).problem == (400, "INVALID_CONTENT")
    assert env.read_bytes() == f"{text}A=1\r\n".encode()
    assert (hermes / ".env.okami-backup").read_bytes() == text.encode()
    assert (await write("a: [", "~/.hermes/config.yaml")).problem == (400, "INVALID_CONTENT")
    assert (await write("x", "~/.hermes/../.bashrc")).problem == (400, "INVALID_PATH")
    assert not (sandbox.home / ".bashrc").exists()


@needs_analyze
async def test_a_job_is_saved_from_what_the_state_showed(sandbox, tmp_path):
    crontab = ScratchCrontab(tmp_path / "cron", CRONTAB.encode())
    systemd = ScratchSystemd(tmp_path / "systemd")
    systemd.install("user", "sync", "OnBootSec=5min\nOnCalendar=weekly")
    async with served(without_agents(sandbox) | crontab.environ | systemd.environ) as api:

        async def save(line, original=None):
            return await api("POST", f"{H}/cron/save", {"line": line, "original": original})

        state = await api.get(f"{MC}/state")
        sync, tidy, _timer = state["hermes"]["jobs"]
        assert (sync["hour"], tidy["hour"]) == ("9", "") and not leaks(SECRET, state)
        assert (await save(sync["raw"].replace("0 9", "30 7"), sync["raw"])).body["saved"]
        await save("# @daily tidy", "@daily tidy")
        for _twice in range(2):
            await save("*/5 * * * * ping")
        for wrong in ("61 * * * * x", "soon", "* * * * * a\n* * * * * b", " "):
            assert (await save(wrong)).problem == (400, "INVALID_LINE")
        expected = CRONTAB.replace("0 9", "30 7").replace("@", "#okami-paused# @")
        assert crontab.file.read_text() == expected + "*/5 * * * * ping\n"

        path, timer = f"{H}/systemd-timer/save", {"unit": "sync.timer", "onCalendar": "daily"}
        await done(api, "POST", path, timer | {"unit": "other.timer"}, 404)
        await done(api, "POST", path, timer | {"onCalendar": "whenever"}, 400)
        await done(api, "POST", path, timer)
        jobs = (await api.get(f"{MC}/state"))["hermes"]["jobs"]
        schedules = ["30 7 * * *", "@daily", "*/5 * * * *", "*-*-* 00:00:00; OnBootSec=5min"]
        assert [job["schedule"] for job in jobs] == schedules


async def test_a_script_sets_up_a_real_host_and_acts_on_it(api, sandbox, tmp_path):
    crontab = ScratchCrontab(tmp_path / "cron")
    with SshServer(tmp_path / "server", environ=NO_AGENTS | crontab.environ) as server:
        shutil.copytree(FIXTURES / "hermes-home", server.home, dirs_exist_ok=True)
        locked = make_key(tmp_path / "locked", "open sesame", "ecdsa")
        server.authorized_keys.write_text(locked.with_suffix(".pub").read_text())
        private = "\ufeff" + locked.read_text().replace("\n", "\r\n")  # As Notepad saves it.
        upload = {"name": "vps", "privateKey": private}
        for wrong in ({}, {"passphrase": "no"}):
            refused = await api("POST", f"{H}/ssh/keys", upload | wrong)
            assert refused.problem == (400, "INVALID_PASSPHRASE")
        public = {"privateKey": server.key.with_suffix(".pub").read_text()}
        assert (await api("POST", f"{H}/ssh/keys", public)).problem == (400, "INVALID_PRIVATE_KEY")
        key = await done(api, "POST", f"{H}/ssh/keys", upload | {"passphrase": "open sesame"})
        address = {"sshHost": "127.0.0.1", "sshUser": USER, "sshPort": str(server.port)}
        config = await done(api, "PUT", f"{H}/config", address | {"dailyBudget": "$3"})
        assert (config["sshKeyPath"], config["dailyBudget"]) == (key["keyRef"], "$3")
        assert api.runtime.settings.value.hosts[config["host"]].target == server.target
        line = private.splitlines()[2]
        assert not any(
            line.encode() in f.read_bytes() for f in sandbox.data.rglob("*") if f.is_file()
        )

        new = await done(api, "POST", f"{H}/ssh/test")
        assert (new["ok"], new["hostKey"]["fingerprint"]) == (False, server.fingerprint)
        wrong = await done(api, "POST", f"{H}/ssh/test", {"hostKeyFingerprint": "SHA256:other"})
        assert not wrong["ok"] and server.logins == 0
        assert (await api("GET", f"{H}/status")).problem == (503, "HOST_DOWN")
        trust = {"hostKeyFingerprint": server.fingerprint}
        assert (await done(api, "POST", f"{H}/ssh/test", trust))["ok"]

        status = await api.get(f"{H}/status")
        assert status["stdout"].split()[1:] == [USER, "/usr/bin/true", "hermes_home_ok"]
        assert "hermes_home_ok" not in (await api.get(f"{H}/status", host="local"))["stdout"]
        assert (await api("GET", f"{H}/status?host=x")).problem == (404, "HOST_NOT_FOUND")
        await done(api, "POST", f"{H}/files/write", {"path": "~/.hermes/SOUL.md", "content": "Hi"})
        await done(api, "POST", f"{H}/cron/save", {"line": "@daily tidy"})
        assert (server.home / ".hermes/SOUL.md").read_text() == "Hi"
        assert crontab.file.read_text() == "@daily tidy\n"
        up = await state_where(api, lambda s: s["hermes"]["sessions"] and s["hermes"]["jobs"])
        assert up["hermes"]["sshStatus"]["status"] == "connected" and up["status"]["healthy"]
        assert any(titles(up).values()) and server.logins == 2  # The trial, and the one kept.

        server.stop()
        down = await state_where(api, lambda state: not state["status"]["healthy"])
        assert config["host"] in down["status"]["detail"] and titles(down) == titles(up)
        make_key(server.host_key)
        server.start()
        changed = await done(
            api, "POST", f"{H}/ssh/test", {"hostKeyFingerprint": server.fingerprint}
        )
        assert not changed["ok"] and "has changed" in changed["error"] and not changed["hostKey"]

    (sandbox.data / "config.toml").write_text("")
    await state_where(api, lambda state: not state["hermes"]["sshHost"])
    saved = await api("POST", f"{H}/cron/save", {"line": "@daily tidy"})
    assert saved.problem == (409, "HOST_REMOVED")
    assert (await done(api, "PUT", f"{H}/config", {"sshHost": ""}))["host"] == "local"


async def test_a_password_is_for_one_login_only(api, tmp_path):
    async with AsyncExitStack() as stack:
        first, second = [await stack.enter_async_context(password_server(tmp_path)) for _ in "12"]
        stack.push_async_callback(api.runtime.hosts.stop)  # The servers wait for their sessions.
        ports = [int(each.target.rpartition(":")[2]) for each in (first, second)]
        login = {"host": "127.0.0.1", "user": "me", "port": ports[0], "password": PASSWORD}
        stored = await done(api, "POST", f"{H}/ssh/password", login)
        config = await done(api, "PUT", f"{H}/config", {"hostKeyFingerprint": first.fingerprint})
        assert (config["link"], config["sshPasswordRef"]) == ("up", stored["passwordRef"])
        assert not leaks(PASSWORD, stored, config)

        elsewhere = {"sshPort": ports[1], "hostKeyFingerprint": second.fingerprint}
        assert not (await done(api, "POST", f"{H}/ssh/test", elsewhere))["ok"]
        assert (await done(api, "PUT", f"{H}/config", elsewhere))["sshPasswordRef"] == ""
        await done(api, "PUT", f"{H}/config", {"sshPort": ports[0]})
        assert list(api.runtime.settings.value.hosts) == [config["host"]]
        first.guesses.clear()
        other = await done(api, "PUT", f"{H}/config", {"sshUser": "you"})
        assert not (await done(api, "POST", f"{H}/ssh/test"))["ok"]
        assert other["host"] == config["host"] and first.guesses == second.guesses == []
