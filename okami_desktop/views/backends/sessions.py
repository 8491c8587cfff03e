"""A backend's sessions among ours: which of them a filter lets through, their row and page."""

from collections.abc import Iterator, Sequence

from okami_desktop.domain.backends import Theirs, key_of
from okami_desktop.domain.contract_contents import counters, is_active, session_ms, tokens_of
from okami_desktop.domain.contract_hermes import Session
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.search import Term, find_marks, fold
from okami_desktop.domain.sessions import SessionFilter, SessionHit, SessionPage
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.inspector import MARGINS, Head, listed, when
from okami_desktop.views.backends.rows import tool_span, word_span
from okami_desktop.views.backends.words import figure, line, source_span
from okami_desktop.views.passages import Passages, remarks, section

MOST_MESSAGES = 100
LONGEST_MESSAGE = 2000


def passing(sessions: Sequence[Theirs[Session]], where: SessionFilter) -> list[Theirs[Session]]:
    """The contract has no projects and no conversations, so only a session's facts are searched."""
    if where.project is not None or (where.conversation_only and where.text.strip()):
        return []
    wanted = fold(where.text).replace('"', " ").split()

    def passes(theirs: Theirs[Session]) -> bool:
        each = theirs.value
        facts = each.title[:300], each.profile, each.model, each.source, each.id
        return (
            where.host in (None, key_of(theirs.source.name))
            and where.agent in (None, each.source)
            and (where.rows is None or (is_active(each) and not theirs.source.is_stale))
            and (where.since_ms is None or session_ms(each) >= where.since_ms)
            and (not wanted or all(map(fold(" ".join(facts)).__contains__, wanted)))
        )

    return list(filter(passes, sessions))


def among(
    page: SessionPage, sessions: Sequence[Theirs[Session]]
) -> list[SessionHit | Theirs[Session]]:
    """Newest first. Those older than the end of our page wait for the next."""
    oldest_ms = page.hits[-1].session.updated_ms if 0 < len(page.hits) < page.total else 0
    timed: list[tuple[int, SessionHit | Theirs[Session]]]
    timed = [(hit.session.updated_ms, hit) for hit in page.hits]
    timed += [(at_ms, each) for each in sessions if (at_ms := session_ms(each.value)) >= oldest_ms]
    return [each for _at_ms, each in sorted(timed, key=lambda pair: -pair[0])]


def session_row(theirs: Theirs[Session], terms: list[Term], zone: Zone) -> Row:
    session, title = theirs.value, _title(theirs.value)
    cost = (
        session.estimated_cost_usd if session.actual_cost_usd is None else session.actual_cost_usd
    )
    facts = [source_span(theirs.source), *_facts(session)[:2]]
    lines = [
        Line([Span(title, style="strong", marks=find_marks(title, terms))], [_state(theirs, zone)]),
        Line(facts, [Span(_money(cost), "mute", "mono")]),
    ]
    return Row(lines)


class SessionPane(Surface):
    def __init__(self) -> None:
        self.head, self.text = Head(), Passages(_("The session's details"))
        super().__init__(column(self.head, (column(self.text, margins=MARGINS), 1), gap=0))

    def show_session(self, theirs: Theirs[Session], zone: Zone) -> None:
        session = theirs.value
        self.head.say(_title(session), theirs.source, [_state(theirs, zone), *_facts(session)])
        self.text.show_passages(theirs.key, list(_passages(theirs, zone)))


def _title(session: Session) -> str:
    return line(session.title or session.id, _("Untitled session"))


def _state(theirs: Theirs[Session], zone: Zone) -> Span:
    if is_active(theirs.value):
        span = word_span("active", theirs.source)
        return span if theirs.source.is_stale else span._replace(text=_("Active"))
    at_ms = session_ms(theirs.value)
    return Span(formats.age(at_ms, zone) if at_ms else "", "mute", "small")


def _facts(session: Session) -> list[Span]:
    others = (Span(line(each), "mute", "small") for each in (session.model, session.profile))
    return [tool_span(session.source), *others]


def _money(usd: float | None) -> str:
    return "" if usd is None else formats.money(usd)


def _count(value: float | None) -> str:
    return "" if value is None else figure(value)


def _passages(theirs: Theirs[Session], zone: Zone) -> Iterator[Span]:
    session, contents = theirs.value, theirs.source.contents
    yield from listed(
        (_("Started"), when(session.started_at, zone)),
        (_("Ended"), when(session.ended_at, zone)),
        (_("Messages"), _count(session.message_count)),
        (_("Tool calls"), _count(session.tool_call_count)),
        (_("Cost"), _money(session.actual_cost_usd)),
        (_("Estimated cost"), _money(session.estimated_cost_usd)),
        (_("Id"), session.id),
    )
    names = _("Input"), _("Output"), _("Cache read"), _("Cache write"), _("Reasoning")
    counts = [*zip(names, counters(session), strict=True), (_("Total"), tokens_of(session))]
    tokens = listed(*((name, _count(count)) for name, count in counts))
    yield from section(_("Tokens"), "".join(each.text for each in tokens))
    events = contents.state.hermes.analytics.events if contents and session.id else ()
    own = [each for each in events if each.session_id == session.id][:MOST_MESSAGES]
    yield from remarks(
        _("Latest messages"),
        (
            ([when(e.created_at, zone), e.role, e.tool_name], e.content[:LONGEST_MESSAGE])
            for e in own
        ),
    )
    note = _("A backend sends no whole conversation. These figures count in no total of Okami's.")
    yield Span(f"\n{note}", "mute", "small")
