import pytest

from tests.teams.team import set_up, teamed
from tests.terminals.rig import Tmux


@pytest.fixture
def tmux(sandbox):
    """Name it before `team`."""
    yield (server := Tmux(sandbox))
    server.crash()


@pytest.fixture
async def team(sandbox):
    set_up(sandbox)
    async with teamed(sandbox.environ) as team:
        yield team


@pytest.fixture
def gate(sandbox):
    """A file that a scripted agent can wait for."""
    return sandbox.home / "gate"
