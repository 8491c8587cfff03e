"""Hermes over ACP."""

from okami_desktop.runtime.agents.driving.acp import AcpDriver
from okami_desktop.runtime.agents.driving.driver import Command
from okami_desktop.runtime.agents.hermes.homes import DEFAULT


class HermesDriver(AcpDriver):
    def command(self) -> Command:
        return Command(["-p", DEFAULT, "acp"])
