"""What the user can choose, as stored in config.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.pricing import Dollars, Rates

Percent = Annotated[int, Meta(ge=1, le=100)]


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

    def commands_on(self, host: str) -> dict[str, str]:
        return self.hosts[host].commands if host in self.hosts else self.commands
