"""What another process may ask of the owner. Each handler is a thin call to a service."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from okami_desktop import __version__
from okami_desktop.domain.status import Board
from okami_desktop.runtime.api.control import Handler
from okami_desktop.runtime.api.tasks import task_handlers
from okami_desktop.runtime.core import Runtime


def handlers(runtime: Runtime, show_window: Callable[[str], None]) -> dict[str, Handler]:
    """Call it on the event loop."""

    def status(_params: dict[str, Any]) -> Board | None:
        return runtime.monitor.board.value

    return {
        "ping": lambda _params: {"pid": os.getpid(), "version": __version__},
        "status": status,
        "show": lambda params: show_window(str(params.get("view") or "")),
        **task_handlers(asyncio.get_running_loop(), lambda: runtime.tasks, runtime.tasks_failure),
    }
