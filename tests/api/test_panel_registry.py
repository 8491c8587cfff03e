import stat

from okami_desktop.domain.settings import OtherRuntime
from okami_desktop.runtime.docs import library
from tests.api.panel import MC, SECRET, H, done, key_with, leaks
from tests.apps.site import GOOD_KEYS, Site
from tests.cron.schedulers import script

CLAW = f"{MC}/agent-runtimes/Open Claw"


async def test_an_app_is_merged_over_its_id_and_claims_nothing_unmeasured(api):
    sent = {"name": "Shop", "url": "shop.example", "status": "Online", "uptime": 99.9}
    assert (await api("PUT", f"{MC}/apps/shop", {"name": "Shop"})).problem == (400, "INVALID_URL")
    await done(api, "PUT", f"{MC}/apps/shop", sent)
    app = await done(api, "PUT", f"{MC}/apps/shop", {"env": "stage", "detail": "Storefront"})
    expected = {"id": "shop", "name": "Shop", "url": "https://shop.example", "env": "stage"}
    assert app == expected | {"detail": "Storefront", "status": "", "uptime": None}
    assert await api.get(f"{MC}/apps") == (await api.get(f"{MC}/state"))["apps"] == [app]
    for _twice in range(2):
        assert await done(api, "DELETE", f"{MC}/apps/shop") == {"deleted": True, "id": "shop"}
    assert (await api.get(f"{MC}/state"))["apps"] == []


async def test_a_document_keeps_its_id_and_its_secrets_through_a_round_trip(api, sandbox):
    text = f"# Deploy\n\nexport KEY={SECRET}\n"
    made = {"title": "Run/books", "body": "How we ship", "markdown": text}
    doc = await done(api, "PUT", f"{MC}/docs/runbooks", made)
    state = await api.get(f"{MC}/state")
    assert [doc] == await api.get(f"{MC}/docs") == state["docs"] and not leaks(SECRET, doc)
    assert (doc["id"], doc["title"], doc["body"]) == ("runbooks", "Run/books", "How we ship")

    changed = doc | {"title": "Deploys", "content": doc["content"] + "Then tag.\n"}
    await done(api, "PUT", f"{MC}/docs/runbooks", changed)
    file = sandbox.data / "docs" / "Deploys.md"
    assert file.read_text() == text + "Then tag.\n"
    stray = await api("PUT", f"{MC}/docs/runbooks", {"content": "export KEY=••••••"})
    assert stray.problem == (400, "INVALID_CONTENT") and SECRET in file.read_text()

    docs = library(str(sandbox.data))
    docs.rename(docs.open("Deploys.md"), "Shipping")  # As the view does.
    docs.create("runbooks")
    ids = {each["title"]: each["id"] for each in await api.get(f"{MC}/docs")}
    assert ids == {"Shipping": "runbooks", "runbooks": "runbooks.md"}
    await done(api, "DELETE", f"{MC}/docs/runbooks")
    assert [each["title"] for each in (await api.get(f"{MC}/state"))["docs"]] == ["runbooks"]
    assert len(docs.trash()) == 1
    docs.create("Plan {draft}")
    await done(api, "DELETE", f"{MC}/docs/Plan {{draft}}")
    assert len(docs.trash()) == 2


async def test_a_provider_is_really_tested_and_its_key_goes_nowhere_else(api):
    path, first = f"{MC}/apis/orchard", GOOD_KEYS[0]
    assert (await api("POST", f"{path}/test")).problem == (404, "PROVIDER_NOT_FOUND")
    claimed = {"name": "Orchard", "maskedValue": "***", "latency": 12, "status": "healthy"}
    listed = await done(api, "PUT", path, claimed)
    assert (listed["maskedValue"], listed["latency"], listed["status"]) == ("", None, "")
    assert (await done(api, "POST", f"{path}/test"))["verified"] is False
    with Site() as site:
        await done(api, "PUT", path, {"url": f"{site.url}/v1", "key": "wrong-orchard-key-0"})
        refused = await done(api, "POST", f"{path}/test")
        assert (refused["healthy"], refused["verified"]) == (False, True)
        assert "401" in refused["message"] and not leaks("wrong-orchard-key-0", refused)

        stub = await done(api, "POST", f"{path}/rotate", {"currentMaskedValue": "***"}, 501)
        assert stub["rotated"] is False
        assert (await done(api, "POST", f"{path}/rotate", {"key": first}))["rotated"]
        await done(api, "POST", f"{path}/rotate", {"key": "wrong-orchard-key-3"}, 422)
        await done(api, "PUT", path, {"url": f"{site.url}/other"}, 400)
        passed = await done(api, "POST", f"{path}/test")
        assert passed["healthy"] and passed["latency"] > 0 and "small, large" in passed["message"]
        assert site.requests[-1][1]["authorization"] == f"Bearer {first}"
    state = await api.get(f"{MC}/state")
    assert [each["status"] for each in state["apiKeys"]] == ["healthy"]
    assert not leaks(first, state)
    await done(api, "DELETE", path)
    assert (await api.get(f"{MC}/state"))["apiKeys"] == []


