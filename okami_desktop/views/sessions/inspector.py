"""The right of Sessions: one conversation, and what can be done with it."""

import asyncio
import re

from PySide6.QtGui import QKeySequence, QShortcut

from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.search import Term
from okami_desktop.domain.sessions import Session, Transcript, Turn
from okami_desktop.domain.status import Status
from okami_desktop.domain.usage import UsageFilter
from okami_desktop.i18n import _
from okami_desktop.runtime.exports import write_export
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import choose_file, confirm
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.text import Label, Span, TextLine, tooltip
from okami_desktop.ui.transcript.edition import Spotlight
from okami_desktop.ui.transcript.reader import Reader
from okami_desktop.ui.vocabulary import outage_words, place_spans, status_span
from okami_desktop.views.base import Context, TaskPlace, UsagePlace, View


class Inspector(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        start = self.runtime.background.start
        self.session: Session | None = None
        self._paths: list[str] = []
        self.reader = Reader(self.runtime.history.sessions, self.runtime.background)
        self.reader.zone = self.runtime.zone
        self.reader.loaded.connect(self._show_transcript)
        self.title, self.facts = TextLine(height=28), TextLine()
        self.go_on = Button(
            _("Continue"), self._continue, icon_name="play", hint=_("Go on with it here, as a task")
        )
        self.resume = Button("", self._copy_resume, icon_name="copy", hint=_("Copy resume command"))
        self.export = Button(
            "", lambda: start(self._export()), icon_name="download", hint=_("Export as Markdown")
        )
        self.forget = Button(
            "", lambda: start(self._forget()), icon_name="trash-2", hint=_("Forget this session")
        )
        self.cost = Button("", self._open_usage, "ghost", hint=_("Show its requests"))
        self.match_count = Label("", "small", "soft")
        self._matches = Surface(
            row(
                self.match_count,
                Button(
                    "",
                    lambda: self._step(-1),
                    "ghost",
                    icon_name="chevron-up",
                    hint=_("Previous match"),
                ),
                Button(
                    "",
                    lambda: self._step(1),
                    "ghost",
                    icon_name="chevron-down",
                    hint=_("Next match"),
                ),
                gap=2,
            )
        )
        top = row((self.title, 1), self.go_on, self.resume, self.export, self.forget, gap=6)
        below = row((self.facts, 1), self._matches, self.cost)
        self._head = Surface(column(top, below, gap=4, margins=(22, 14, 16, 10)), sides="b")
        self.gone, self.waiting = Banner("cyan", "info"), Banner("warning", "circle-pause")
        self.outage = Banner("danger", "circle-alert")
        self.setLayout(
            column(self._head, self.outage, self.gone, (self.reader, 1), self.waiting, gap=0)
        )
        QShortcut(QKeySequence("F3"), self, lambda: self._step(1))
        QShortcut(QKeySequence("Shift+F3"), self, lambda: self._step(-1))
        self.close_session()
        self.follow(self.runtime.follower.revision, lambda _revision: self.reader.refresh())
        self.follow(self.runtime.monitor.board, lambda _board: self._show_facts())
        self.follow(self.runtime.hosts.states, lambda _states: self._show_facts())

    def open_session(
        self, session: Session, terms: list[Term], spotlight: Spotlight | None
    ) -> None:
        if self.session is None or self.session.id != session.id:
            self.gone.say("")
            self._paths = []
        self.session = session
        self._head.show()
        self._matches.hide()
        self._show_facts()
        self.reader.open(session.id, terms, spotlight)

    def close_session(self, message: Message | None = None) -> None:
        self.session = None
        self._head.hide()
        self.waiting.say("")
        self.outage.say("")
        self.gone.say("")
        self.reader.close_session(
            message
            or Message(
                _("No session selected"), _("Choose one on the left to read it."), "messages-square"
            )
        )

    def mark_seen(self) -> None:
        board, session = self.runtime.monitor.known, self.session
        seen = [n for n in board.needs if session and n.session.id == session.id]
        if results := [need for need in seen if not need.blocks_agent]:
            self.runtime.background.start(self.runtime.mark_seen(results))

    def _show_transcript(self, transcript: Transcript) -> None:
        self.session, self._paths = transcript.session, transcript.paths
        is_gone = not transcript.paths and bool(transcript.steps)
        self.gone.say(
            _("Kept by Okami") * is_gone,
            _("The CLI no longer has this session, so it cannot be resumed."),
        )
        self.resume.setEnabled(not is_gone)
        self.go_on.setEnabled(not is_gone)
        self._show_facts()
        self._show_matches()

    def _show_facts(self) -> None:
        if (session := self.session) is None:
            return
        board = self.runtime.monitor.known
        status = board.status_of(session)
        asked = [
            need for need in board.needs if need.session.id == session.id and need.blocks_agent
        ]
        if asked:
            where = _("Answer in the terminal where it runs.")
            where = _("Continue to answer it.") if asked[0].task_id else where
            self.waiting.say(need_label(asked[0].need), f"{asked[0].detail}\n{where}".strip())
        else:
            self.waiting.say("")
        started = Span(formats.moment(session.started_ms, self.runtime.zone), "mute", "small")
        failed = [Span(_("Failed"), "danger", "small", "circle-alert")] * (
            session.turn is Turn.FAILED
        )
        down = next((each for each in self.runtime.outages if each.name == session.host), None)
        self.outage.say(*(outage_words(down, self.runtime.zone) if down else ("",)))
        is_unknown = status is Status.ENDED and (
            down or session.host not in self.runtime.hosts.names
        )
        state = Span(_("Status unknown"), "mute", "small") if is_unknown else status_span(status)
        self.title.show_spans([Span(session.name, style="heading")])
        self.title.setToolTip(tooltip(session.name))
        self.facts.show_spans([state, *failed, *place_spans(session), started])
        self.facts.setToolTip(tooltip(f"{session.project}\n{session.id}"))
        usage = _("{tokens} tokens").format(tokens=formats.compact(session.usage.tokens))
        self.cost.setText(f"{usage} · {formats.cost(session.usage)}")

    def _show_matches(self) -> None:
        count, number = len(self.reader.matches), self.reader.match_number + 1
        self.match_count.setText(_("{number} of {count}").format(number=number or "–", count=count))
        self._matches.setVisible(bool(count))

    def _step(self, direction: int) -> None:
        self.reader.step_match(direction)
        self._show_matches()

    def _open_usage(self) -> None:
        if self.session:
            self.shell.open_view("usage", UsagePlace(UsageFilter(session=self.session.id), None))

    def _continue(self) -> None:
        if session := self.session:
            self.runtime.background.start(self._open_as_task(session))

    async def _open_as_task(self, session: Session) -> None:
        task_id = self.runtime.tasks.continue_session(session)
        await self.runtime.tasks.book.saved()
        self.shell.open_view("office", TaskPlace(task_id))

    def _copy_resume(self) -> None:
        if self.session:
            line = self.runtime.history.sessions.resume_line(
                self.session, self._paths, self.runtime.settings.value.hosts
            )
            self.copy(line, _("Copied: {text}").format(text=line))

    async def _export(self) -> None:
        if (session := self.session) is None:
            return
        name = re.sub(r"\W+", "-", session.title.lower())[:60].strip("-") or "session"
        if path := await choose_file(self, _("Export as Markdown"), f"{name}.md"):
            await asyncio.to_thread(
                write_export, path, self.runtime.history.sessions.markdown(session.id, full=True)
            )
            self.shell.toast(_("Saved {path}").format(path=path))

    async def _forget(self) -> None:
        if (session := self.session) is None:
            return
        consequence = _(
            "Okami erases its copy of “{title}” and takes its usage out of every total. The "
            "agent's own files stay. This cannot be undone."
        ).format(title=session.name)
        if await confirm(self, _("Forget this session?"), consequence, _("Forget")):
            self.close_session()
            await self.runtime.forget(session)
            self.shell.toast(_("The session is forgotten."))
