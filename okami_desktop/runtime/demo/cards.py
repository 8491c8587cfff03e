"""The demo's kanban. Cards that have been worked on lead to its recorded sessions."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from typing import Any

from msgspec.structs import replace

from okami_desktop.domain.changes import Worktree
from okami_desktop.domain.conversation import Role, gist, one_line
from okami_desktop.domain.driving import Choices, Mode, Outcome
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.faults import recognise
from okami_desktop.domain.periods import HOUR_MS, now_ms
from okami_desktop.domain.sessions import Session, SessionFilter, base_name
from okami_desktop.domain.tasks import (
    Column,
    Failure,
    NativeSession,
    Priority,
    Prompt,
    Task,
    new_id,
)
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.feeder import FAILED_STORY
from okami_desktop.runtime.demo.stories import Library, Story
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from okami_desktop.runtime.tools import locate
from okami_desktop.runtime.worktrees.git import Git
from okami_desktop.runtime.worktrees.service import Worktrees

ANA, KENJI, MAYA = "Ana Lima", "Kenji Sato", "Maya Roy"
LOW, HIGH, URGENT = Priority.LOW, Priority.HIGH, Priority.URGENT
PLAN, EDIT, SKIP = (Choices(mode) for mode in (Mode.PLAN, Mode.EDIT, Mode.SKIP))
MERGEABLE_STORY = "feat/dead-letters"
# Column, story, owner, hours and more. Each is linked to the newest session of its story.
WORKED: tuple[tuple[Column, str, str, float, dict[str, Any]], ...] = (
    (Column.BLOCKED, FAILED_STORY, MAYA, 3, {"priority": URGENT, "is_seen": False}),
    (Column.REVIEW, MERGEABLE_STORY, MAYA, 6, {"priority": HIGH, "cap_usd": 25}),
    (Column.REVIEW, "perf/bundle", KENJI, 5, {"choices": EDIT}),
    (Column.REVIEW, "feat/webhook-signatures", ANA, 4, {}),
    (Column.TRIAGE, "ops/postgres-upgrade", MAYA, 8, {"choices": PLAN}),
    (Column.DONE, "perf/order-list", ANA, 2, {}),
    (Column.DONE, "fix/dst-rollup", MAYA, 3, {}),
    (Column.DONE, "feat/keyboard-filters", KENJI, 4, {}),
    (Column.DONE, "ci/cache", "", 2, {}),
    (Column.DONE, "fix/gpx-panic", KENJI, 1, {}),
)
# Column, agent, project, owner, hours, the title and the brief, and more.
PLANNED: tuple[tuple[Column, str, str, str, float, str, dict[str, Any]], ...] = (
    (Column.IN_PROGRESS, "codex", "checkout-api", ANA, 2,
     "Rotate the webhook secret\nAccept the old and the new secret for a day, then drop the old.",
     {"waits_for": ("feat/webhook-signatures",), "priority": HIGH, "cap_usd": 5}),
    (Column.IN_PROGRESS, "claude", "ingest", MAYA, 3,
     "Replay dead letters from the command line\nAdd `ingest replay`, with a dry run.",
     {"waits_for": (MERGEABLE_STORY,)}),
    (Column.TODO, "claude", "checkout-api", ANA, 3,
     "Refund the three double charges\nWrite a script that lists them and asks before each refund.",
     {"priority": URGENT}),
    (Column.TODO, "codex", "storefront", KENJI, 5,
     "Keep the cart across devices\nMerge the guest cart into the account's at sign-in.",
     {"priority": HIGH, "choices": PLAN, "cap_usd": 15}),
    (Column.TODO, "opencode", "trailhead", "", 0.5,
     "Update the lock file\nTake minor versions only, and run the tests.", {"choices": SKIP}),
    (Column.TODO, "gemini", "infra", MAYA, 2,
     "Alert on certificates that expire within 14 days\nCover the internal ones too.", {}),
    (Column.TRIAGE, "claude", "storefront", "", 0,
     "Prices flicker on slow connections\nTwo reports, both from Safari. Reproduce it first.",
     {"priority": HIGH}),
    (Column.TRIAGE, "codex", "trailhead", "", 0,
     "Elevation gain differs from the watch's\nOurs is 8% higher on the same track.", {}),
    (Column.BACKLOG, "claude", "checkout-api", ANA, 8,
     "Invoices in the customer's currency\nStore the rate that was used with each invoice.", {}),
    (Column.BACKLOG, "codex", "ingest", MAYA, 6,
     "Compact small Parquet files\nRun it nightly, one partition at a time.", {}),
    (Column.BACKLOG, "gemini", "storefront", KENJI, 3,
     "Describe every product image\nDraft alt text for those that have none.", {"priority": LOW}),
    (Column.BACKLOG, "opencode", "trailhead", "", 4,
     "Export routes as GeoJSON\nKeep the waypoints and their names.", {"priority": LOW}),
    (Column.BACKLOG, "claude", "infra", "", 12,
     "Preview environments for pull requests\nRemove each when its pull request closes.", {}),
)  # fmt: skip


def write_cards(folder: DataFolder, host: Host) -> None:
    """Call it once the demo's home is filled. Blocks for a moment."""
    with closing(History(folder.history, host, Prices({}))) as history:
        history.catch_up()
        worked = dict(_worked(history, host))
    tasks = [*worked.values(), *_planned(worked)]
    with closing(TaskStore(folder.state)) as store:
        ranked = (replace(task, rank=rank) for rank, task in enumerate(tasks))
        store.write(Batch(tasks={task.id: task for task in ranked}))


