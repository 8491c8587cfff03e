"""Tells a parent what no run's end would: that a child is stuck, or that its terminal is over."""

from collections.abc import Mapping

from okami_desktop.domain import team_messages
from okami_desktop.domain.team import Health, Member
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.terminals.service import Terminals

TOLD = "team.told"  # By name, when the run or the terminal began that its parent has heard of.


class Lookout:
    def __init__(self, runtime: Runtime) -> None:
        self._settings, self._tasks = runtime.settings, runtime.tasks
        self._terminals = runtime.service(Terminals)

    def look(self, members: Mapping[str, Member]) -> None:
        if not self._terminals.is_open.value:
            return
        book = self._tasks.book
        told = book.document(TOLD, dict[str, int], {})
        for member in members.values():
            began_ms, words = self._news(member)
            parent = members.get(member.parent)
            if words and parent and parent.task_id and told.get(member.name) != began_ms:
                told[member.name] = began_ms
                text = team_messages.news(member.name, words)
                self._tasks.post(parent.task_id, text, member.name)
        book.put_document(TOLD, {name: told[name] for name in told if name in members} or None)

    def hush(self, member: Member) -> None:
        """A terminal that was interrupted on purpose wakes nobody by ending."""
        book = self._tasks.book
        told = book.document(TOLD, dict[str, int], {})
        book.put_document(TOLD, told | {member.name: member.created_ms})

    def _news(self, member: Member) -> tuple[int, str]:
        if member.health is Health.STUCK:
            seconds = self._settings.value.health.idle_critical
            words = (
                f"It has been silent for {seconds} s in mid-turn, and may be stuck. "
                "A long command looks the same, and so does OpenCode while it waits for a rate "
                "limit. Read it before you replace it."
            )
            return self._tasks.book[member.task_id].live.since_ms, words
        shell = self._terminals.agents.value.get(member.name) if member.is_terminal else None
        if shell is None or not shell.health.is_over:
            return 0, ""
        how = "was lost" if shell.exit_code is None else f"ended with status {shell.exit_code}"
        return member.created_ms, f"Its terminal {how}. Read it to see what it printed."
