"""The team's tools. Their texts are for models, so they are not translated."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.team import Hire, Member, in_tree_order
from okami_desktop.runtime.api.tooling import Tools, Use
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.teams import reading
from okami_desktop.runtime.teams.service import Teams

TOOLS = Tools()
RECENT_FOLDERS = 15
LONGEST_MESSAGE = 100_000
SHOWN_OF_TASK = 200

Text = Annotated[str, Meta(min_length=1, max_length=LONGEST_MESSAGE)]
Steps = Annotated[int, Meta(ge=1, le=500, description="How many of the latest to show.")]


def _about(words: str) -> Meta:
    return Meta(description=words)


def is_for_anyone(use: Use) -> bool:
    return True


def _is_agent(use: Use) -> bool:
    return bool(use.task_id)


def _is_assistant(use: Use) -> bool:
    return _is_agent(use) and use.runtime.tasks.book[use.task_id].task.is_assistant


class Nothing(Struct):
    pass


class Spawn(Struct):
    task: Annotated[str, Meta(max_length=LONGEST_MESSAGE, description="The whole brief.")] = ""
    name: Annotated[str, _about("Letters, digits, - and _. Default: a number.")] = ""
    backend: Annotated[str, _about("From list_backends. Default: the user's preferred.")] = ""
    model: str = ""
    workdir: Annotated[str, _about("Default: your own folder. Elsewhere, the user is asked.")] = ""
    worktree: Annotated[bool, _about("Work in a git worktree, which the user merges.")] = False
    mode: Annotated[
        Literal["plan", "ask", "edit", "skip"] | None,
        _about("What it may do unasked. Default, and at most: your own mode."),
    ] = None
    host: Annotated[str, _about("An SSH host. A worker there cannot delegate.")] = ""
    project_id: Annotated[int, Meta(ge=0)] = 0
    command: Annotated[str, _about("In place of a backend: run this in a terminal.")] = ""


class Named(Struct):
    name: str


class Reading(Named):
    steps: Steps = 20


class Message(Named):
    text: Text


class Status(Struct):
    text: str


class Summary(Struct):
    summary: Annotated[str, Meta(min_length=1, max_length=20_000)]


class ProjectId(Struct):
    id: int


class Search(Struct):
    words: Annotated[str, Meta(min_length=1, description='All must occur. "A phrase", or prefix*.')]
    limit: Annotated[int, Meta(ge=1, le=50)] = 10

    def look_up(self, history: History) -> object:
        return reading.search(history, self.words, self.limit)


class SessionId(Struct):
    id: str
    steps: Steps = 40

    def look_up(self, history: History) -> object:
        return reading.session_steps(history, self.id, self.steps)


@TOOLS.add(is_for_anyone)
async def spawn_agent(use: Use, given: Spawn) -> object:
    """Start a worker under you, and return at once. Its result comes to you as a message."""
    hire = Hire(
        task=given.task,
        name=given.name,
        agent=given.backend,
        command=given.command,
        model=given.model,
        mode=Mode(given.mode) if given.mode else None,
        folder=given.workdir,
        host=given.host,
        isolates=given.worktree,
        project_id=given.project_id,
    )
    return _facts(await _teams(use).spawn(hire, by=use.task_id))


@TOOLS.add(is_for_anyone)
async def list_agents(use: Use, given: Nothing) -> object:
    """The whole team, each with its parent, health and cost; and how much the team has spent."""
    teams = _teams(use)
    agents = [_facts(each) for each in in_tree_order(teams.roster.now())]
    return {"agents": agents, "spending": teams.budget.now()}


@TOOLS.add(is_for_anyone)
async def read_agent(use: Use, given: Reading) -> object:
    """The latest steps of an agent below you, or the last lines of its terminal."""
    return await _teams(use).read(given.name, given.steps, by=use.task_id) or "Nothing yet."


@TOOLS.add(is_for_anyone)
async def message_agent(use: Use, given: Message) -> object:
    """Write to your parent or to an agent below you. A busy one gets it when its turn ends.

    To a terminal, the text is typed and entered, once the user has approved it.
    """
    await _teams(use).message(given.name, given.text, by=use.task_id)
    return "Sent."


@TOOLS.add(is_for_anyone)
async def stop_agent(use: Use, given: Named) -> object:
    """End the turn of an agent below you, and of all below it. A message sets it going again."""
    await _teams(use).stop(given.name, by=use.task_id)
    return "Stopped."


@TOOLS.add(is_for_anyone)
async def kill_agent(use: Use, given: Named) -> object:
    """Stop an agent below you and all below it, and take them off the team. Their files stay."""
    await _teams(use).kill(given.name, by=use.task_id)
    return "Killed."


@TOOLS.add(_is_agent)
async def report_status(use: Use, given: Status) -> object:
    """Say in one line what you are on. The user sees it on your card, and nobody is woken."""
    _teams(use).set_status(use.task_id, given.text)
    return "Shown."


@TOOLS.add(_is_agent)
async def complete(use: Use, given: Summary) -> object:
    """Hand in your result. Whoever you report to gets it when this turn ends."""
    _teams(use).complete(use.task_id, given.summary)
    return "Kept. End your turn now."


@TOOLS.add(is_for_anyone)
async def list_backends(use: Use, given: Nothing) -> object:
    """The installed agents with their known models, the hosts, and the user's recent folders."""
    runtime, tasks = use.runtime, use.runtime.tasks
    installed = await asyncio.to_thread(tasks.runners.installed)
    folders = await asyncio.to_thread(runtime.history.sessions.projects, LOCAL)
    return {
        "backends": [
            {"name": each, "models": [model.id for model in tasks.offers.of(each).models[:30]]}
            for each in installed
        ],
        "hosts": {state.name: state.link for state in runtime.hosts.states.value},
        "recent_folders": folders[:RECENT_FOLDERS],
    }


