"""Carries out the runs of one task, one at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from okami_desktop.domain import driving, team_messages
from okami_desktop.domain.conversation import Notice, Role
from okami_desktop.domain.driving import Ended, Event, Launch, Mode, Offer, Outcome
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.faults import AgentError, Fault, recognise
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import (
    Column,
    Failure,
    NativeSession,
    Phase,
    Prompt,
    Task,
    new_id,
)
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.agents.driving.process import AgentProcess
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.children import own_mark
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.store.tasks import Run
from okami_desktop.runtime.tasks import kin
from okami_desktop.runtime.tasks.approvals import Approvals
from okami_desktop.runtime.tasks.attachments import Attachments
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.checks import LONGEST_PROMPT, check_effort
from okami_desktop.runtime.tasks.endings import close_run
from okami_desktop.runtime.tasks.places import connected, is_lost, why_lost
from okami_desktop.runtime.tasks.recap import with_recap
from okami_desktop.runtime.tasks.runners import Runners
from okami_desktop.runtime.tasks.scribe import Scribe, clip
from okami_desktop.runtime.tasks.workplace import Workplace

LONGEST_CAUSE = 4000
LONGEST_RESULT = 20_000  # The parent can read the rest.


class Outfitter(Protocol):
    """Gives a team member's process its role and its tools."""

    def may_run(self) -> bool: ...

    async def outfit(self, task_id: str, launch: Launch) -> Launch:
        """Raises AgentError if it may not run."""

    async def check(self, task_id: str, launch: Launch, process: AgentProcess) -> None:
        """Once the process is open. Raises AgentError if it cannot do without what it lacks."""


class Equipment(NamedTuple):
    hosts: Hosts
    book: Book
    runners: Runners
    workplace: Workplace
    attachments: Attachments
    approvals: Approvals
    on_offer: Callable[[str, Offer, str], None]
    recount: Callable[[str], Awaitable[None]]
    outfitter: Callable[[], Outfitter | None]


