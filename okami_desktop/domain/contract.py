"""The state contract: what our API serves, and what is read from a backend.

Every field has a default and is always written, so an encoded `State` holds the documented
minimum. A figure that is not known is None, never zero.
"""

from typing import Any

from msgspec import field

from okami_desktop.domain.contract_hermes import Camel, Command, File, Hermes, Moment, Number

Row = dict[str, Any]  # As its source has it.


class Status(Camel, frozen=True):
    label: str = ""
    healthy: bool | None = None
    updated_at: Moment = None
    detail: str = ""


class Metric(Camel, frozen=True):
    """Formatted by whoever serves it."""

    label: str = ""
    value: str = ""
    delta: str = ""
    hot: bool = False


class TokenSeries(Camel, frozen=True):
    """Oldest first, without times or a unit."""

    input: tuple[Number, ...] = ()
    output: tuple[Number, ...] = ()


class Service(Camel, frozen=True):
    name: str = ""
    value: Number = None  # Percent.
    status: str = ""  # healthy or watch.


class Queue(Camel, frozen=True):
    label: str = ""
    value: Number = None


class Incident(Camel, frozen=True):
    severity: str = ""  # P1 to P3.
    title: str = ""
    owner: str = ""
    eta: str = ""


class Overview(Camel, frozen=True):
    service_health: tuple[Service, ...] = ()
    queue: tuple[Queue, ...] = ()
    incidents: tuple[Incident, ...] = ()


class Model(Camel, frozen=True):
    name: str = ""
    share: Number = None  # Percent.


class Activity(Camel, frozen=True):
    actor: str = ""
    message: str = ""
    status: str = ""
    tone: str = ""  # ok or warn.


class Subscription(Camel, frozen=True):
    id: str = ""
    name: str = ""
    plan: str = ""
    monthly_cost: Number = None
    monthly_forecast: Number = None
    daily_used: Number = None
    weekly_used: Number = None
    utilization: Number = None
    trend: str = ""
    recommendation: str = ""
    action: str = ""
    daily_series: tuple[Number, ...] = ()
    token_raw: Number = None
    token_units: Number = None  # Thousands.
    token_volume: str = ""
    daily_token_series: tuple[Number, ...] = ()


class WorkEvent(Camel, frozen=True):
    id: str = ""
    time: Moment = None
    type: str = ""
    role: str = ""
    session_id: str = ""
    message: str = ""


class Subagent(Camel, frozen=True):
    id: str = ""
    name: str = ""
    status: str = ""
    model: str = ""
    task: str = ""
    tokens: Number = None


class AgentTask(Camel, frozen=True):
    id: str = ""
    title: str = ""
    status: str = ""
    priority: str | Number = ""


class Agent(Camel, frozen=True):
    id: str = ""
    name: str = ""
    role: str = ""
    color: str = ""  # orange, magenta, cyan, success or warning.
    status: str = ""  # Free text.
    current_task: str = ""
    project: str = ""
    branch: str = ""
    workspace: str = ""
    tool: str = ""
    progress: Number = None  # Percent.
    monitor_title: str = ""
    monitor_lines: tuple[str, ...] = ()
    logs: tuple[str, ...] = ()
    work_events: tuple[WorkEvent, ...] = ()
    subagents: tuple[Subagent, ...] = ()
    tasks: tuple[AgentTask, ...] = ()


class LiveEvent(Camel, frozen=True):
    time: str = ""  # As a clock shows it.
    message: str = ""


class Card(Camel, frozen=True):
    id: str = ""
    title: str = ""
    meta: str = ""
    priority: str | Number = ""
    owner: str = ""
    estimate: Moment = ""
    board: str = ""
    hot: bool = False
    status: str = ""
    board_slug: str = ""
    board_db_path: str = ""
    body: str = ""
    description: str = ""
    raw: Row = {}
    comments: tuple[Row, ...] = ()
    run_history: tuple[Row, ...] = ()
    work_log: tuple[Row, ...] = ()


class ApiKey(Camel, frozen=True):
    """Of a model provider."""

    id: str = ""
    name: str = ""
    masked_value: str = ""
    detail: str = ""
    latency: Number = None  # Milliseconds.
    usage: Number = None  # Percent.
    status: str = ""  # healthy, watch or disabled.


class App(Camel, frozen=True):
    id: str = ""
    name: str = ""
    url: str = ""
    detail: str = ""
    status: str = ""
    uptime: Number = None  # Percent.
    env: str = ""  # prod, stage or private.


class Doc(Camel, frozen=True):
    id: str = ""
    title: str = ""
    body: str = ""  # A summary.
    updated: str = ""
    coverage: Number = None  # Percent.
    source: str = ""
    content: str = ""  # Markdown.


class CliTool(Camel, frozen=True):
    name: str = ""
    command: str = ""
    version: str = ""
    status: str = ""  # installed or missing.
    agents: Number = None
    last_run: str = ""


class Instance(Camel, frozen=True):
    id: str = ""
    name: str = ""
    role: str = ""
    status: str = ""
    workspace: str = ""


class RuntimeKey(Camel, frozen=True):
    key_id: str = ""
    token_prefix: str = ""
    scopes: tuple[str, ...] = ()
    secret_ref: str = ""
    fingerprint: str = ""
    api_base_url: str = ""
    env_path: str = ""
    connected_at: Moment = None
    injected_at: Moment = None
    injection_status: str = ""  # env-written or vault-only.


class AgentRuntime(Camel, frozen=True):
    id: str = ""
    name: str = ""
    family: str = ""
    status: str = ""
    command: str = ""
    home: str = ""
    config_path: str = ""
    workspace_path: str = ""
    dashboard_url: str = ""
    docs_url: str = ""
    repo_url: str = ""
    summary: str = ""
    suggested_key_name: str = ""
    source: str = ""
    recommended_scopes: tuple[str, ...] = ()
    capabilities: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()
    configs: tuple[File, ...] = ()
    instances: tuple[Instance, ...] = ()
    api_key: RuntimeKey | None = None


class Demo(Camel, frozen=True):
    """Some backends send it beside real data, so it proves nothing."""

    enabled: bool = False
    mode: str = ""
    generated_at: Moment = None
    tick: Number = None


COLUMNS = ("Backlog", "Todo", "In Progress", "Blocked", "Triage", "Review", "Done")
MINIMUM_COLUMNS = ("Backlog", "Todo", "Done")


class State(Camel, frozen=True):
    status: Status = Status()
    metrics: tuple[Metric, ...] = ()
    token_series: TokenSeries = TokenSeries()
    overview: Overview = Overview()
    models: tuple[Model, ...] = ()
    activity: tuple[Activity, ...] = ()
    subscriptions: tuple[Subscription, ...] = ()
    agents: tuple[Agent, ...] = ()
    live_events: tuple[LiveEvent, ...] = ()
    kanban: dict[str, tuple[Card, ...]] = field(
        default_factory=lambda: dict.fromkeys(MINIMUM_COLUMNS, ())
    )
    api_keys: tuple[ApiKey, ...] = ()
    apps: tuple[App, ...] = ()
    docs: tuple[Doc, ...] = ()
    cli_tools: tuple[CliTool, ...] = ()
    hermes: Hermes = Hermes()
    skills: tuple[str, ...] = ()
    agent_runtimes: tuple[AgentRuntime, ...] = ()
    demo: Demo = Demo()