@TOOLS.add(is_for_anyone)
async def list_projects(use: Use, given: Nothing) -> object:
    """The team's open goals."""
    return [{"id": each.id, "name": each.name} for each in _teams(use).projects.value]


@TOOLS.add(_is_assistant)
async def add_project(use: Use, given: Named) -> object:
    """Open a goal. Give its id to spawn_agent."""
    project = _teams(use).memory.add_project(given.name)
    return {"id": project.id, "name": project.name}


@TOOLS.add(_is_assistant)
async def complete_project(use: Use, given: ProjectId) -> object:
    """Close a goal, and kill those of its workers that are no longer at work."""
    return f"Completed: {(await _teams(use).complete_project(given.id, by=use.task_id)).name}"


@TOOLS.add(_is_assistant)
async def read_notes(use: Use, given: Nothing) -> object:
    """Your notes as they are now."""
    return _teams(use).notes.value or "None yet."


@TOOLS.add(_is_assistant)
async def write_notes(use: Use, given: Status) -> object:
    """Replace your notes with this text. You are given them whenever you are started."""
    _teams(use).memory.write_notes(given.text)
    return "Saved."


@TOOLS.add(is_for_anyone)
async def search_sessions(use: Use, given: Search) -> object:
    """Search the past conversations of all the user's agents."""
    return await asyncio.to_thread(given.look_up, use.runtime.history)


@TOOLS.add(is_for_anyone)
async def read_session(use: Use, given: SessionId) -> object:
    """The latest steps of a conversation that search_sessions found."""
    return await asyncio.to_thread(given.look_up, use.runtime.history)


def _teams(use: Use) -> Teams:
    return use.runtime.service(Teams)


def _facts(member: Member) -> dict[str, object]:
    facts = {
        "name": member.name,
        "parent": member.parent,
        "backend": member.agent,
        "host": member.host,
        "folder": member.folder,
        "mode": member.mode,
        "project_id": member.project_id,
        "task": member.task[:SHOWN_OF_TASK],
        "health": member.health,
        "cause": member.cause,
        "status": member.status_text,
        "cost_usd": member.cost_usd,
        "subtree_cost_usd": member.subtree_cost_usd,
    }
    return {key: round(v, 4) if isinstance(v, float) else v for key, v in facts.items() if v}