def _worked(history: History, host: Host) -> Iterator[tuple[str, Task]]:
    stories = Library(Random()).stories
    sessions = [hit.session for hit in history.sessions.page(SessionFilter(), None).hits]
    for column, branch, owner, hours, more in WORKED:
        story = stories[branch]
        session = next(each for each in sessions if each.title == story.title)
        last = history.sessions.transcript(session.id).steps[-1].entry
        task = replace(_after(session, story), column=column, owner=owner, estimate_hours=hours)
        if session.agent == "hermes" and more.get("choices") == PLAN:  # It has no plan mode.
            more = more | {"choices": Choices()}
        if last.role is Role.ANSWER:
            summary = gist(story.steps[-1].body)
            task = replace(task, outcome=Outcome.COMPLETED, summary=summary)
        else:
            failure = Failure(recognise(last.text), one_line(last.text))
            task = replace(task, outcome=Outcome.FAILED, failure=failure)
        if branch == MERGEABLE_STORY:
            with suppress(OkamiError):  # Without git, the card has no changes to show.
                worktree = _worktree(host, story, task.id)
                task = replace(task, worktree=worktree, project=worktree.repository)
        yield branch, replace(task, isolates=task.worktree is not None, **more)


def _after(session: Session, story: Story) -> Task:
    return Task(
        id=new_id(),
        agent=session.agent,
        project=story.project,
        title=story.title,
        brief=Prompt(story.steps[0].body, id=new_id()),
        is_briefed=True,
        sessions=(NativeSession(session.agent, session.id, story.project),),
        inherited_ms=now_ms(),
        created_ms=session.started_ms,
        updated_ms=session.updated_ms,
        ended_ms=session.updated_ms,
    )


def _planned(worked: dict[str, Task]) -> Iterator[Task]:
    for age, (column, agent, project, owner, hours, text, more) in enumerate(PLANNED, start=1):
        title, _newline, brief = text.partition("\n")
        waits_for = tuple(worked[branch].id for branch in more.get("waits_for", ()))
        at_ms = now_ms() - 5 * age * HOUR_MS
        task = Task(
            id=new_id(),
            agent=agent,
            project=f"/home/demo/{project}",
            title=title,
            brief=Prompt(brief, id=new_id()),
            column=column,
            owner=owner,
            estimate_hours=hours,
            is_due=bool(waits_for),  # Queued behind a card in Review.
            created_ms=at_ms,
            updated_ms=at_ms,
            **more,
        )
        yield replace(task, waits_for=waits_for)


def _worktree(host: Host, story: Story, task_id: str) -> Worktree:
    """A repository with the story's files as they were, and a worktree with them as they end."""
    if not (program := locate(host, {}, "git", ("git",))):
        raise OkamiError("git")
    main = Path(host.home, "projects", base_name(story.project))
    _write(main, {"README.md": f"# {main.name}"} | _files(story, "-"))
    git = Git(host, program, str(main))
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("config", "user.name", ANA)
    git.run("config", "user.email", "ana@example.com")
    git.run("add", "--all")
    git.run("commit", "--quiet", "--message=Begin")
    worktrees = Worktrees(host, os.path.join(host.home, "worktrees"), lambda _name: program)
    worktree = worktrees.create(str(main), story.title, task_id[:6])
    _write(Path(worktree.path), _files(story, "+"))
    return worktree


def _files(story: Story, sign: str) -> dict[str, str]:
    files: dict[str, list[str]] = {}
    for step in story.steps:
        if step.verb == "edit":
            files.setdefault(step.target, []).append(step.side(sign))
        elif step.verb == "write" and sign == "+":
            files[step.target] = [step.body]
    return {name: "\n\n\n".join(parts) for name, parts in files.items()}


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n", encoding="utf-8")
