import pytest

from okami_desktop.domain.team import Health
from okami_desktop.runtime.teams.service import Teams
from tests.api.served import served
from tests.sandbox import eventually
from tests.teams.team import set_up


@pytest.fixture
async def api(tmux, sandbox):
    set_up(sandbox, "[team]\nmax_agents = 3")
    async with served(sandbox.environ) as api:
        yield api
    assert not api.failures


async def test_agents_are_spawned_read_steered_and_killed(api):
    members = api.runtime.service(Teams).members
    assert await api.get("/api/agents") == {"agents": [], "manager": None}
    backends = {each["name"]: each for each in (await api.get("/api/backends"))["backends"]}
    assert (backends["scripted"]["available"], backends["codex"]["available"]) == (True, False)

    text = {"data": "say Hello", "params": {"name": "w"}}
    made = await api("POST", "/api/agents", **text)
    assert made.body == {"id": "w", "status": "running", "session": "omar-agent-w"}
    await api("POST", "/api/agents", {"name": "sh", "command": "sh", "parent": "omar-agent-w"})
    sent = await api("POST", "/api/agents/sh/send", {"text": "echo $((6 * 7))", "enter": True})
    assert sent.body == {"status": "sent"}
    await eventually(lambda: members.value["sh"].last_output.endswith("42"))
    await eventually(lambda: members.value["w"].health is Health.IDLE)
    assert "42" in (await api.get("/api/agents/sh"))["output_tail"]
    assert (await api.get("/api/agents/w"))["output_tail"] == "prompt: say Hello\nanswer: Hello"
    for name in ("w", "sh"):
        await api("PUT", f"/api/agents/{name}/status", {"status": "Half\nway"})
    assert await api.get("/api/agents/omar-agent-w/summary") == {
        "id": "w",
        "health": "idle",
        "state": "idle",
        "task": "say Hello",
        "status": "Half way",
        "children": ["sh"],
    }
    assert (await api.get("/api/agents/sh"))["status_text"] == "Half way"

    for body, status in [
        ({"name": "w"}, 409),
        ({"name": "ea"}, 409),
        ({"name": "a b"}, 400),
        ({"backend": "scripted", "command": "sh"}, 400),
        ({"backend": "nope"}, 400),
        ({"model": "x; y"}, 400),
        ({"parent": "sh"}, 400),
        ({"parent": "nobody"}, 404),
        ({"mode": "skip"}, 403),
        ({"backend": "codex"}, 422),
        ({"workdir": "missing"}, 422),
    ]:
        assert (await api("POST", "/api/agents", body)).status == status, body
    assert (await api("POST", "/api/agents", {})).body["id"] == "1"
    assert (await api("POST", "/api/agents", {})).problem == (429, "LIMIT_REACHED")

    statuses = [(await api("DELETE", f"/api/agents/{name}")).status for name in ("ea", "w", "sh")]
    assert statuses == [403, 200, 404]
    assert [each["id"] for each in (await api.get("/api/agents"))["agents"]] == ["1"]


async def test_project_ids_are_never_given_out_again(api):
    for name in ("One", "Two"):
        await api("POST", "/api/projects", {"name": name})
    assert (await api("DELETE", "/api/projects/2")).body["status"] == "completed"
    assert (await api("DELETE", "/api/projects/2")).status == 404
    assert (await api("POST", "/api/projects", {"name": " "})).problem == (400, "INVALID_NAME")
    await api("POST", "/api/projects", {"name": "Três"})
    projects = (await api.get("/api/projects"))["projects"]
    assert projects == [{"id": 1, "name": "One"}, {"id": 3, "name": "Três"}]
