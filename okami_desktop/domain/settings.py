"""What the user can choose, as stored in config.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.pricing import Dollars, Rates

Percent = Annotated[int, Meta(ge=1, le=100)]
Count = Annotated[int, Meta(ge=1, le=1000)]
Seconds = Annotated[int, Meta(ge=1, le=86_400)]


class Notifications(Struct, frozen=True):
    waiting: bool = True
    failed: bool = True
    finished: bool = True
    limits: bool = True
    thresholds: tuple[Percent, ...] = (80, 100)


class Budgets(Struct, frozen=True):
    """Zero means no budget."""

    daily_usd: Dollars = 0.0
    monthly_usd: Dollars = 0.0


class Plan(Struct, frozen=True):
    """A subscription that pays for one agent kind's usage."""

    name: str
    agent: str
    monthly_usd: Dollars


class Project(Struct, frozen=True):
    """How a new worktree of one repository is made ready."""

    copy: tuple[str, ...] = ()  # Patterns of files that git does not carry, such as .env.
    setup: str = ""  # A shell command.


class Work(Struct, frozen=True):
    default_agent: str = ""  # Empty is the first that is installed.
    parallel_runs: Annotated[int, Meta(ge=1, le=100)] = 4
    editor: str = ""  # A command line; the folder is added to it.
    terminal: str = ""


class Remote(Struct, frozen=True):
    """An SSH host. Its password or passphrase is in the vault."""

    target: str  # USER@HOST[:PORT], or a name from the ssh config.
    key: str = ""  # A private key file.
    commands: dict[str, str] = {}  # The paths of programs there.


class OtherRuntime(Struct, frozen=True):
    """An agent that Okami neither reads nor drives, but whose files it shows."""

    command: str
    home: str
    configs: tuple[str, ...] = ()  # From its home, unless absolute.


class Api(Struct, frozen=True):
    enabled: bool = False
    host: str = "127.0.0.1"  # The address to listen on.
    port: Annotated[int, Meta(ge=0, le=65535)] = 3001  # Zero is any free port.
    allowed_origins: tuple[str, ...] = ()  # Web pages that may call it.
    allowed_hosts: tuple[str, ...] = ()  # Names that it is reached by, such as a proxy's.


class Backend(Struct, frozen=True):
    """A server that speaks the state contract. Its token is in the vault."""

    url: str


class HealthRules(Struct, frozen=True):
    idle_warning: Seconds = 15  # A terminal that is quiet for longer is idle.
    idle_critical: Seconds = 300  # An agent that is silent for longer in mid-turn is stuck.
    error_patterns: tuple[str, ...] = ("error", "failed", "rate limit", "exception")


class AgentDefaults(Struct, frozen=True):
    """For a team member that is started without saying these."""

    default_command: str = ""
    default_workdir: str = ""


class TeamCaps(Struct, frozen=True):
    max_depth: Count = 3
    max_children: Count = 5
    max_agents: Count = 12
    max_spend_usd: Dollars = 20.0  # Zero is no cap.


class Slack(Struct, frozen=True):
    """Its tokens are in the vault."""

    enabled: bool = False
    allowed_users: tuple[str, ...] = ()  # Member ids. None means nobody.


class Settings(Struct, frozen=True):
    theme: Literal["dark", "light", "system"] = "dark"
    language: Literal["en", "pt"] = "en"
    timezone: str = ""
    notifications: Notifications = Notifications()
    budgets: Budgets = Budgets()
    plans: tuple[Plan, ...] = ()
    prices: dict[str, Rates] = {}
    commands: dict[str, str] = {}
    tasks: Work = Work()
    projects: dict[str, Project] = {}  # By folder.
    acp_agents: dict[str, str] = {}  # A name, and the command line that speaks ACP.
    hosts: dict[str, Remote] = {}
    runtimes: dict[str, OtherRuntime] = {}
    backends: dict[str, Backend] = {}
    api: Api = Api()
    health: HealthRules = HealthRules()
    agent: AgentDefaults = AgentDefaults()
    team: TeamCaps = TeamCaps()
    slack: Slack = Slack()
    reduced_motion: bool = False

    def commands_on(self, host: str) -> dict[str, str]:
        return self.hosts[host].commands if host in self.hosts else self.commands
