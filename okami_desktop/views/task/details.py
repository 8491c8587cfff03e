"""A task's facts: tokens, files, subagents, permissions and runs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import MINUTE_MS, Zone
from okami_desktop.domain.permissions import grant_label
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.domain.status import edited_files
from okami_desktop.domain.tasks import Card
from okami_desktop.i18n import _
from okami_desktop.runtime.store.tasks import Run
from okami_desktop.runtime.tasks.runners import unasked
from okami_desktop.runtime.tasks.transcripts import TaskTranscripts
from okami_desktop.ui import formats
from okami_desktop.ui.layout import column
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.task_words import MODE_LOOKS, mode_advice, mode_label
from okami_desktop.ui.text import Label, Span
from okami_desktop.ui.vocabulary import agent_span, relative_path
from okami_desktop.views.base import Context, SessionPlace, View

ROW_HEIGHT = 26


class Fact(NamedTuple):
    left: list[Span]
    right: list[Span] = []
    action: tuple[str, str] = "", ""  # What a click does, and to what.


class Gathered(NamedTuple):
    files: list[str]
    subagents: list[Session]
    runs: list[Run]


class Details(View):
    def __init__(self, context: Context, source: TaskTranscripts) -> None:
        super().__init__(context)
        self._source, self._loader = source, self.loader()
        self._card: Card | None = None
        self.list = RowList[tuple[int, Fact]](
            _("Details"), lambda each: each[0], _describe, ROW_HEIGHT, ruled=False
        )
        self.list.opened.connect(lambda each: self._act(*each[1].action))
        self.unasked = Label("", "small", "mute", wrap=True)
        note = column(self.unasked, margins=(14, 0, 14, 0))
        self.setLayout(column((self.list, 1), note, margins=(8, 12, 8, 14)))

    def show_card(self, card: Card) -> None:
        is_other = self._card is None or self._card.id != card.id
        self._card = card
        self.unasked.setText(unasked(card.task.agent))
        self._loader.load(partial(self._gather, card), self._show, drop_earlier=is_other)

    def _gather(self, card: Card) -> Gathered:
        transcript = self._source.transcript(card.id)
        every = [transcript, *(self._source.transcript(each.id) for each in transcript.subagents)]
        files = {path for t in every for path in edited_files(t.steps, t.session.project, 0)}
        names = sorted(relative_path(path, transcript.session.project) for path in files)
        return Gathered(names, transcript.subagents, self.runtime.tasks.book.store.runs(card.id))

    def _show(self, found: Gathered) -> None:
        assert self._card
        card, zone = self._card, self.runtime.zone
        sections = {
            _("Tokens and cost"): list(_usage(card)),
            _("Place"): list(_place(card)),
            _("Permissions"): list(_permissions(card)),
            _("Files touched"): [
                Fact(
                    [Span(name, "text", "mono", "pencil", "mute", is_path=True)], [], ("copy", name)
                )
                for name in found.files
            ],
            _("Subagents"): list(map(_subagent, found.subagents)),
            _("Runs"): [_run(run, zone) for run in reversed(found.runs)],
        }
        facts = []
        for title, members in sections.items():
            none = [Fact([Span(_("None yet"), "mute", "small")])]
            facts += [Fact([]), Fact([Span(title, "soft", "caption")]), *(members or none)]
        self.list.show_records(list(enumerate(facts[1:])), Message(""))

    def _act(self, action: str, subject: str) -> None:
        assert self._card
        task = self._card.task
        actions: dict[str, Callable[[], object]] = {
            "copy": lambda: self.copy(subject, _("Copied: {text}").format(text=subject)),
            "read": lambda: self.shell.open_view("sessions", SessionPlace(subject, 0)),
            "revoke": lambda: self.runtime.tasks.edit(
                task.id, grants=tuple(each for each in task.grants if each != subject)
            ),
        }
        if action:
            self.attempt(actions[action])


def _describe(numbered: tuple[int, Fact]) -> Row:
    return Row([Line(numbered[1].left, numbered[1].right)])


def _figure(title: str, value: str, action: tuple[str, str] = ("", "")) -> Fact:
    is_path = action[0] == "copy"
    words = Span(value if len(value) < 64 or not is_path else "…" + value[-60:], "text", "mono")
    return Fact([Span(title, "soft")], [words], action)


def _usage(card: Card) -> Iterator[Fact]:
    if usage := card.usage:
        yield _figure(_("Input"), formats.number(usage.input))
        yield _figure(_("Output"), formats.number(usage.output))
        yield _figure(_("Cache read"), formats.number(usage.cache_read))
        yield _figure(_("Cache write"), formats.number(usage.cache_write))
        yield _figure(_("Cost at API list prices"), formats.cost(usage, 4))
    elif card.task.outcome is Outcome.COMPLETED:
        yield Fact([Span(_("Unknown: Okami has no history of this session."), "mute", "small")])
    if card.task.cap_usd:
        yield _figure(_("Spending cap"), formats.money(card.task.cap_usd))


def _place(card: Card) -> Iterator[Fact]:
    task = card.task
    if task.host != LOCAL:
        yield _figure(_("Host"), task.host)
    yield _figure(_("Folder"), task.project, ("copy", task.project))
    if tree := task.worktree:
        yield _figure(_("Worktree"), tree.path, ("copy", tree.path))
        yield _figure(_("Branch"), tree.branch, ("copy", tree.branch))
    for session in task.sessions:
        yield _figure(_("Session"), session.id, ("read" if card.recorded else "copy", session.id))


def _permissions(card: Card) -> Iterator[Fact]:
    mode = card.task.choices.mode
    name = Span(mode_label(mode), "text", "body", *MODE_LOOKS[mode])
    yield Fact([name, Span(mode_advice(mode), "mute", "small")])
    for grant in card.task.grants:
        allowed = Span(grant_label(grant), "text", "body", "check", "success")
        yield Fact([allowed], [Span(_("Revoke"), "cyan", "small")], ("revoke", grant))


def _subagent(session: Session) -> Fact:
    busy = [Span(_("Working"), "success", "small")] * (session.turn is Turn.OPEN)
    cost = Span(formats.cost(session.usage), "soft", "mono")
    name = Span(session.name, "text", "body", "bot", "violet")
    return Fact([name], [*busy, cost], ("read", session.id))


def _run(run: Run, zone: Zone) -> Fact:
    words, icon, tone = {
        Outcome.RUNNING: (_("Working"), "circle-dot", "success"),
        Outcome.COMPLETED: (_("Finished"), "circle-check", "success"),
        Outcome.FAILED: (_("Failed"), "circle-alert", "danger"),
        Outcome.INTERRUPTED: (_("Interrupted"), "square", "mute"),
    }[run.outcome]
    left = [Span(words, "text", "body", icon, tone), agent_span(run.agent)]
    right = [Span(formats.moment(run.started_ms, zone), "mute", "small")]
    if run.ended_ms:
        took_ms = run.ended_ms - run.started_ms
        seconds = _("{count} s").format(count=max(took_ms // 1000, 1))
        right.append(
            Span(seconds if took_ms < MINUTE_MS else formats.duration(took_ms), "soft", "mono")
        )
    return Fact([*left, Span(one_line(run.cause), "mute", "small")], right)
