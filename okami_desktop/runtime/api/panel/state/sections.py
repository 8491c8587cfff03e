"""All sections. Where two add to one list, this is their order."""

from okami_desktop.runtime.api.panel.state.agents import Agents
from okami_desktop.runtime.api.panel.state.cards import HermesCards, TaskCards
from okami_desktop.runtime.api.panel.state.machine import HostJobs, HostSkills, LogLines, Tools
from okami_desktop.runtime.api.panel.state.registry import AgentRuntimes, AppList, DocList
from okami_desktop.runtime.api.panel.state.section import Section
from okami_desktop.runtime.api.panel.state.sessions import Sessions
from okami_desktop.runtime.api.panel.state.spending import Spending
from okami_desktop.runtime.api.panel.state.standing import Standing

SECTIONS: tuple[type[Section], ...] = (
    *(Spending, Standing, Agents, Sessions, TaskCards, HermesCards),
    *(AppList, DocList, AgentRuntimes, Tools, HostSkills, HostJobs, LogLines),
)
