"""The session half of the history service. Every method blocks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from okami_desktop.domain.conversation import Entry, Step, printable
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.markdown_export import header, step_section
from okami_desktop.domain.sessions import Session, SessionFilter, SessionPage, Transcript
from okami_desktop.domain.settings import Remote
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.agents.reading import TitleRank
from okami_desktop.runtime.history import session_queries
from okami_desktop.runtime.history.search import list_sessions
from okami_desktop.runtime.history.transcripts import Transcripts, places, whole_output
from okami_desktop.runtime.store.database import transaction

if TYPE_CHECKING:
    from okami_desktop.runtime.history.service import History


class Sessions:
    def __init__(self, history: "History") -> None:
        self._history = history
        self.transcripts = Transcripts()

    def page(self, where: SessionFilter, limit: int | None, offset: int = 0) -> SessionPage:
        with self._history.reading() as db:
            return list_sessions(db, where, limit, offset)

    def find(self, session_id: str) -> Session:
        with self._history.reading() as db:
            return session_queries.find_session(db, session_id)

    def top_of(self, session_id: str) -> Session:
        """The top-level session that a session is, or is a subagent of."""
        with self._history.reading() as db:
            row = session_queries.find_session(db, session_id).row
            (root,) = db.execute("SELECT root FROM session WHERE id = ?", (row,)).fetchone()
            return session_queries.sessions_at(db, [root])[0]

    def among(self, session_ids: Collection[str], since_ms: int) -> list[Session]:
        """Those with these ids, and all that were written to lately."""
        with self._history.reading() as db:
            return session_queries.sessions_among(db, session_ids, since_ms)

    def subagents(self, session_ids: Collection[str]) -> list[Session]:
        with self._history.reading() as db:
            return session_queries.subagents_of(db, session_ids)

    def refile(self, sessions: Collection[Session]) -> None:
        """Store their titles and projects. A task's title wins over any that a CLI gives."""
        if sessions:
            with self._history.connection() as db, transaction(db):
                db.executemany(
                    "UPDATE session SET title = ?, title_rank = ?, project = ? WHERE id = ?",
                    [(s.title, int(TitleRank.TASK), s.project, s.row) for s in sessions],
                )

    def projects(self, host: str = "") -> list[str]:
        with self._history.reading() as db:
            return session_queries.projects(db, host)

    def hosts(self) -> list[str]:
        with self._history.reading() as db:
            return session_queries.hosts(db)

    def transcript(self, session_id: str) -> Transcript:
        with self._history.reading() as db:
            return self.transcripts.load(db, session_queries.find_session(db, session_id))

    def whole_output(self, session: Session, result: Entry) -> Entry:
        """Raises HostDownError if the rest lies on a host that is out of reach."""
        if not result.omitted:
            return result
        with self._history.reading() as db:
            sources = places(db, session.row)
        return whole_output(self._history.reach, session.agent, sources, result)

    def markdown(self, session_id: str, *, full: bool, depth: int = 1) -> Iterator[str]:
        """The conversation with its subagents. Without `full`, long tool output is cut short."""
        transcript = self.transcript(session_id)
        session = transcript.session
        yield header(session, agent_name(session.agent), depth)
        for step in transcript.steps:
            try:
                if full and step.result:
                    step = Step(step.entry, self.whole_output(session, step.result))
            except HostDownError as error:
                full = False
                note = _("Long tool output is cut short from here on. {cause}").format(cause=error)
                yield printable(f"> {note}\n\n")
            yield printable(step_section(step, depth + 1))
        for subagent in transcript.subagents:
            yield from self.markdown(subagent.id, full=full, depth=depth + 1)

    def resume_line(
        self, session: Session, paths: Sequence[str], remotes: Mapping[str, Remote]
    ) -> str:
        argv = KINDS[session.agent].resume_command_at(session.id, paths)
        if session.host == LOCAL:
            return system.shell_line(session.project, argv)
        from okami_desktop.runtime.remote_commands import ssh_agent_command

        remote = remotes.get(session.host) or Remote(session.host)
        return system.shell_line("", ssh_agent_command(remote, session.project, argv))

    def forget(self, session: Session) -> None:
        """Erase a session's text and usage from the store. The agent's own files stay."""
        from okami_desktop.runtime.history.writer import Writer

        with self._history.connection() as db:
            with transaction(db):
                Writer(db, session.host, self._history.prices).forget(session.row)
            db.execute("VACUUM")  # Earlier versions of its chunks may still lie in free pages.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self.transcripts.clear()
