"""Which of Codex's turns are running, in a thread and in its subagents, and how they ended."""

import asyncio

from okami_desktop.domain.driving import Ended, Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.runtime.agents.codex.transcript import error_words
from okami_desktop.runtime.agents.driving.driver import Json

_FAULTS: dict[object, Fault] = {
    401: Fault.LOGIN,
    "unauthorized": Fault.LOGIN,
    429: Fault.RATE_LIMIT,
    "rateLimitExceeded": Fault.RATE_LIMIT,
    "usageLimitExceeded": Fault.RATE_LIMIT,
    "apiKeySpendLimitExceeded": Fault.RATE_LIMIT,
    "projectSpendLimitExceeded": Fault.RATE_LIMIT,
    "organizationSpendLimitExceeded": Fault.RATE_LIMIT,
}


class Turns:
    def __init__(self, thread: str) -> None:
        self.is_due = False  # We asked for a turn, and it has not ended.
        self.ending = Ended(Outcome.COMPLETED)  # Of the thread's last turn.
        self.plan: Json | None = None  # The item that its last turn proposed.
        self._thread, self._family = thread, {thread}
        self._running: dict[str, str] = {}
        self._changed = asyncio.Event()

    @property
    def running(self) -> dict[str, str]:
        """Turn ids by thread."""
        return {thread: turn for thread, turn in self._running.items() if thread in self._family}

    @property
    def is_idle(self) -> bool:
        return not self.is_due and not self.running

    async def idle(self) -> None:
        while not self.is_idle:
            self._changed.clear()
            await self._changed.wait()

    def notified(self, method: str, params: Json) -> None:
        thread = params.get("threadId", "")
        if method == "turn/started":
            self._running[thread] = params["turn"]["id"]
        elif method == "turn/completed":
            self._running.pop(thread, None)
            self._changed.set()
            if thread == self._thread:
                self.is_due = False
                self.ending = _ending(params["turn"])
        elif method == "item/completed":
            item = params["item"]
            self._family.update(item.get("receiverThreadIds") or [item.get("agentThreadId", "")])
            if item["type"] == "plan" and thread == self._thread:
                self.plan = item


def _ending(turn: Json) -> Ended:
    if turn["status"] != "failed":
        return Ended(Outcome(turn["status"]))
    error = turn.get("error") or {}
    sign = error.get("codexErrorInfo")
    if isinstance(sign, dict):  # One entry, named after the step that failed.
        sign = next((detail.get("httpStatusCode") for detail in sign.values()), None)
    return Ended(Outcome.FAILED, error_words(error), _FAULTS.get(sign))
