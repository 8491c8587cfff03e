"""A task's diff, kept current while it is in sight."""

from functools import partial

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent

from okami_desktop.domain.changes import Changes, Comment
from okami_desktop.domain.conversation import Role
from okami_desktop.domain.hosts import HostState, Link
from okami_desktop.domain.tasks import Card, Column, Task
from okami_desktop.i18n import _
from okami_desktop.runtime.tasks.review import works_in_place
from okami_desktop.ui.diff.view import DiffView
from okami_desktop.ui.layout import column
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Message
from okami_desktop.views.base import Context, View

AFTER_TOOL_MS = 700  # The tool calls that end meanwhile share one look.


class TaskDiff(View):
    changed = Signal()  # The card, its changes, or what git does to them.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.task_id = ""
        self.changes: Changes | None = None  # None while unknown, and outside git.
        self.is_loaded = False
        self.failure = ""
        self.view = DiffView(self.runtime.background)
        self._tasks = self.runtime.tasks
        self._loader = Loader(self, self.runtime.background, self._show_failure)
        self._source: tuple[object, ...] = ()
        self._run: tuple[object, ...] = ()
        self._run_shown: tuple[object, ...] = ()
        self._was_at_tool = False
        self._hosts_up: set[str] = set()
        self._soon = QTimer(self, singleShot=True, interval=AFTER_TOOL_MS)
        self._soon.timeout.connect(self.refresh)
        self.setLayout(column(self.view))
        self.setFocusProxy(self.view)
        self.view.comments_changed.connect(self._keep_comments)
        self.follow(self._tasks.changed, self._cards_changed)
        self.follow(self._tasks.spoke, self._spoke)
        self.follow(self._tasks.review.changed, self._job_changed)
        self.follow(self.runtime.hosts.states, self._hosts_changed)

    @property
    def card(self) -> Card | None:
        """Up to the moment: an older one would take back the comment just written."""
        return self._tasks.book.cards.get(self.task_id)

    @property
    def is_current(self) -> bool:
        """Whether the changes were read since the last run began or ended."""
        return self.changes is not None and self._run_shown == self._run

    @property
    def is_host_up(self) -> bool:
        return self.card is not None and self.card.task.host in self._hosts_up

    def show_task(self, task_id: str) -> None:
        if task_id != self.task_id:
            self.view.finish_comment()
            self.task_id = task_id
            self._take_card()
            self.refresh()

    def refresh(self) -> None:
        self._soon.stop()
        if self.isVisible() and (card := self.card) and card.id not in self._tasks.review.jobs:
            review = self._tasks.review
            self._loader.load(lambda: review.changes(card.task), partial(self._show, self._run))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._take_card()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._soon.stop()
        if not event.spontaneous():
            self.view.finish_comment()

    def changeEvent(self, event: QEvent) -> None:
        """The user may be back from the editor."""
        if event.type() is QEvent.Type.ActivationChange and self.isActiveWindow():
            self.refresh()

    def _take_card(self) -> bool:
        """Whether the files may have changed with it."""
        if (card := self.card) is None:
            self._loader.drop()
            return False
        task = card.task
        source = task.id, task.cwd, works_in_place(task), task.merged_into
        run = card.live.is_running, task.ended_ms, task.column
        is_news = (source, run) != (self._source, self._run)
        if source != self._source:
            self._loader.drop()
            self.view.finish_comment()
            self.changes, self.is_loaded, self.failure = None, False, ""
            self.view.show_changes(None, Message(""))
        self._source, self._run = source, run
        self.view.show_comments(self._tasks.book[task.id].task.comments)
        self.changed.emit()
        return is_news

    def _cards_changed(self, task_ids: frozenset[str]) -> None:
        if self.task_id in task_ids and self._take_card():
            self.refresh()

    def _spoke(self, task_ids: frozenset[str]) -> None:
        """A tool's result leaves the card's step at the call, or comes with the step after it."""
        if self.task_id in task_ids and (card := self._tasks.cards.get(self.task_id)):
            is_at_tool = card.live.step is not None and card.live.step.entry.role is Role.TOOL_CALL
            if (is_at_tool or self._was_at_tool) and not self._soon.isActive():
                self._soon.start()
            self._was_at_tool = is_at_tool

    def _hosts_changed(self, states: tuple[HostState, ...]) -> None:
        was_up = self.is_host_up
        self._hosts_up = {state.name for state in states if state.link is Link.UP}
        if self.is_loaded and self.is_host_up != was_up:
            self.refresh()

    def _job_changed(self, task_id: str) -> None:
        if task_id == self.task_id:
            self._loader.drop()  # The worktree may be going.
            self._take_card()
            self.refresh()

    def _show(self, run: tuple[object, ...], changes: Changes | None) -> None:
        if card := self.card:
            self._run_shown = run
            self.changes, self.is_loaded, self.failure = changes, True, ""
            self.view.show_changes(changes or Changes(), _when_empty(card, changes is not None))
            self.changed.emit()

    def _show_failure(self, cause: str) -> None:
        self.changes, self.is_loaded, self.failure = None, True, cause
        message = Message(_("Cannot show the changes"), cause, "circle-alert", "danger")
        self.view.show_changes(Changes(), message)
        self.changed.emit()

    def _keep_comments(self, comments: tuple[Comment, ...]) -> None:
        if self.card:
            self.attempt(lambda: self._tasks.edit(self.task_id, comments=comments))


def _when_empty(card: Card, is_in_git: bool) -> Message:
    task = card.task
    if not is_in_git:
        advice = _(
            "The agent edits the folder directly, so there is no diff. Details lists the files "
            "that it touched."
        )
        return Message(_("Not in a git repository"), advice, "folder")
    if card.live.is_running:
        return Message(
            _("No changes yet"), _("They show here as the agent makes them."), "file-diff"
        )
    if works_in_place(task):
        return Message(_("Nothing uncommitted"), _("The folder matches its last commit."), "check")
    if task.merged_into and (task.column is Column.DONE or not task.worktree):
        return _merged(task)
    if task.worktree:
        advice = _("The worktree has no changes. Ask the agent for some, or mark the task as done.")
        return Message(_("Nothing to merge"), advice * (task.column is not Column.DONE), "check")
    if task.is_briefed:
        return Message(_("No worktree"), _("A new message makes a new one."), "git-branch")
    advice = _("Once started, the task gets a worktree of its own, and its changes show here.")
    return Message(_("No changes yet"), advice, "file-diff")


def _merged(task: Task) -> Message:
    title = _("Merged into {branch}").format(branch=task.merged_into)
    advice = _("Its worktree and branch are removed. A new message to the agent makes new ones.")
    return Message(title, "" if task.worktree else advice, "git-merge", "violet")
