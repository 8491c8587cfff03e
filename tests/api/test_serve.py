import json
import socket

from tests.api.served import client, serving, without_agents


async def test_a_first_key_is_left_in_a_private_file_and_keys_are_managed_meanwhile(sandbox):
    with serving(without_agents(sandbox) | {"OKAMI_API_TOKEN": ""}) as server:
        first = sandbox.data / "api-token"
        assert first.stat().st_mode & 0o077 == 0
        reader = sandbox.run("keys", "add", "wall display").stdout.strip()
        async with client(server.url, first.read_text().strip()) as api:
            assert (await api.get("/api/auth/status"))["keyCount"] == 2
            assert (await api("GET", "/api/tasks", token=reader)).status == 200
            assert (await api("POST", "/api/tasks", token=reader)).status == 403
            assert sandbox.run("keys", "revoke", "wall display").returncode == 0
            assert (await api("GET", "/api/tasks", token=reader)).status == 401
    assert server.returncode == 0
    keys = json.loads(sandbox.run("keys", "list", "--json").stdout)["keys"]
    assert [(key["scopes"], bool(key["revokedAt"])) for key in keys] == [
        (["admin"], False),
        (["read"], True),
    ]


def test_a_busy_or_bad_port_is_named(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        busy = sandbox.run("serve", OKAMI_API_PORT=port)
    assert busy.returncode == 1 and f"port {port} is in use" in busy.stderr
    bad = sandbox.run("serve", "--port", "70000")
    assert bad.returncode == 2 and "70000" in bad.stderr
