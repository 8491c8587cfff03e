"""The `hermes` section of the state contract: sessions, logs, files, jobs and analytics."""

from msgspec import Struct

Number = int | float | None
Moment = int | float | str | None  # Seconds since the epoch, or ISO text.


class Camel(Struct, frozen=True, rename="camel"):
    """Most of the contract. What it takes from database rows is in snake case."""


class Session(Struct, frozen=True):
    id: str = ""
    profile: str = ""
    source: str = ""
    model: str = ""
    title: str = ""
    status: str = ""  # active or inactive.
    started_at: Moment = None
    ended_at: Moment = None  # None while it is active.
    message_count: Number = None
    tool_call_count: Number = None
    input_tokens: Number = None
    output_tokens: Number = None
    cache_read_tokens: Number = None
    cache_write_tokens: Number = None
    reasoning_tokens: Number = None
    tokens: Number = None  # The five counters together.
    estimated_cost_usd: Number = None
    actual_cost_usd: Number = None


class Bucket(Struct, frozen=True):
    bucket: str = ""  # A day, an ISO time or an hour of the day.
    label: str = ""
    input_tokens: Number = None
    output_tokens: Number = None
    tokens: Number = None
    sessions: Number = None


class Range(Struct, frozen=True):
    key: str = ""
    label: str = ""
    seconds: Number = None
    input_tokens: Number = None
    output_tokens: Number = None
    tokens: Number = None
    sessions: Number = None
    points: tuple[Bucket, ...] = ()


class ProfileUse(Struct, frozen=True):
    profile: str = ""
    sessions: Number = None
    active_sessions: Number = None
    messages: Number = None
    tool_calls: Number = None
    tokens: Number = None
    input_tokens: Number = None
    output_tokens: Number = None
    cache_read_tokens: Number = None
    cache_write_tokens: Number = None
    reasoning_tokens: Number = None


class ModelUse(Struct, frozen=True):
    name: str = ""
    profile: str = ""
    sessions: Number = None
    tokens: Number = None


class PlatformUse(Struct, frozen=True):
    source: str = ""
    profile: str = ""
    sessions: Number = None
    messages: Number = None
    tokens: Number = None


class ToolUse(Struct, frozen=True):
    name: str = ""
    calls: Number = None


class SkillUse(Struct, frozen=True):
    name: str = ""
    use_count: Number = None
    view_count: Number = None
    patch_count: Number = None
    profiles: tuple[str, ...] = ()
    last_used_at: Moment = None


class Message(Struct, frozen=True):
    id: str = ""
    session_id: str = ""
    role: str = ""
    content: str = ""
    tool_name: str = ""
    created_at: Moment = None
    profile: str = ""


class Analytics(Camel, frozen=True):
    hours: tuple[Bucket, ...] = ()
    days: tuple[Bucket, ...] = ()
    ranges: dict[str, Range] = {}  # 1h, 24h, 7d and 30d.
    model_days: dict[str, tuple[Bucket, ...]] = {}
    recent: tuple[Session, ...] = ()
    profiles: tuple[ProfileUse, ...] = ()
    models: tuple[ModelUse, ...] = ()
    platforms: tuple[PlatformUse, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    skills: tuple[SkillUse, ...] = ()
    events: tuple[Message, ...] = ()


class File(Camel, frozen=True):
    name: str = ""
    path: str = ""
    profile: str = ""
    type: str = ""
    content: str = ""
    runtime: str = ""
    skill: str = ""
    source: str = ""
    readonly: bool = False
    redacted: bool = False


class Job(Camel, frozen=True):
    id: str = ""
    source: str = ""  # crontab or systemd.
    schedule: str = ""
    command: str = ""
    raw: str = ""
    status: str = ""
    minute: str = ""
    hour: str = ""
    day_of_month: str = ""
    month: str = ""
    day_of_week: str = ""
    unit: str = ""
    activates: str = ""


class Command(Camel, frozen=True):
    label: str = ""
    command: str = ""


class SshStatus(Camel, frozen=True):
    status: str = ""
    latency: str = ""
    last_check: Moment = None


class Hermes(Camel, frozen=True):
    ssh_host: str = ""
    ssh_user: str = ""
    ssh_port: Number = None
    ssh_auth_method: str = ""
    hermes_home: str = ""
    ssh_status: SshStatus = SshStatus()
    commands: tuple[Command, ...] = ()
    sessions: tuple[Session, ...] = ()
    log_lines: tuple[str, ...] = ()
    config_files: tuple[File, ...] = ()
    profile_docs: tuple[File, ...] = ()
    skill_docs: tuple[File, ...] = ()
    job_raw: str = ""
    jobs: tuple[Job, ...] = ()
    analytics: Analytics = Analytics()
