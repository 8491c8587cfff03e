import pytest

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.local import LocalHost
from tests.backends.server import Server, hurry, stand


@pytest.fixture
async def runtime(sandbox, monkeypatch):
    hurry(monkeypatch)
    made, failures = Runtime(sandbox.folder, LocalHost(sandbox.environ)), []
    made.background.failures.subscribe(failures.append)
    yield made
    await made.stop()
    assert failures == []


@pytest.fixture
async def backends(runtime):
    return stand(runtime)


@pytest.fixture
async def server():
    async with Server() as started:
        yield started
