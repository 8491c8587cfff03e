"""The team by name: its backends, agents and projects."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from okami_desktop.domain.access import Scope
from okami_desktop.domain.driving import Mode
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.team import ASSISTANT, SESSION_PREFIX, Health, Hire, Member, in_tree_order
from okami_desktop.runtime.api.routing import Call, Routes
from okami_desktop.runtime.tasks.runners import Runners
from okami_desktop.runtime.teams.service import Teams

ROUTES = Routes("Team")

Text = Annotated[str, Meta(max_length=1_000_000)]
Short = Annotated[str, Meta(max_length=4096)]


class TeamBackend(Struct):
    name: str
    available: bool
    command: str


class TeamBackends(Struct):
    backends: list[TeamBackend]


class TeamAgent(Struct, kw_only=True):
    id: str
    status: Literal["running"] = "running"
    health: Literal["running", "idle"]
    last_output: str
    state: Health
    cause: str
    status_text: str
    parent: str | None
    backend: str
    host: str
    task_id: str | None
    cost_usd: float | None
    subtree_cost_usd: float | None


class TeamAgents(Struct):
    agents: list[TeamAgent]
    manager: TeamAgent | None


class TeamAgentDetail(TeamAgent, kw_only=True):
    output_tail: str


class TeamAgentSummary(Struct):
    id: str
    health: Literal["running", "idle"]
    state: Health
    task: str | None
    status: str | None
    children: tuple[str, ...]


class NewTeamAgent(Struct):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{0,64}$")] | None = None
    task: Text | None = None
    workdir: Short | None = None
    command: Text | None = None
    backend: Short | None = None
    model: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_./-]{0,200}$")] | None = None
    role: Short | None = None
    parent: Short | None = None
    host: Short | None = None
    mode: Mode | None = None


class SpawnedAgent(Struct):
    id: str
    status: Literal["running"]
    session: str


class AgentStatusText(Struct):
    status: Text


class AgentInput(Struct):
    text: Text
    enter: bool = False


class AgentInputSent(Struct):
    status: Literal["sent"]


class TeamChange(Struct):
    status: Literal["updated", "killed", "completed"]
    message: str


class TeamProject(Struct):
    id: int
    name: str


class TeamProjects(Struct):
    projects: list[TeamProject]


class NewTeamProject(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=200)]


@ROUTES.add("GET", "/api/backends", Scope.READ)
async def list_agent_backends(call: Call) -> TeamBackends:
    """The agent CLIs that a worker can run on, and whether each is installed here."""
    runners = call.runtime.tasks.runners
    return TeamBackends(
        await asyncio.to_thread(lambda: [_backend(runners, e) for e in runners.ids])
    )


@ROUTES.add("GET", "/api/agents", Scope.READ)
async def list_agents(call: Call) -> TeamAgents:
    """The team, each parent before its children.

    `manager` is the assistant, and null until its first use. `health` only says whether an agent
    is busy; `state` says more.
    """
    members = (await _teams(call)).roster.now()
    await call.runtime.tasks.book.saved()  # What a reply has said holds after a crash.
    workers = [_agent(each) for each in in_tree_order(members) if each.name != ASSISTANT]
    return TeamAgents(workers, _agent(members[ASSISTANT]) if ASSISTANT in members else None)


@ROUTES.add("POST", "/api/agents", Scope.TASKS, errors=(404, 409, 422, 429, 503), takes_text="task")
async def spawn_agent(call: Call, body: NewTeamAgent) -> SpawnedAgent:
    """Start a worker, by default under the assistant.

    With a `command` it is a terminal agent, and a `task` is pasted into it. Query parameters fill
    gaps in the body, and a body that is not JSON is the task. All workers share one role, so
    `role` changes nothing. A cap that is reached gives 429.
    """
    command = (body.command or "").strip()
    hire = Hire(
        task=body.task or "",
        name=_short(body.name or ""),
        parent=_short(body.parent or ("" if command else ASSISTANT)),
        agent=body.backend or "",
        command=command,
        model=body.model or "",
        mode=body.mode,
        folder=body.workdir or "",
        host=body.host or "",
    )
    member = await (await _teams(call)).spawn(hire)
    return SpawnedAgent(member.name, "running", SESSION_PREFIX + member.name)


@ROUTES.add("GET", "/api/agents/{name}", Scope.READ, errors=(404, 422, 503))
async def get_agent(call: Call, name: str) -> TeamAgentDetail:
    """One agent, with its last 50 steps or terminal lines."""
    teams, member = await _member(call, name)
    return TeamAgentDetail(**asdict(_agent(member)), output_tail=await teams.read(member.name))


@ROUTES.add("GET", "/api/agents/{name}/summary", Scope.READ, errors=(404,))
async def summarise_agent(call: Call, name: str) -> TeamAgentSummary:
    """An agent's task, its own status line and its children."""
    _service, member = await _member(call, name)
    task, status = member.task or None, member.status_text or None
    return TeamAgentSummary(
        member.name, _agent(member).health, member.health, task, status, member.children
    )


