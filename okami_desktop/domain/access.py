"""What a caller of the HTTP API may do."""

from enum import StrEnum

from msgspec import Struct


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"  # Apps, documents and runtimes.
    KANBAN = "kanban"
    LOGS = "logs"
    SSH = "ssh"  # Files, commands and jobs on a host.
    TASKS = "tasks"  # Starting, steering and stopping agents.
    ADMIN = "admin"  # All of these, and keys.


EVERYTHING = frozenset(Scope)
PRESETS = {
    "read-only": (Scope.READ,),
    "operator": (Scope.READ, Scope.WRITE, Scope.KANBAN, Scope.LOGS),
    "full": (Scope.READ, Scope.WRITE, Scope.KANBAN, Scope.LOGS, Scope.SSH, Scope.TASKS),
    "admin": (Scope.ADMIN,),
}


class Caller(Struct, frozen=True):
    name: str
    scopes: frozenset[Scope]
    key_id: str = ""  # Empty for a token from the environment.

    def may(self, scope: Scope) -> bool:
        return scope in self.scopes or Scope.ADMIN in self.scopes


class Key(Struct, frozen=True, rename="camel"):
    """All that is shown of a key. Times are ISO 8601."""

    id: str
    name: str
    token_prefix: str
    scopes: tuple[Scope, ...]
    created_by: str
    created_at: str
    last_used_at: str | None = None
    revoked_at: str | None = None
