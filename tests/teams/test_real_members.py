"""What only a real CLI shows: its costs, its system prompt and its reading of @."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from okami_desktop.assets import asset_path
from okami_desktop.domain.errors import LimitError
from okami_desktop.domain.settings import TeamCaps
from okami_desktop.domain.status import Need
from okami_desktop.domain.team import Health
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig, say
from tests.sandbox import Sandbox, eventually
from tests.ssh.server import SshServer
from tests.teams.team import set_up, spawn, teamed


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path, CLAUDE)) as rig:
        rig.box.data.mkdir()
        set_up(rig.box)
        yield rig


async def test_at_the_spend_cap_the_team_stops_until_the_user_acts(rig):
    async with teamed(rig.environ) as team:
        team.configure(team=TeamCaps(max_spend_usd=0.001))
        await team.hire("busy", "say On", "wait")
        await team.owner.saying(team.id("busy"), "On")
        await team.hire("dear", "Say hello", agent="claude")
        await team.until(busy=Health.ERROR, ea=Health.QUEUED)
        assert team.needs() == [("ea", Need.FAILED)] and team.teams.is_held(team.id("ea"))
        with pytest.raises(LimitError, match="max_spend_usd"):
            await team.hire("more", "say Hi")
        await team.teams.kill("dear")
        assert team.teams.spending.value.is_at_cap
        assert team.teams.find("ea").subtree_cost_usd == team.teams.spending.value.spent_usd

        team.teams.budget.count_anew()
        await team.until(ea=Health.IDLE)
        assert "[News from busy]\nIts run did not finish (cap)" in team.heard("ea")[-1]
        assert team.needs() == [("ea", Need.FINISHED)]


async def test_the_users_prompt_wins_and_an_agents_mention_reads_no_file(rig):
    secret = rig.box.home / "private.txt"
    secret.write_text("The private words")
    (prompts := Path(rig.box.folder.path, "prompts")).mkdir()
    ours = Path(asset_path("prompts", "worker.md")).read_text("utf-8")
    (prompts / "worker.md").write_text("\ufeff$name costs $5.\r\n" + ours, "utf-8")
    async with teamed(rig.environ) as team:
        await team.tell("ea", spawn("w", f"Read @{secret}", backend="claude"))
        await eventually(lambda: team.heard("ea"))
        team.tasks.book.change(team.id("w"), resumes=False)  # A fresh session is told it again.
        await team.turn("w", "Go on")
        assert "The private words" not in json.dumps(rig.bodies())
        await team.turn("w", f"Read @{secret}")
        assert "The private words" in json.dumps(rig.bodies())
    assert "w costs $5.\\n# Your role" in json.dumps(rig.bodies()[0]["system"])


async def test_a_worker_on_a_host_is_a_leaf_whose_result_arrives(rig, tmp_path):
    here = Sandbox(tmp_path / "here")
    here.data.mkdir()
    set_up(here)
    with SshServer(tmp_path, environ=rig.environ) as server:
        server.add_to(here)
        async with teamed(here.environ) as team:
            await team.tell("ea", spawn("far", say("From afar"), backend="claude", host="box"))
            assert "box:" in (await team.owner.answer(team.id("ea"))).call.target
            await eventually(lambda: team.heard("ea"))
            assert team.heard("ea") == ["[Result from far]\nFrom afar"]
    sent = json.dumps(rig.bodies())
    assert "a worker on a remote host" in sent and "spawn_agent" not in sent
