"""How agents and tasks read in Office's lists."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.driving import Progress
from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.search import fold
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import Board, LiveAgent
from okami_desktop.domain.tasks import Card, Task
from okami_desktop.domain.terminals import Health, Terminal
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.tasks.runners import unasked
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.task_words import cost_text, doing_spans, mode_spans, state_span
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import NEED_LOOKS, STATUS_LOOKS, place_spans, step_spans
from okami_desktop.views.backends.rows import agent_row as theirs_row
from okami_desktop.views.overview.rows import agent_row as live_row
from okami_desktop.views.terminal.words import fact_spans, health_span

if TYPE_CHECKING:
    from okami_desktop.domain.backends import Theirs
    from okami_desktop.domain.contract import Agent

SEARCHED_CHARACTERS = 2000


def agent_row(agent: LiveAgent, board: Board, cards: Mapping[str, Card]) -> Row:
    card = cards.get(agent.task_id)
    if card is None:
        return _elsewhere(agent, board)
    task = card.task
    doing = doing_spans(card, cards)
    figures = [Span(cost_text(card), "soft", "mono")]
    if agent.busy_subagents and agent.step and not card.live.requests:
        doing = step_spans(agent.step, task.cwd)
        figures.insert(0, Span(str(agent.busy_subagents), "soft", "small", "bot", "violet"))
    done = sum(todo.progress is Progress.DONE for todo in task.todos)
    todos = [Span(f"{done}/{len(task.todos)}", "mute", "small", "list-checks")] * bool(task.todos)
    name = [Span(task.name, "soft", "small", "network", "mute")] * task.is_member
    lines = [
        Line([Span(task.title, style="strong")], [state_span(card)]),
        Line(doing, todos),
        Line([*mode_spans(task.choices.mode), *name, *_place(agent.session)], figures),
    ]
    return Row(lines, hint=f"{task.title}\n\n{unasked(task.agent)}".strip())


def _elsewhere(agent: LiveAgent, board: Board) -> Row:
    row = live_row(agent)
    title, doing, place = row.lines
    state = title.right[0]._replace(icon=row.icon)
    for need in board.needs:
        if need.blocks_agent and need.session.id == agent.session.id:
            icon, tone = NEED_LOOKS[need.need]
            state = Span(need_label(need.need), tone, "small", icon)
            doing = Line([Span(need.detail, "soft", "mono")])
    where = [*_place(agent.session), Span(_("elsewhere"), "mute", "small", "terminal")]
    return Row([Line(title.left, [state]), doing, Line(where, place.right)], hint=row.hint)


def terminal_row(terminal: Terminal, board: Board) -> Row:
    """What its agent records says more than its screen does."""
    name, state = Span(terminal.name, style="strong"), health_span(terminal)
    for agent in board.agents:
        if terminal.session_id and agent.session.id == terminal.session_id:
            title, doing, place = _elsewhere(agent, board).lines
            lines = [Line([name], title.right), doing, Line(fact_spans(terminal), place.right)]
            return Row(lines, tone=STATUS_LOOKS[agent.status][1])
    is_away = terminal.health is Health.UNKNOWN
    words = terminal.cause if is_away else terminal.last_output or terminal.cause
    lines = [
        Line([name], [state]),
        Line([Span(words, "mute", "mono")]),
        Line(fact_spans(terminal)),
    ]
    return Row(lines, tone="mute" if is_away else state.tone)


def backend_row(theirs: "Theirs[Agent]") -> Row:
    found = theirs_row(theirs)
    title, *rest = found.lines
    state = title.right[0]._replace(icon=found.icon)
    return Row([Line(title.left, [state]), *rest], tone=found.tone)


def past_row(card: Card, zone: Zone) -> Row:
    task = card.task
    title = Span(task.title, style="body" if task.is_seen else "strong")
    age = Span(formats.age(task.updated_ms, zone), "mute", "small")
    return Row(
        [
            Line([title], [state_span(card)]),
            Line([*_place(card.session), age], [Span(cost_text(card), "soft", "mono")]),
        ]
    )


def counted(title: str, count: int) -> str:
    return f"{title}  {formats.number(count)}" if count else title


def _place(session: Session) -> list[Span]:
    return place_spans(replace(session, branch=""))


def is_past(task: Task) -> bool:
    """A member of the team is in the tree instead."""
    if task.is_member:
        return False
    is_in_line = task.is_due and not task.waits_for
    return task.is_briefed or is_in_line or task.is_archived or task.outcome is not None


def holds(task: Task, words: Sequence[str]) -> bool:
    brief = task.brief.text[:SEARCHED_CHARACTERS]
    text = fold(
        " ".join(
            (
                task.title,
                brief,
                task.summary,
                path_on(task.host, task.project),
                agent_name(task.agent),
            )
        )
    )
    return all(word in text for word in words)
