import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.sandbox import FIXTURES, Sandbox
from tests.transcripts import Claude, OpenCode

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # Never the user's own.

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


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


@pytest.fixture
def claude(sandbox: Sandbox) -> Claude:
    return Claude(sandbox.home)


@pytest.fixture
def opencode(sandbox: Sandbox):
    store = OpenCode(sandbox.home)
    yield store
    store.db.close()
