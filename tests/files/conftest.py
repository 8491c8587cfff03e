import pytest

from okami_desktop.runtime.files.service import Files
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings
from tests.files.samples import PROJECT


@pytest.fixture
def make_files(sandbox):
    made = []

    def make(home):
        settings = Observable(load_settings(sandbox.folder.settings))
        made.append(hosts := Hosts(sandbox.folder, LocalHost(sandbox.environ), settings))
        hosts.connect_all(20)
        return Files(hosts, settings, lambda host: [str(home / PROJECT)])

    yield make
    for hosts in made:
        hosts.close()


@pytest.fixture
def files(sandbox, make_files):
    return make_files(sandbox.home)