async def test_only_an_admin_widens_the_file_scopes_and_the_allowlist(api, sandbox):
    program = script(sandbox.home / "bin" / "claw", 'echo "claw $*"')
    listed = [{"command": f"{program} gateway status --json"}, {"command": f"{program} wipe"}]
    claw = {"command": program, "home": "~/claw", "configPath": "~/claw/c.json", "commands": listed}
    writer = await key_with(api, "write", "ssh")
    file = {"path": "~/claw/c.json", "content": "{}"}

    async def run(words):
        return await api("POST", f"{H}/command", {"command": f"{program} {words}"}, token=writer)

    asked = await done(api, "PUT", CLAW, claw, token=writer)
    assert (asked["id"], asked["status"]) == ("open-claw", "pending-approval")
    assert asked["workspacePath"] == "~/.agents/workspaces/open-claw"
    assert asked in (await api.get(f"{MC}/state"))["agentRuntimes"]
    assert (await run("status")).status == 403
    assert (await api("POST", f"{H}/files/write", file)).problem == (400, "INVALID_PATH")
    assert not api.runtime.settings.value.runtimes

    await done(api, "PUT", CLAW, claw)
    registered = {"open-claw": OtherRuntime(program, "~/claw", ("~/claw/c.json",))}
    assert api.runtime.settings.value.runtimes == registered
    assert (await run("status")).body == {"exitCode": 0, "output": "claw status"}
    assert (await run("gateway status --json")).status == 200
    await done(api, "POST", f"{H}/files/write", file)

    await done(api, "PUT", CLAW, {"home": "~"}, 403, token=writer)
    more = {"summary": "Mine", "commands": [{"command": f"{program} doctor --fix"}]}
    assert (await done(api, "PUT", CLAW, more, token=writer))["summary"] == "Mine"
    await done(api, "PUT", CLAW, {"name": "Claw"})
    for words in ("doctor --fix", "wipe", "status; id"):
        assert (await run(words)).status == 403
    assert api.runtime.settings.value.runtimes == registered

    assert (await api("PUT", CLAW, {"command": "a; b"})).problem == (400, "INVALID_COMMAND")
    assert (await api("PUT", CLAW, {"home": "here"})).problem == (400, "INVALID_HOME")
    assert (await api("PUT", f"{MC}/agent-runtimes/git", {})).problem == (400, "INVALID_ID")
    await done(api, "DELETE", CLAW, token=writer)
    assert (await run("status")).status == 403


async def test_renewing_a_runtimes_key_revokes_the_last_one(api, sandbox):
    env = sandbox.home / "work" / ".okami.env"
    wanted = {"name": "Claw's", "workspacePath": "~/work", "recommendedScopes": ["read", "logs"]}

    async def connect(**body):
        reply = await done(api, "POST", f"{CLAW}/connect", body, 201)
        token = dict(line.split("=", 1) for line in env.read_text().splitlines())["OKAMI_API_KEY"]
        assert not leaks(token, reply, await api.get(f"{MC}/state"))
        return reply, token

    reply, first = await connect(runtime=wanted)
    assert reply["runtime"]["status"] == "connected" and reply["injection"]["saved"]
    assert list(api.runtime.settings.value.runtimes) == ["open-claw"]
    assert f"OKAMI_API_BASE_URL={api.url}\n" in env.read_text()
    await done(api, "GET", f"{H}/logs", token=first)
    await done(api, "PUT", f"{MC}/apps/x", {}, 403, token=first)
    env.chmod(0o644)
    _reply, second = await connect()
    assert stat.S_IMODE(env.stat().st_mode) == 0o600
    await done(api, "GET", f"{MC}/apps", status=401, token=first)
    await done(api, "GET", f"{MC}/apps", token=second)

    # What a lesser key asks for is not granted by an admin's bare renewal.
    greedy = {"recommendedScopes": ["admin"], "workspacePath": "~/elsewhere"}
    await done(api, "PUT", CLAW, greedy, token=await key_with(api, "write"))
    reply, third = await connect(runtime={"workspacePath": "~/work"})
    assert reply["apiKey"]["scopes"] == ["read"]

    blocked = {"runtime": {"workspacePath": "~/work/.okami.env/below"}}
    reply = await done(api, "POST", f"{CLAW}/connect", blocked, 201)
    assert (reply["runtime"]["status"], reply["injection"]["saved"]) == ("key-ready", False)
    await done(api, "GET", f"{MC}/apps", status=401, token=third)
    await done(api, "DELETE", CLAW)
    keys = (await api.get("/api/auth/keys"))["keys"]
    assert {key["name"] for key in keys if not key["revokedAt"]} == {"tests", "limited"}
    assert "okami_key_" not in (sandbox.data / "secrets.json").read_text()
