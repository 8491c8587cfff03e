import pytest

from tests.terminals.rig import Tmux, running


@pytest.fixture
def tmux(sandbox):
    server = Tmux(sandbox)
    yield server
    server.crash()


@pytest.fixture
async def terminals(sandbox, tmux):
    async with running(sandbox) as service:
        yield service
