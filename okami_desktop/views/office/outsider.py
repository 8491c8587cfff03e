"""A live agent that was started elsewhere: it can be read here, but is answered where it runs."""

from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.status import Board, LiveAgent
from okami_desktop.i18n import _
from okami_desktop.ui.layout import column
from okami_desktop.ui.states import Message
from okami_desktop.views.base import Context, SessionPlace, View
from okami_desktop.views.hook_offer import HookOffer
from okami_desktop.views.sessions.inspector import Inspector


class Outsider(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._session_id = ""
        self.inspector, self.offer = Inspector(context), HookOffer(context)
        self.setLayout(column((self.inspector, 1), self.offer, gap=0))
        self.setFocusProxy(self.inspector.reader)
        self.follow(self.runtime.monitor.board, self._await_first_prompt)

    def open_agent(self, agent: LiveAgent) -> None:
        self._session_id = agent.session.id
        self.offer.show_for(agent.session.agent if agent.session.host == LOCAL else "")
        if agent.has_transcript:
            self.inspector.open_session(agent.session, [], None)
            self.inspector.mark_seen()
        else:
            advice = _("The conversation appears with its first prompt.")
            self.inspector.close_session(Message(_("No prompt yet"), advice, "terminal"))

    def place(self) -> SessionPlace:
        return SessionPlace(self._session_id)

    def _await_first_prompt(self, board: Board | None) -> None:
        for agent in board.agents if board and self.inspector.session is None else ():
            if agent.session.id == self._session_id and agent.has_transcript:
                self.open_agent(agent)
