import asyncio
import gzip
import re
import socket
from pathlib import Path

import pytest
from msgspec.structs import replace

from okami_desktop.domain.access import Scope
from okami_desktop.domain.settings import Api
from okami_desktop.runtime.api.http import guards
from okami_desktop.runtime.api.http.description import SIGNATURES
from okami_desktop.runtime.api.routing import ApiError
from okami_desktop.runtime.api.standing import Address, Listener
from tests.api.served import client, served, without_agents
from tests.sandbox import eventually

ROUTES = [(s.route, re.sub(r"\{.*?\}", "1", s.route.path)) for s in SIGNATURES]


async def make_key(api, *scopes):
    reply = await api("POST", "/api/auth/keys", {"name": "script", "scopes": scopes})
    assert reply.status == 201
    return reply.body["token"], reply.body["key"]


async def test_every_route_but_health_needs_a_token_with_its_scope(api):
    assert [path for route, path in ROUTES if not route.scope] == ["/api/health"]
    others = {
        scope: (await make_key(api, *set(Scope) - {scope, Scope.ADMIN}))[0] for scope in Scope
    }
    for route, path in ROUTES:
        if route.scope:
            for token in ("", "wrong"):
                assert (await api(route.method, path, token=token)).problem == (401, "UNAUTHORIZED")
            reply = await api(route.method, path, token=others[route.scope])
            assert reply.problem == (403, "MISSING_SCOPE"), path
    for path in ("/api/auth/bootstrap", "/nothing"):
        assert (await api("POST", path, token="")).status == 401
        assert (await api("POST", path)).problem == (404, "NOT_FOUND")


async def test_a_key_that_may_only_read_can_call_nothing_that_changes():
    assert [p for route, p in ROUTES if route.scope is Scope.READ and route.method != "GET"] == []


async def test_health_says_only_that_we_are_up_until_given_a_token(api, sandbox):
    assert (await api("GET", "/api/health", token="")).body == {"ok": True, "status": "ok"}
    assert (await api("HEAD", "/api/health", token="")).status == 200
    full = await api.get("/api/health")
    assert (full["apiVersion"], full["dataRoot"]) == (1, str(sandbox.data))
    assert {each["id"]: each["available"] for each in full["agents"]}["scripted"]


async def test_a_key_is_shown_once_stored_as_a_hash_and_dead_once_revoked(api, sandbox):
    token, key = await make_key(api, "read", "nonsense")
    assert (key["scopes"], key["tokenPrefix"], key["lastUsedAt"]) == (["read"], token[:22], None)
    task = await api("POST", "/api/tasks", {"cwd": "/", "agent": "scripted", "title": token})
    assert token not in task.body["task"]["title"]
    async with api.stream(f"/api/tasks/{task.body['task']['id']}/events", token=token) as events:
        assert (await events.next()).event == "ready"
        revoked = (await api("DELETE", f"/api/auth/keys/{key['id']}")).body["revoked"]
        assert revoked["lastUsedAt"] and revoked["revokedAt"]
        assert await events.next() is None
    assert (await api("GET", "/api/tasks", token=token)).status == 401
    assert (await api("DELETE", "/api/auth/keys/none")).problem == (404, "KEY_NOT_FOUND")
    stored = b"".join(path.read_bytes() for path in sandbox.data.iterdir() if path.is_file())
    assert token[-43:].encode() not in stored
    assert token[-43:] not in str(await api.get("/api/auth/keys"))


async def test_tokens_from_the_environment_work_and_a_visitors_key_narrows_them(
    sandbox, monkeypatch
):
    monkeypatch.setenv("OKAMI_BACKEND_PROXY_TOKEN", "proxy-secret-1")
    proxied = {"x-okami-proxy-token": "proxy-secret-1"}
    async with served(without_agents(sandbox)) as api:
        status = await api("GET", "/api/auth/status", token="", headers=proxied)
        assert status.body["proxyConfigured"] and not status.body["bootstrapAvailable"]
        reader, _key = await make_key(api, "read")
        assert (await api("GET", "/api/auth/keys", token=reader, headers=proxied)).status == 403
        basic = proxied | {"Authorization": "Basic YW5hOg=="}
        assert (await api("GET", "/api/auth/keys", token="", headers=basic)).status == 200


async def test_with_no_key_left_it_says_so(api):
    (key,) = (await api.get("/api/auth/keys"))["keys"]
    await api("DELETE", f"/api/auth/keys/{key['id']}")
    assert (await api("GET", "/api/tasks")).problem == (503, "NOT_CONFIGURED")


async def test_other_origins_and_hosts_are_refused_unless_listed(api, monkeypatch):
    async def health(**headers):
        return await api("GET", "/api/health", headers=headers)

    monkeypatch.setenv("OKAMI_ALLOWED_ORIGINS", "*, https://Panel.example/")
    for origin in ("https://evil.example", "null", "http://localhost:1", "*", ""):
        reply = await health(Origin=origin)
        assert reply.problem == (403, "FORBIDDEN_ORIGIN")
        assert "Access-Control-Allow-Origin" not in reply.headers
    for origin in (api.url, "https://panel.example"):
        assert (await health(Origin=origin)).headers["Access-Control-Allow-Origin"] == origin
    asked = await api("OPTIONS", "/api/tasks", token="", headers={"Origin": origin})
    assert "authorization" in asked.headers["Access-Control-Allow-Headers"]
    assert (await health(Host="okami.example")).problem == (403, "FORBIDDEN_HOST")
    listed = replace(api.runtime.settings.value, api=Api(allowed_hosts=("Okami.example",)))
    await api.runtime.change_settings(listed)
    assert (await health(Host="okami.example:443")).status == 200