class Worker:
    def __init__(self, task_id: str, equipment: Equipment, on_idle: Callable[[], None]) -> None:
        self._id, self._on_idle = task_id, on_idle
        self._with, self._book = equipment, equipment.book
        self._scribe = Scribe(self._book, task_id)
        self._process: AgentProcess | None = None
        self._serves = "", "", ""  # The agent, the folder and the host of that process.
        self._host: Host | None = None  # The connection of the latest run.
        self._leaving: asyncio.Future[None] | None = None
        self._offer = Offer()
        self._run: Run | None = None
        self._starting: asyncio.Future[None] | None = None
        self._stopped_for: Failure | None = None
        self.is_idle = asyncio.Event()
        self.is_idle.set()

    @property
    def _task(self) -> Task:
        return self._book[self._id].task

    def begin(self, prompt: Prompt) -> None:
        task = self._task
        is_retry = task.outcome in (Outcome.FAILED, Outcome.INTERRUPTED)
        if task.is_member and (prompt.sender or is_retry):
            self._book.change(self._id, owes_result=True)
        self._open_run(Phase.STARTING, prompt.id)
        if task.is_assistant and prompt.sender and not is_retry and not task.failure:
            self._book.change(self._id, is_seen=task.is_seen)  # The user has not read it for that.
        self._scribe.prompt(prompt)
        self._starting = asyncio.ensure_future(self._deliver(prompt))
        self._starting.add_done_callback(self._started)

    def stop(self, failure: Failure | None = None) -> None:
        if self._run and self._book[self._id].live.phase is not Phase.STOPPING:
            self._stopped_for = failure
            self._book.change_live(self._id, phase=Phase.STOPPING)
            if self._starting:
                self._starting.cancel()
            if self._process:
                self._process.interrupt()

    def dismiss(self) -> "asyncio.Future[object]":
        """End the process; the next run resumes its session. Done once it is gone."""
        if self._process:
            process, self._process = self._process, None
            self._leaving = asyncio.ensure_future(process.close())
        return asyncio.shield(self._leaving or asyncio.sleep(0))

    def _open_run(self, phase: Phase, prompt_id: str = "") -> None:
        at_ms = now_ms()
        self._run = Run(new_id(), self._id, self._task.agent, own_mark(), at_ms)
        self._book.record(self._run)
        self._book.heard_ms[self._id] = at_ms
        self.is_idle.clear()
        self._scribe.new_run()
        self._book.change_live(self._id, phase=phase, since_ms=at_ms, prompt_id=prompt_id)
        self._book.change(
            self._id,
            column=Column.IN_PROGRESS,
            outcome=Outcome.RUNNING,
            failure=None,
            result="",
            is_seen=True,
            updated_ms=at_ms,
        )

    async def _deliver(self, prompt: Prompt) -> None:
        """The prompt leaves the queue only when there is an agent to take it."""
        before, self._host = self._host, None
        host = self._host = await connected(self._with.hosts, self._task.host)
        if self._task.cap_usd:
            await self._with.recount(host.name)  # The last run's end may not be counted yet.
        if (card := self._book[self._id]).is_over_cap:
            raise AgentError(cap_failure(card.task).cause, Fault.CAP)
        if is_new := not self._process or (self._serves[0], before) != (card.task.agent, host):
            # A missing CLI should not leave a worktree behind.
            await asyncio.to_thread(self._with.runners.find, card.task.agent, host.name)
        cwd = await self._with.workplace.prepare(self._id, self._scribe.say)
        if prompt.sender:
            turn = driving.Input(team_messages.disarmed(prompt.text))
        else:
            turn = await asyncio.to_thread(self._with.attachments.to_input, prompt, host, cwd)
        if self._task.is_briefed and not self._task.session_to_resume:
            turn = await asyncio.to_thread(with_recap, turn, self._task, prompt, self._book.store)
        if is_new or not self._process or self._serves[1] != cwd or not self._task.resumes:
            await self._connect(host, cwd)
        assert self._process
        if turn.images and not self._offer.takes_images:
            message = _("{agent} does not take images. Send the message without them.")
            raise OkamiError(message.format(agent=agent_name(card.task.agent)))
        task = self._task
        check_effort(task.choices.effort, self._offer)
        prompt, turn, joined_ids = self._join(prompt, turn)
        queue = tuple(each for each in task.queue if each.id not in (prompt.id, *joined_ids))
        goes_on = any(not each.is_parked for each in queue)
        self._book.change(self._id, is_briefed=True, queue=queue, is_due=goes_on, unanswered=prompt)
        self._book.change_live(self._id, phase=Phase.WORKING, joined_ids=joined_ids)
        self._starting = None
        self._process.send(turn, task.choices)

    def _join(
        self, prompt: Prompt, turn: driving.Input
    ) -> tuple[Prompt, driving.Input, tuple[str, ...]]:
        """With all else that was posted up to this last moment, as far as one prompt holds it."""
        text, more = prompt.text, list[Prompt]()
        for each in self._task.posted if prompt.sender else ():
            if each.id != prompt.id:
                if len(text) + len(each.text) > LONGEST_PROMPT:
                    break
                text += f"\n\n{each.text}"
                more.append(each)
        if more:
            self._scribe.prompt(prompt := replace(prompt, text=text))
            texts = [turn.text, *(team_messages.disarmed(each.text) for each in more)]
            turn = replace(turn, text="\n\n".join(texts))
        return prompt, turn, tuple(each.id for each in more)

    async def _connect(self, host: Host, cwd: str) -> None:
        await self.dismiss()
        task, runners = self._task, self._with.runners
        session_id = task.session_to_resume
        program, make_driver = await asyncio.to_thread(runners.find, task.agent, host.name)
        forks = bool(session_id) and await asyncio.to_thread(
            runners.is_open_elsewhere, task.agent, session_id, host
        )
        if forks:
            self._book.note(self._id, _("The session is open elsewhere, so this is a copy of it."))
        elif task.sessions and not session_id:
            self._book.note(
                self._id, _("A fresh session begins. It is told your earlier messages.")
            )
            self._book.change(self._id, todos=(), context=driving.Measured())
        launch = Launch(cwd, task.choices, session_id, forks)
        if outfitter := self._with.outfitter() if task.is_member else None:
            launch = await outfitter.outfit(self._id, launch)
        self._scribe.new_process()
        self._book.change_live(self._id, model="")
        self._serves, self._offer = (task.agent, cwd, host.name), Offer()
        process = self._process = AgentProcess(
            host, self._happened, partial(self._with.approvals.ask, self._id)
        )
        process.exited.add_done_callback(lambda _code: self._exited(process))
        try:
            await process.open(program, make_driver, launch)
            if outfitter:
                await outfitter.check(self._id, launch, process)
        except BaseException:
            self.dismiss()
            raise
        self._book.change_live(self._id, pid=process.pid)
        if task.inherited_ms and session_id and not self._task.choices.model:
            # A session begun elsewhere keeps its model, where a turn would take the default.
            model = self._book[self._id].live.model
            self._book.change(self._id, choices=replace(self._task.choices, model=model))

    def _started(self, starting: "asyncio.Future[None]") -> None:
        if starting.cancelled():
            self._end(Ended(Outcome.INTERRUPTED))
        elif error := starting.exception():
            fault = error.fault if isinstance(error, AgentError) else Fault.SETUP
            fault = Fault.HOST if isinstance(error, HostDownError) else fault
            self._end(Ended(Outcome.FAILED, explain(error), fault))

    def _exited(self, process: AgentProcess) -> None:
        if self._process is process:
            self._process = None
        if self._process is None:
            self._book.change_live(self._id, pid=0)

    def _happened(self, event: Event) -> None:
        if self._id not in self._book.cards:
            return
        task, book = self._task, self._book
        book.heard_ms[self._id] = now_ms()
        match event:
            case driving.Streamed():
                self._scribe.stream(event)
                is_awaited = self._id in book.watched or (task.parent and task.owes_result)
                if self._process and not is_awaited:
                    self._process.linger()
                self._heard()
            case driving.Said(entry):
                self._scribe.say(entry)
                if entry.role is not Role.NOTICE:
                    self._heard()
            case driving.Opened(session_id):
                session = NativeSession(self._serves[0], session_id, *self._serves[1:])
                earlier = (each for each in task.sessions if each.id != session_id)
                book.change(self._id, sessions=(*earlier, session), resumes=True)
            case Offer():
                self._offer = event
                self._with.on_offer(self._serves[0], event, self._serves[2])
            case driving.Switched(model, is_planning):
                if model is not None:
                    book.change_live(self._id, model=model)
                self._follow_planning(is_planning)
            case driving.Planned(todos):
                book.change(self._id, todos=todos)
            case driving.Measured(used, window):
                known = driving.Measured(used or task.context.used, window or task.context.window)
                book.change(self._id, context=known)
            case driving.Woke() if self._run is None and self._process:
                self._open_run(Phase.WORKING)
            case Ended() if self._starting is None:
                self._end(event)

    def _heard(self) -> None:
        if self._task.unanswered is not None:
            self._book.change(self._id, unanswered=None)

    def _follow_planning(self, is_planning: bool | None) -> None:
        """The agent can enter or leave its planning mode by itself."""
        choices = self._task.choices
        if is_planning not in (None, choices.mode is Mode.PLAN) and self._starting is None:
            mode = Mode.PLAN if is_planning else Mode.ASK
            self._book.change(self._id, choices=replace(choices, mode=mode))
            kin.bound(self._book, self._id)

    def _end(self, ended: Ended) -> None:
        if (run := self._run) is None:
            return
        was_stopped = self._book[self._id].live.phase is Phase.STOPPING
        failure = self._stopped_for
        if ended.outcome is Outcome.FAILED:
            cause = mask(clip(ended.cause, LONGEST_CAUSE))
            failure = Failure(ended.fault or recognise(cause), cause)
            if self._host and is_lost(self._with.hosts, self._host):
                failure = Failure(Fault.HOST, why_lost(self._with.hosts, self._host.name))
        self._run = self._starting = self._stopped_for = None
        if failure and failure.fault is Fault.LOGIN:
            self.dismiss()  # It would not notice a new login.
        if not failure and ended.outcome is Outcome.INTERRUPTED:
            self._book.note(self._id, "", Notice.INTERRUPTED)
        summary = self._scribe.last_answer
        answer = mask(clip(self._scribe.whole_answer, LONGEST_RESULT)) if self._task.name else ""
        close_run(self._book, run, ended.outcome, failure, summary, was_stopped, answer)
        self.is_idle.set()
        self._on_idle()


def cap_failure(task: Task) -> Failure:
    cause = _("The task has used its cap of ${amount}. Edit the task to raise it, then retry.")
    return Failure(Fault.CAP, cause.format(amount=f"{task.cap_usd:g}"))
