"""A second machine: a real sshd with a home of its own."""

import pytest

from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings
from tests.ssh.server import SshServer
from tests.window.conftest import driver, pytest_asyncio_loop_factories, pytest_itemcollected

__all__ = ["driver", "pytest_asyncio_loop_factories", "pytest_itemcollected"]


@pytest.fixture
def server(tmp_path, sandbox):
    with SshServer(
        tmp_path / "server", environ={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    ) as server:
        server.add_to(sandbox, "box")
        yield server


@pytest.fixture
def history(server, sandbox):
    """The sandbox's history, connected to the server."""
    local, folder = LocalHost(sandbox.environ), sandbox.folder
    hosts = Hosts(folder, local, Observable(load_settings(folder.settings)))
    hosts.connect_all(20)
    sandbox.history = History(folder.history, local, Prices({}), hosts)
    yield sandbox.history
    hosts.close()
