"""Claude Code's to-do list."""

from contextlib import suppress

from msgspec import Struct

from okami_desktop.domain.driving import Progress, Todo
from okami_desktop.runtime.agents.claude import HOME_VARIABLE
from okami_desktop.runtime.agents.records import BAD_RECORD, decode_leniently, decoder
from okami_desktop.runtime.hosts.base import Host

# They report one change each, and a resumed session reports nothing, so the files are read.
TASK_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList")


class _Task(Struct):
    id: int
    subject: str
    status: Progress


_decode = decoder(_Task)


def read_todos(host: Host, session_id: str) -> tuple[Todo, ...]:
    name = host.environ.get("CLAUDE_CODE_TASK_LIST_ID") or session_id
    folder = host.join(host.setting(HOME_VARIABLE, ".claude"), "tasks", name)
    tasks = []
    for file in host.walk(folder, (".json",)):
        with suppress(OSError, *BAD_RECORD):
            tasks.append(decode_leniently(_decode, host.read(file.path)))
    return tuple(Todo(task.subject, task.status) for task in sorted(tasks, key=lambda t: t.id))
