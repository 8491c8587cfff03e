"""Joins the terminal widget to one terminal agent, for as long as it is in sight."""

from contextlib import ExitStack, suppress

from PySide6.QtGui import QHideEvent, QShowEvent
from shiboken6 import isValid

from okami_desktop.domain.terminals import Key, Screen, Terminal
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.control import TmuxError
from okami_desktop.ui.terminal.colours import default_style
from okami_desktop.ui.terminal.view import TerminalView


class AgentScreen(TerminalView):
    def __init__(self, background: Background) -> None:
        super().__init__()
        self.agent: Agent | None = None
        self._background = background
        self._while_visible = ExitStack()
        self._seen: tuple[str, bool] | None = None
        self.typed.connect(self._pass_key)
        self.pointed.connect(self._pass_pointer)
        self.pasted.connect(self._pass_paste)
        self.resized.connect(self._fit)
        self.wants_scrollback.connect(self._fetch)

    def show_agent(self, agent: Agent | None) -> None:
        if agent is not self.agent:
            self.agent = agent
            self.select(None)
            self.scroll_to_end()
            self._listen()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._listen()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._while_visible.close()

    def _listen(self) -> None:
        self._while_visible.close()
        self._seen = None
        if not self.agent:
            self.show_screen(Screen())
        elif self.isVisible():
            self._while_visible.enter_context(self.agent.watching())
            self._while_visible.callback(self.agent.screen.subscribe(self.show_screen))
            self._while_visible.callback(self.agent.state.subscribe(self._show_state))

    def _show_state(self, terminal: Terminal) -> None:
        self.takes_keys = terminal.health.is_live
        if (seen := (terminal.attach_command, terminal.is_attached)) != self._seen:
            self._seen = seen
            self.settle()

    def _fit(self) -> None:
        """A shell that is attached keeps its own size, until the user types here."""
        if self.agent and self.isVisible() and not self.agent.terminal.is_attached:
            self.agent.fit(*self.grid, default_style())

    def _pass_key(self, key: bytes | Key) -> None:
        if self.agent:
            self.agent.fit(*self.grid, default_style())
            self.agent.type(key)

    def _pass_pointer(self, key: bytes | Key) -> None:
        if self.agent:
            self.agent.point(key)

    def _pass_paste(self, text: str) -> None:
        if self.agent:
            self.agent.paste(text)

    def _fetch(self, rows: int) -> None:
        async def fetch(agent: Agent | None) -> None:
            with suppress(TmuxError):  # The inspector says what became of it.
                if agent and agent.pane:
                    screen = await agent.pane.scrollback(rows)
                    if agent is self.agent and isValid(self):
                        self.show_scrollback(screen)

        self._background.start(fetch(self.agent))
