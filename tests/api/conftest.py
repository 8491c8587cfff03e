import pytest

from tests.api.served import served, without_agents
from tests.tasks.owner import configure


@pytest.fixture
async def api(sandbox):
    """A served sandbox, whose agent `scripted` does what each line of a prompt says."""
    configure(sandbox)
    async with served(without_agents(sandbox)) as api:
        yield api
    assert not api.failures