@pytest.mark.parametrize(
    ("header", "on_loopback", "on_all"),
    [
        ("LOCALHOST:3001", True, True),
        ("[::1]:3001", True, True),
        ("192.0.2.7:3001", False, True),
        ("127.0.0.1.evil.example", False, False),
        ("evil.example@localhost", False, False),
        ("[", False, False),
        ("", False, False),
    ],
)
def test_which_host_headers_pass(header, on_loopback, on_all):
    def passes(address):
        try:
            guards.check_host(header, Address(address, 3001), Api())
        except ApiError:
            return False
        return True

    assert (passes("127.0.0.1"), passes("0.0.0.0")) == (on_loopback, on_all)


async def test_a_body_stops_at_two_million_bytes_however_it_is_sent(api):
    async def in_pieces():
        for _each in range(21):
            yield b" " * 100_000

    async def post(data, **headers):
        return await api("POST", "/api/auth/keys", data=data, headers=headers)

    assert (await post(b" " * 1000 + b"{}".ljust(1_999_000))).status == 201
    for data in (b" " * 1_000_000 * 2 + b" ", in_pieces()):
        assert (await post(data)).problem == (413, "BODY_TOO_LARGE")
    packed = await post(gzip.compress(b" " * 9_000_000), **{"Content-Encoding": "gzip"})
    assert packed.problem == (413, "BODY_TOO_LARGE")


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{", "INVALID_JSON"),
        (b"[]", "INVALID_JSON"),
        (b"\xff", "INVALID_JSON"),
        (b"[" * 100_000, "INVALID_JSON"),
        (b'{"cwd": "\\ud83d"}', "INVALID_JSON"),
        (b"", "INVALID_CWD"),
        (b'{"cwd": "/", "agent": 1}', "INVALID_AGENT"),
        (b'\xef\xbb\xbf{"cwd": "/",\r\n"agent": "nobody"}\r\n', "INVALID_AGENT"),
        (b'{"cwd": "/", "agent": "claude", "title": []}', "INVALID_TITLE"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bad_body_gets_a_400_that_names_its_field(api, body, code):
    assert (await api("POST", "/api/tasks", data=body)).problem == (400, code)


async def test_a_refusal_says_in_words_what_the_field_takes(api):
    claw, timer = "/api/mission-control/agent-runtimes/claw", "/api/hermes/systemd-timer/save"
    for method, path, body, code, words in (
        ("POST", "/api/tasks", {}, "CWD", "`cwd` is missing."),
        ("POST", "/api/tasks", {"cwd": " "}, "CWD", "Expected text that is not blank."),
        ("POST", "/api/tasks", {"title": "a\0"}, "TITLE", "Expected text without NUL."),
        ("POST", "/api/hermes/kanban/tasks", {"title": "a\0b"}, "TITLE", "one line"),
        ("POST", timer, {"unit": "a.timer", "onCalendar": ""}, "ON_CALENDAR", "not blank"),
        ("POST", "/api/auth/keys", {"name": "\x1b[2J"}, "NAME", "a name"),
        ("PUT", claw, {"commands": [{"command": "a|b"}]}, "COMMANDS", "`commands[0].command`"),
        ("PUT", claw, {"docsUrl": "https://a:hunter2@b"}, "DOCS_URL", "`docsUrl`: This seems"),
    ):
        reply = await api(method, path, body)
        assert reply.problem == (400, f"INVALID_{code}") and words in reply.body["error"]["message"]


async def test_a_fault_of_ours_is_a_500_that_gives_nothing_away(api, monkeypatch):
    monkeypatch.setattr(api.runtime.history, "usage", lambda *_given: {}["the inner secret"])
    reply = await api("GET", "/api/usage")
    assert reply.problem == (500, "INTERNAL_ERROR") and "inner" not in str(reply.body)


async def test_the_settings_switch_it_and_a_busy_port_leaves_the_app_running(api):
    runtime, listener = api.runtime, api.runtime.service(Listener)

    async def choose(**fields):
        await runtime.change_settings(replace(runtime.settings.value, api=Api(**fields)))

    listener.insisted = None
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        await choose(enabled=True, port=port)
        await eventually(lambda: api.failures)
        assert api.failures.pop() == listener.failure.value
        assert f"port {port} is in use" in listener.failure.value and not listener.url.value
    listener.retries.emit(None)
    assert await eventually(lambda: listener.url.value) == f"http://127.0.0.1:{port}"
    async with client(listener.url.value, api.token) as again:
        assert (await again.get("/api/tasks"))["tasks"] == []
    await choose(port=port)
    await eventually(lambda: not listener.url.value)
    with pytest.raises(ConnectionRefusedError):
        await asyncio.open_connection("127.0.0.1", port)
    assert Path(runtime.folder.path, "api-keys.json").stat().st_mode & 0o077 == 0
