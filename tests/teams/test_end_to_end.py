"""A whole team on the real CLIs and the loopback model, under `okami serve`."""

import asyncio
import json
from contextlib import closing

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.store.tasks import TaskStore
from tests.api.served import client, serving
from tests.real_clis.clis import CLAUDE, CODEX, Cli
from tests.real_clis.rig import PATIENCE_S, Rig, okami, say
from tests.sandbox import eventually, tokens
from tests.tasks.owner import running_in

NOTES = "Ana wants small commits. Project 1: alpha and beta."


@pytest.fixture
def rig(tmp_path):
    both = Cli("claude", "", CLAUDE.environ | CODEX.environ, CLAUDE.files | CODEX.files)
    with closing(Rig(tmp_path, both)) as rig:
        rig.box.data.mkdir()
        settings = f'[agent]\ndefault_command = "claude"\ndefault_workdir = "{rig.project}"'
        (rig.box.data / "config.toml").write_text(settings, "utf-8")
        yield rig


async def team_when(api, condition):
    async with asyncio.timeout(PATIENCE_S):
        while True:
            listed = await api.get("/api/agents")
            team = {each["id"]: each for each in [*listed["agents"], listed["manager"]]}
            if condition(team):
                return team
            await asyncio.sleep(0.05)


def prompts(rig, task_id):
    with closing(TaskStore(rig.box.folder.state)) as store:
        return "\n".join(e.text for e in store.messages(task_id, 0)[1] if e.role is Role.PROMPT)


def costs(rig, team):
    """What history counts for each member's session. The model's own log has to agree."""
    with closing(TaskStore(rig.box.folder.state)) as store:
        names = {each.id: task.name for task in store.load().tasks for each in task.sessions}
    found = {names[session.id]: session.usage for session in rig.sessions()}
    for session_id, name in names.items():
        served = [
            r["usage"] for r in rig.requests() if r["session"] == session_id and r["complete"]
        ]
        if tokens(found[name])["output"] != sum(usage["output"] for usage in served):
            return None
    return {name: found[name].cost_usd for name in team if name in found}


def is_settled(rig, team):
    expected = all(each["state"] == "idle" for each in team.values()) and costs(rig, team)
    return expected == pytest.approx({name: each["cost_usd"] for name, each in team.items()})


async def test_a_team_of_two_kinds_works_and_is_the_same_after_a_kill(rig):
    own_files = {name: (rig.box.home / name).read_text() for name in CODEX.files}
    alpha = f"FAKE_WRITE:alpha.txt {okami('complete', summary='alpha.txt is written')}"
    beta = f"{okami('report_status', text='Writing')} FAKE_WRITE:beta.txt {say('beta.txt too')}"
    goal = [
        okami("add_project", name="Two files"),
        okami("spawn_agent", name="alpha", backend="claude", task=alpha, project_id=1),
        okami("spawn_agent", name="beta", backend="codex", task=beta, project_id=1),
        okami("write_notes", text=NOTES),
    ]
    with serving(rig.environ) as server:
        async with client(server.url) as api:
            await api("POST", "/api/agents/ea/send", {"text": " ".join(goal)})
            # Our own tools ask nothing, and the workers' edits ask the user.
            team = await team_when(
                api, lambda team: [e["state"] for e in team.values()] == ["waiting"] * 2 + ["idle"]
            )
            assert not list(rig.project.glob("*.txt"))
            for name in ("alpha", "beta"):
                await asyncio.to_thread(allow, rig, team[name]["task_id"])
            before = await team_when(api, lambda team: is_settled(rig, team))
        server.kill()
    await eventually(lambda: not running_in(rig.project))

    assert sorted(path.name for path in rig.project.glob("*.txt")) == ["alpha.txt", "beta.txt"]
    assert [(e["id"], e["backend"], e["parent"]) for e in before.values()] == [
        ("alpha", "claude", "ea"),
        ("beta", "codex", "ea"),
        ("ea", "claude", None),
    ]
    own = [each["cost_usd"] for each in before.values()]
    assert min(own) > 0 and before["ea"]["subtree_cost_usd"] == pytest.approx(sum(own))
    roles = [json.dumps(body) for body in rig.bodies() if "You are `beta`" in json.dumps(body)]
    assert roles and "You are Codex" in roles[0]

    with serving(rig.environ) as server:
        async with client(server.url) as api:
            after = await team_when(api, lambda team: is_settled(rig, team))
            assert [e | {"last_output": ""} for e in after.values()] == [
                e | {"last_output": ""} for e in before.values()
            ]
            assert after["beta"]["status_text"] == "Writing"
            assert await api.get("/api/projects") == {"projects": [{"id": 1, "name": "Two files"}]}
            closing_words = f"{okami('complete_project', id=1)} {say('All done')}"
            await api("POST", "/api/agents/ea/send", {"text": closing_words})
            last = await team_when(api, lambda team: team["ea"]["last_output"] == "All done")

    assert list(last) == ["ea"] and last["ea"]["subtree_cost_usd"] >= sum(own)
    system = json.dumps(rig.bodies()[-1]["system"])
    assert all(part in system for part in ("Claude", NOTES, "1: Two files", "beta (codex, idle"))
    heard = prompts(rig, last["ea"]["task_id"])
    assert heard.count("[Result from alpha]\nalpha.txt is written") == 1
    assert heard.count("[Result from beta]\nbeta.txt too") == 1
    assert own_files == {name: (rig.box.home / name).read_text() for name in CODEX.files}
    assert "mcpServers" not in json.loads((rig.box.home / ".claude.json").read_text())


def allow(rig, task_id):
    """As `okami run` answers."""
    folder = rig.box.folder
    cursor = {"task_id": task_id, "prompt_id": "any", "revision": 0}
    (pending,) = call_owner(folder, "task.follow", cursor=cursor)["requests"]
    answer = {"task_id": task_id, "request_id": pending["id"], "reply": {"allowed": True}}
    call_owner(folder, "task.answer", answer=answer)