@ROUTES.add("PUT", "/api/agents/{name}/status", Scope.TASKS, errors=(404,))
async def set_agent_status(call: Call, name: str, body: AgentStatusText) -> TeamChange:
    """Set the line on an agent's card."""
    teams, member = await _member(call, name)
    teams.set_status(member.name, body.status)
    await call.runtime.tasks.book.saved()
    return TeamChange("updated", f"The status of {member.name} is set.")


@ROUTES.add("POST", "/api/agents/{name}/send", Scope.TASKS, errors=(404, 409, 422, 503))
async def send_to_agent(call: Call, name: str, body: AgentInput) -> AgentInputSent:
    """Type into a terminal agent. For any other the text is a message, whatever `enter` is."""
    teams = await _teams(call)
    if _short(name) == ASSISTANT:
        await teams.assistant()
    teams, member = await _member(call, name)
    await teams.message(member.name, body.text, enter=body.enter)
    return AgentInputSent("sent")


@ROUTES.add("DELETE", "/api/agents/{name}", Scope.TASKS, errors=(404,))
async def kill_agent(call: Call, name: str) -> TeamChange:
    """Kill an agent and all below it, with their events. The assistant is refused with 403."""
    teams = await _teams(call)
    found = ASSISTANT if _short(name) == ASSISTANT else (await _member(call, name))[1].name
    await teams.kill(found)
    return TeamChange("killed", f"{found} is killed.")


@ROUTES.add("GET", "/api/projects", Scope.READ)
async def list_projects(call: Call) -> TeamProjects:
    """The team's open goals."""
    return TeamProjects([TeamProject(p.id, p.name) for p in (await _teams(call)).projects.value])


@ROUTES.add("POST", "/api/projects", Scope.TASKS, errors=(429,))
async def add_project(call: Call, body: NewTeamProject) -> TeamProject:
    """Open a goal. Its id is never given out again."""
    project = (await _teams(call)).memory.add_project(body.name)
    await call.runtime.tasks.book.saved()
    return TeamProject(project.id, project.name)


@ROUTES.add("DELETE", "/api/projects/{project_id}", Scope.TASKS, errors=(404,))
async def complete_project(call: Call, project_id: int) -> TeamChange:
    """Close a goal, and kill those of its workers that are no longer at work."""
    project = await (await _teams(call)).complete_project(project_id)
    return TeamChange("completed", f"{project.name} is completed.")


async def _teams(call: Call) -> Teams:
    return await call.runtime.service(Teams).open()


async def _member(call: Call, name: str) -> tuple[Teams, Member]:
    teams = await _teams(call)
    member = teams.find(name if name in teams.roster.now() else _short(name))
    await call.runtime.tasks.book.saved()
    return teams, member


def _short(name: str) -> str:
    return name.removeprefix(SESSION_PREFIX)


def _backend(runners: Runners, name: str) -> TeamBackend:
    with suppress(OkamiError):
        return TeamBackend(name, True, " ".join(runners.find(name)[0]))
    return TeamBackend(name, False, name)


def _agent(member: Member) -> TeamAgent:
    return TeamAgent(
        id=member.name,
        health="running" if member.health is Health.RUNNING else "idle",
        last_output=member.last_output,
        state=member.health,
        cause=member.cause,
        status_text=member.status_text,
        parent=member.parent or None,
        backend=member.agent,
        host=member.host,
        task_id=member.task_id or None,
        cost_usd=member.cost_usd,
        subtree_cost_usd=member.subtree_cost_usd,
    )
