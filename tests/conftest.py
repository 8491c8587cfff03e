import os
import shutil
from pathlib import Path

import pytest

from tests.sandbox import FIXTURES, Sandbox

os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture
def sandbox(tmp_path: Path):
    """An empty home with a data folder of its own."""
    box = Sandbox(tmp_path)
    yield box
    box.close()


@pytest.fixture
def recorded(sandbox: Sandbox) -> Sandbox:
    """The sandbox, with a copy of the home that the real CLIs wrote."""
    shutil.copytree(FIXTURES / "agents-home", sandbox.home, dirs_exist_ok=True)
    return sandbox
