"""All hosts by name, and how each one stands."""

from okami_desktop.domain.hosts import LOCAL, HostDownError, HostState
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.observable import Observable


class Hosts:
    def __init__(self, folder: DataFolder, local: Host, settings: Observable[Settings]) -> None:
        self.local = local
        self.states = Observable[tuple[HostState, ...]]((HostState(LOCAL),))  # This machine first.
        self._folder, self._settings = folder, settings

    @property
    def names(self) -> list[str]:
        return [LOCAL, *self._settings.value.hosts]

    def get(self, name: str) -> Host:
        """From any thread, without waiting. Raises HostDownError unless it is connected."""
        if name == LOCAL:
            return self.local
        raise HostDownError(_("{host} is not connected.").format(host=name))
