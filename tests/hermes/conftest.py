import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.sandbox import FIXTURES

EXPECTED = json.loads((FIXTURES / "hermes-home.expected.json").read_text())


@pytest.fixture
def hermes(sandbox):
    """The root of a copy of the home that real Hermes wrote."""
    shutil.copytree(FIXTURES / "hermes-home", sandbox.home, dirs_exist_ok=True)
    return sandbox.home / ".hermes"


def change(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
