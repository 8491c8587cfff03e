"""What the user has listed: apps, providers, documents and runtimes."""

from okami_desktop.domain.contract import Overview, Service, State
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.panel.apps import app_item, provider_item
from okami_desktop.runtime.api.panel.documents import Documents
from okami_desktop.runtime.api.panel.runtimes import Runtimes
from okami_desktop.runtime.api.panel.state.encoding import masked_already
from okami_desktop.runtime.api.panel.state.section import Build, Section, Sources
from okami_desktop.runtime.apps.service import shared_apps

ROOM_FOR_DOCS = 300_000  # Characters. Every change sends the whole state again.


class AppList(Section):
    name = "apps"

    def writes(self) -> Sources:
        return (self.runtime.service(shared_apps).changed,)

    def drifts(self) -> Sources:
        return (self.runtime.minute,)  # A damaged file may have been mended.

    async def prepare(self) -> Build:
        service = self.runtime.service(shared_apps)

        def read() -> State:
            registry = service.read()
            apps = tuple(map(app_item, registry.endpoints))
            health = (
                Service(app.name, app.uptime, "healthy" if app.status == "Online" else "watch")
                for app in apps
                if app.status
            )
            providers = tuple(map(provider_item, registry.providers))
            return State(overview=Overview(tuple(health)), apps=apps, api_keys=providers)

        return read


class DocList(Section):
    name, rest_s = "docs", 0.25

    def writes(self) -> Sources:
        return (self.runtime.service(Documents).library.changed,)

    async def prepare(self) -> Build:
        documents = self.runtime.service(Documents)

        def read() -> State:
            self.watch(self.runtime.host, [str(documents.library.folder)])
            return State(docs=tuple(map(masked_already, documents.all(ROOM_FOR_DOCS))))

        state = await documents.ask(read)
        return lambda: state


class AgentRuntimes(Section):
    name = "runtimes"

    def writes(self) -> Sources:
        runtime = self.runtime
        return runtime.service(Runtimes).changed, runtime.settings, runtime.service(Keys).all

    async def prepare(self) -> Build:
        state = State(agent_runtimes=tuple(self.runtime.service(Runtimes).all()))
        return lambda: state
