from contextlib import closing

import pytest

from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig
from tests.tasks.owner import configure, owning, owning_rig


@pytest.fixture
def rig(request, tmp_path):
    """Claude Code, which starts quickest, unless a test picks others with `only`."""
    with closing(Rig(tmp_path, CLIS[getattr(request, "param", "claude")])) as rig:
        yield rig


@pytest.fixture
async def real(rig):
    """An owner whose tasks go to the rig's CLI."""
    async with owning_rig(rig) as owner:
        yield owner
    assert not owner.failures


@pytest.fixture
async def scripted(sandbox):
    configure(sandbox, mute="hang", crashing="die Segmentation fault at main.js:429:7")
    async with owning(sandbox.environ) as owner:
        yield owner
    assert not owner.failures
