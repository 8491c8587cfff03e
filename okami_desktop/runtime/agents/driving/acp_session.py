"""Opens an ACP session and keeps its settings. AcpDriver adds the turns."""

import asyncio
from contextlib import suppress

from okami_desktop import __version__
from okami_desktop.domain.driving import Choices, Launch, Offer, Opened, Option, Switched
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.acp_settings import Settings
from okami_desktop.runtime.agents.driving.driver import Command, Json, Link
from okami_desktop.runtime.agents.driving.rpc import RpcDriver, RpcError
from okami_desktop.runtime.agents.records import text_of

VERSION = 1
AUTH_REQUIRED = -32000
# Gemini CLI gives the provider's HTTP status as the code.
FAULTS = {AUTH_REQUIRED: Fault.LOGIN, 401: Fault.LOGIN, 429: Fault.RATE_LIMIT}
# It takes up a sign-in that exists. Other methods start a new one, or change the user's settings.
SILENT_LOGIN = "cursor_login"
LOGIN_S = 15
NO_BROWSER = {"NO_BROWSER": "true", "NO_OPEN_BROWSER": "1"}


class AcpSession(RpcDriver):
    commands_wait_s = 0.1  # They follow the new session at once, if the agent has any.
    # Loading replays the history, but some agents resume an unknown session as a new one.
    prefers_resume = False

    def __init__(self, launch: Launch, link: Link) -> None:
        super().__init__(launch, link)
        self.session_id = ""
        self.settings = Settings()
        self.commands: tuple[Option, ...] = ()
        self._has_commands = asyncio.Event()
        self._abilities: Json = {}
        self._offer: Offer | None = None
        self._model, self._is_planning = "", False

    @property
    def takes_images(self) -> bool:
        return bool((self._abilities.get("promptCapabilities") or {}).get("image"))

    def command(self) -> Command:
        return Command([], NO_BROWSER)

    async def open(self) -> None:
        try:
            session = await self._start()
        except RpcError as error:
            raise refusal(error) from error
        self.settings.read(session)
        self._is_planning = self.settings.is_planning
        with suppress(TimeoutError):
            async with asyncio.timeout(self.commands_wait_s):
                await self._has_commands.wait()
        self.session_id = session.get("sessionId") or self.launch.session_id
        if not self.session_id:
            raise KeyError("sessionId")
        self.link.emit(Opened(self.session_id))
        self._report()

    async def choose(self, choices: Choices) -> None:
        for category, value in self.settings.changes(choices):
            method, params = self.settings.request(category, value)
            result = await self.call(method, {"sessionId": self.session_id, **params})
            self.settings.confirm(category, value)
            self.settings.read(result)
            self._report()

    def updated(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "available_commands_update":
                self.commands = tuple(
                    Option(each["name"], description=each.get("description") or "")
                    for each in update["availableCommands"]
                )
                self._has_commands.set()
                self._report()
            case "config_option_update" | "current_mode_update":
                self.settings.read(update)
                self._report()

    async def _start(self) -> Json:
        client = {"name": "okami-desktop", "title": "Okami Desktop", "version": __version__}
        agent = await self.call(
            "initialize",
            {
                "protocolVersion": VERSION,
                "clientInfo": client,
                "clientCapabilities": {"elicitation": {"form": {}}},
            },
        )
        if agent["protocolVersion"] != VERSION:
            words = _("The agent speaks ACP version {theirs}, and Okami only version {ours}.")
            cause = words.format(theirs=agent["protocolVersion"], ours=VERSION)
            raise AgentError(cause, Fault.SETUP)
        self._abilities = agent.get("agentCapabilities") or {}
        try:
            return await self._session()
        except RpcError as error:
            methods = [method["id"] for method in agent.get("authMethods") or ()]
            if error.code != AUTH_REQUIRED or SILENT_LOGIN not in methods:
                raise
            try:
                login = self.call("authenticate", {"methodId": SILENT_LOGIN})
                async with asyncio.timeout(LOGIN_S):
                    await login
            except (RpcError, TimeoutError):
                raise error from None
        return await self._session()

    async def _session(self) -> Json:
        params: Json = {"cwd": self.launch.cwd, "mcpServers": []}
        if tools := self.launch.tools:
            environ = [{"name": k, "value": v} for k, v in (tools.environ | tools.secrets).items()]
            server = {"command": tools.command, "args": tools.arguments, "env": environ}
            params["mcpServers"].append({"name": tools.name, **server})
        if not self.launch.session_id:
            return dict(await self.call("session/new", params))
        try:
            params["sessionId"] = self.launch.session_id
            return dict(await self.call(self._way_back(), params))
        except RpcError as error:
            if error.code in FAULTS:
                raise
            raise AgentError(str(refusal(error)), Fault.RESUME) from error

    def _way_back(self) -> str:
        can = self._abilities.get("sessionCapabilities") or {}
        can_load = self._abilities.get("loadSession")
        if self.launch.forks:
            if can.get("fork") is not None:
                return "session/fork"
            message = _("The session is open elsewhere, and this agent cannot go on in a copy.")
            raise AgentError(message, Fault.RESUME)
        if can.get("resume") is not None and (self.prefers_resume or not can_load):
            return "session/resume"
        if can_load:
            return "session/load"
        raise AgentError(_("This agent cannot resume a session."), Fault.RESUME)

    def _report(self) -> None:
        if not self.session_id:
            return
        settings = self.settings
        offer = Offer(settings.models, self.commands, settings.can_plan, self.takes_images)
        if offer != self._offer:
            self._offer = offer
            self.link.emit(offer)
        if settings.model != self._model:
            self._model = settings.model
            self.link.emit(Switched(model=settings.model))
        if settings.is_planning != self._is_planning:
            self._is_planning = settings.is_planning
            self.link.emit(Switched(is_planning=settings.is_planning))


def refusal(error: RpcError) -> AgentError:
    """The message is often just the name of the code, with the cause in the data."""
    data = error.data
    detail = text_of(data.get("details") or data.get("message") if isinstance(data, dict) else data)
    cause = str(error) if detail in str(error) else f"{error}: {detail}"
    return AgentError(cause, FAULTS.get(error.code))
