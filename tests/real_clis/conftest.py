from contextlib import closing

import pytest

from tests.real_clis.clis import CLIS, HERMES
from tests.real_clis.rig import Rig


@pytest.fixture(params=CLIS)
def rig(request, tmp_path):
    """Each CLI in turn; a test picks some with `only`."""
    with closing(Rig(tmp_path, (CLIS | {"hermes": HERMES})[request.param])) as rig:
        yield rig
