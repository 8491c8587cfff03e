"""A task's work under review: read it, comment on it, then merge, push or discard it."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from shiboken6 import isValid

from okami_desktop.domain.changes import MergeConflictError, NothingToMergeError, StaleReviewError
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.faults import AgentError
from okami_desktop.domain.hosts import HostDownError, path_on
from okami_desktop.domain.tasks import Card, Column, Task
from okami_desktop.i18n import N_, _, ngettext
from okami_desktop.runtime.tasks.review import Job, Setback, works_in_place
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.ui.toasts import ToastAction
from okami_desktop.views.base import Context, View
from okami_desktop.views.task import actions
from okami_desktop.views.task.review_diff import TaskDiff
from okami_desktop.views.task.review_forms import ask_to_merge, ask_to_push, branch_spans
from okami_desktop.views.task.review_notice import Notice, Saying

# While it is under way, and when it has failed.
JOB_WORDS = {
    Job.MERGE: (N_("Merging…"), N_("Not merged")),
    Job.UPDATE: (N_("Bringing in the base branch…"), N_("Could not bring in the base branch")),
    Job.PULL_REQUEST: (N_("Pushing…"), N_("No pull request was opened")),
    Job.REMOVE: (N_("Removing the worktree…"), N_("The worktree was not removed")),
    Job.RESTORE: (N_("Restoring the worktree…"), N_("The worktree was not restored")),
}


class ChangesPanel(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tasks, self._review = self.runtime.tasks, self.runtime.tasks.review
        self._typed: dict[tuple[str, Job], str] = {}  # Kept for a second try.
        self.diff, self.where = TaskDiff(context), TextLine()
        self.notice, self.comments = Notice(), Notice()
        self.compare = Button(
            _("Compare"), self._do(actions.compare_task), "chip", icon_name="git-compare-arrows"
        )
        self.link = Button("", self._open_link, "ghost", icon_name="git-pull-request")
        self.discard = Button(_("Discard"), self._do(ChangesPanel._discard), icon_name="trash-2")
        self.done = Button(_("Mark as done"), self._mark_done, icon_name="circle-check")
        self.push = Button(
            _("Pull request"), self._do(ChangesPanel._push), icon_name="git-pull-request"
        )
        self.merge = Button(
            _("Merge"), self._do(ChangesPanel._merge), "primary", icon_name="git-merge"
        )
        tools = (
            Button("", action, "ghost", icon_name=icon, hint=hint)
            for action, icon, hint in (
                (self._do(actions.open_in_editor), "code", _("Open in editor")),
                (self._do(actions.open_in_terminal), "terminal", _("Open in terminal")),
                (self.diff.refresh, "refresh-cw", _("Refresh")),
            )
        )
        head = row((self.where, 1), self.link, self.compare, *tools, gap=2, margins=(14, 5, 8, 6))
        ends = self.discard, STRETCH, self.done, self.push, self.merge
        self._foot = Surface(row(*ends, gap=6, margins=(14, 10, 14, 10)), sides="t")
        parts = Surface(head, sides="b"), (self.diff, 1), self.notice, self.comments, self._foot
        self.setLayout(column(*parts, gap=0))
        self.setFocusProxy(self.diff)
        self.diff.changed.connect(self._refresh)

    def show_task(self, task_id: str) -> None:
        self.diff.show_task(task_id)

    def _refresh(self) -> None:
        if card := self.diff.card:
            self._show_head(card.task)
            self._show_foot(card)
            self.notice.say(self._news(card))
            self.comments.say(self._unsent(card))

    def _show_head(self, task: Task) -> None:
        folder = Span(
            path_on(task.host, task.project), "soft", "mono", "folder", "mute", is_path=True
        )
        self.where.show_spans(branch_spans(task.worktree) if task.worktree else [folder])
        self.where.setToolTip(tooltip(task.cwd))
        self.compare.setVisible(len(self._review.rivals(task.id)) > 1)
        self.link.set_title("#" + task.pull_request.rpartition("/")[2])
        self.link.setToolTip(tooltip(task.pull_request))
        self.link.setVisible(bool(task.pull_request))

    def _show_foot(self, card: Card) -> None:
        task, changes = card.task, self.diff.changes
        is_free = not card.live.is_running and task.id not in self._review.jobs
        is_done, is_empty = task.column is Column.DONE, changes is not None and not changes.files
        can_land = bool(task.worktree) and (card.live.is_running or not is_empty)
        self.discard.set_title(_("Remove worktree") if is_done else _("Discard"))
        self.push.set_title(_("Push") if task.pull_request else _("Pull request"))
        shown = {
            self.discard: bool(task.worktree),
            self.done: task.is_briefed and not is_done and bool(task.pull_request or not can_land),
            self.push: can_land,
            self.merge: can_land,
        }
        for button, is_shown in shown.items():
            button.setVisible(is_shown)
        self._foot.setVisible(any(shown.values()))
        self.discard.setEnabled(task.id not in self._review.jobs)
        self.done.setEnabled(is_free)
        for button in (self.push, self.merge):
            button.setEnabled(
                is_free and self.diff.is_current and not (changes and changes.conflicts)
            )

    def _news(self, card: Card) -> Saying | None:
        task, changes = card.task, self.diff.changes
        if job := self._review.jobs.get(task.id):
            return Saying(Message(_(JOB_WORDS[job][0]), "", "hourglass", "cyan"))
        if setback := self._review.setback(task.id):
            return Saying(*self._explain(setback), self._dismiss)
        if card.live.is_running and task.worktree:
            advice = _("The diff follows its edits. Merge once it has finished, or stop it.")
            message = Message(_("The agent is still at work"), advice, "circle-dot", "success")
            return Saying(message, [(_("Stop"), self._stop)])
        if task.worktree and self.diff.failure and self.diff.is_host_up:
            advice = _("If its folder was deleted, git can bring back what was committed.")
            restore = _("Restore it"), self._do(ChangesPanel._restore)
            return Saying(Message(_("The worktree cannot be read"), advice), [restore])
        if task.worktree and changes and changes.conflicts:
            return Saying(*self._conflict(_("Conflict markers are left in:"), changes.conflicts))
        if works_in_place(task) and changes and changes.files:
            advice = _("This is all that is uncommitted in its folder, whoever changed it.")
            return Saying(Message(_("This task has no worktree"), advice, "info", "cyan"))
        return None

    def _explain(self, setback: Setback) -> tuple[Message, list[ToastAction]]:
        error = setback.error
        message = Message(_(JOB_WORDS[setback.job][1]), str(error), "circle-alert", "danger")
        match error:
            case MergeConflictError():
                advice = _("Nothing was merged. The base branch has changed the same lines in:")
                return self._conflict(advice, error.files)
            case HostDownError():  # Whether the work was done there is not known.
                return message._replace(title=_("The connection was lost"), tone="warning"), []
            case StaleReviewError():
                return message._replace(tone="warning"), []
            case NothingToMergeError():
                return message._replace(tone="warning"), [(_("Mark as done"), self._mark_done)]
            case AgentError():  # A program is missing.
                return message, [(_("Open CLIs"), partial(self.shell.open_view, "cli"))]
        return message, []

    def _conflict(self, advice: str, files: tuple[str, ...]) -> tuple[Message, list[ToastAction]]:
        listed = "\n".join((advice, *files))
        resolve = _("Have the agent resolve it"), self._do(ChangesPanel._resolve)
        return Message(_("Merge conflict"), listed, "triangle-alert", "warning"), [resolve]

    def _unsent(self, card: Card) -> Saying | None:
        if not (count := len(card.task.comments)):
            return None
        send = ngettext("Send {count} comment", "Send {count} comments", count).format(count=count)
        message = Message(_("Not sent to the agent yet"), "", "message-square", "soft")
        return Saying(message, [(send, self._send_comments)])

    def _do(self, work: "Callable[[Any, str], Coroutine[Any, Any, None]]") -> Callable[[], None]:
        """For the task that shows when the button is pressed."""
        return lambda: self.runtime.background.start(work(self, self.diff.task_id))

    def _dismiss(self) -> None:
        self._review.dismiss_setback(self.diff.task_id)

    def _stop(self) -> None:
        self.attempt(lambda: self._tasks.stop(self.diff.task_id))

    def _mark_done(self) -> None:
        if self.attempt(lambda: self._tasks.move(self.diff.task_id, Column.DONE)):
            self._dismiss()

    def _send_comments(self) -> None:
        self.diff.view.finish_comment()
        if (card := self.diff.card) and card.task.comments:
            self.attempt(lambda: self._tasks.send_comments(card.id))

    def _open_link(self) -> None:
        if card := self.diff.card:
            QDesktopServices.openUrl(QUrl(card.task.pull_request))

    async def _merge(self, task_id: str) -> None:
        self.diff.view.finish_comment()
        task, key = self._tasks.book[task_id].task, (task_id, Job.MERGE)
        if changes := self.diff.changes:
            typed = self._typed.get(key) or task.title
            is_agreed, self._typed[key] = await ask_to_merge(self, task, changes, typed)
            if is_agreed:
                message = self._typed[key].strip() or task.title
                await self._run(task_id, self._review.merge(task_id, message, changes.stamp))

    async def _push(self, task_id: str) -> None:
        self.diff.view.finish_comment()
        task, key = self._tasks.book[task_id].task, (task_id, Job.PULL_REQUEST)
        if changes := self.diff.changes:
            typed = self._typed.get(key) or task.title
            is_agreed, self._typed[key] = await ask_to_push(self, task, changes, typed)
            title, _newline, body = self._typed[key].partition("\n")
            asked = task_id, title.strip() or task.title, body.strip(), changes.stamp
            if is_agreed and await self._run(task_id, self._review.open_pull_request(*asked)):
                address = self._tasks.book[task_id].task.pull_request
                show = _("Open"), partial(QDesktopServices.openUrl, QUrl(address))
                self.shell.toast(_("Pushed to {address}").format(address=address), "success", show)

    async def _discard(self, task_id: str) -> None:
        """A card that is done stays done."""
        is_done = self._tasks.book[task_id].task.column is Column.DONE
        removed = _("Its worktree and its branch are deleted.")
        asked = _("Remove the worktree?"), removed, _("Remove")
        if not is_done:
            consequence = " ".join((removed, _("The card goes back to Backlog.")))
            asked = _("Discard this work?"), consequence, _("Discard")
        if agreed := await actions.agree_to_lose(self, [task_id], *asked):
            end = self._review.remove_worktree if is_done else self._review.discard
            await self._run(task_id, end(task_id, agreed[task_id]))

    async def _resolve(self, task_id: str) -> None:
        async def resolve() -> None:
            if not await self._review.resolve_conflicts(task_id):
                self.shell.toast(_("The conflict is gone. Review the changes, and merge again."))

        await self._run(task_id, resolve())

    async def _restore(self, task_id: str) -> None:
        await self._run(task_id, self._review.restore_worktree(task_id))

    async def _run(self, task_id: str, job: Awaitable[object]) -> bool:
        """A setback shows in the panel, and in a toast if the user has gone elsewhere."""
        try:
            await job
        except OkamiError as error:
            is_here = isValid(self) and self.isVisible() and self.diff.task_id == task_id
            setback = self._review.setback(task_id)
            if not (is_here and setback and setback.error is error):
                self.shell.toast(str(error), "danger")
            return False
        return True
