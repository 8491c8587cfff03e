import pytest

from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings
from tests.ssh.server import SshServer


@pytest.fixture
def server(tmp_path):
    with SshServer(tmp_path / "server") as running:
        yield running


@pytest.fixture
def registry(sandbox):
    """Makes a registry from the sandbox as it then is, like a new run of the app."""
    made = []

    def make(**environ):
        settings = Observable(load_settings(sandbox.folder.settings))
        made.append(Hosts(sandbox.folder, LocalHost(sandbox.environ | environ), settings))
        return made[-1]

    yield make
    for hosts in made:
        hosts.close()
