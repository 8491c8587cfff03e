from okami_desktop.domain.team import Health, in_tree_order
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.demo.team import write_team
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.teams import standing
from okami_desktop.runtime.teams.service import Teams
from tests.sandbox import eventually


async def test_the_demos_team_is_at_work_within_its_cap_and_can_be_stopped(sandbox):
    write_team(sandbox.folder, str(sandbox.home))
    runtime = Runtime(sandbox.folder, LocalHost(sandbox.environ), is_demo=True)
    runtime.start()
    try:
        await standing.run(runtime)
        teams = runtime.service(Teams)
        await eventually(lambda: all(each.cost_usd for each in teams.members.value.values()))
        tree = list(in_tree_order(teams.members.value))
        assert [each.depth for each in tree] == [0, 1, 2, 2, 2, 1]
        assert [each.health for each in tree].count(Health.RUNNING) == 2
        assert 1 < teams.spending.value.spent_usd < teams.spending.value.cap_usd / 2
        assert len(teams.projects.value) == 2 and "release" in teams.notes.value
        await teams.stop("ea")
        assert {each.health for each in teams.members.value.values()} == {Health.IDLE}
    finally:
        await runtime.stop()
