"""Gets an order to the task service: the owner's if there is one, else one of our own."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from okami_desktop.cli.output import warn
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.orders import CONNECTING_S, LONGEST_SILENCE_S, Order
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.owner import try_to_own

WAIT_FOR_OWNER_S = 30

Call = Callable[..., Any]


def hand_in(
    stack: ExitStack, folder: DataFolder, settings: Settings, order: Order
) -> tuple[Call, Any]:
    """The way to the service, which lasts as long as the stack, and its reply."""
    with own_or_reach(folder) as is_owner, ExitStack() as until_claimed:
        if not is_owner:
            call = partial(_ask_owner, folder)
            return call, call("task.begin", order=order)
        host = LocalHost(is_in_terminal=True)
        from okami_desktop.runtime.api.guest import Guest

        guest = until_claimed.enter_context(closing(Guest(folder, host, settings, warn)))
        if reply := guest.call("task.begin", order=order):
            stack.callback(_hand_back, folder)
            stack.push(until_claimed.pop_all())
        return guest.call, reply


@contextmanager
def own_or_reach(folder: DataFolder) -> Iterator[bool]:
    """True while we hold the owner's lock. False if its holder answers."""
    deadline = time.monotonic() + WAIT_FOR_OWNER_S
    while True:
        with try_to_own(folder) as is_owner:
            if is_owner or _answers(folder, may_fail=time.monotonic() < deadline):
                yield is_owner
                return
        time.sleep(0.02)


def _answers(folder: DataFolder, *, may_fail: bool) -> bool:
    """A window may be just starting or leaving, and a guest has the lock for a moment."""
    from okami_desktop.runtime.api.control import NoAnswerError, call_owner

    with suppress(*[NoAnswerError] * may_fail):
        return bool(call_owner(folder, "ping"))
    return False


def _ask_owner(folder: DataFolder, method: str, **params: Any) -> Any:
    from okami_desktop.runtime.api.control import TIMEOUT_S, NoAnswerError, call_owner

    patience_s = TIMEOUT_S + LONGEST_SILENCE_S * (method == "task.follow")
    patience_s += CONNECTING_S * (method == "task.begin")
    try:
        return call_owner(folder, method, timeout_s=patience_s, **params)
    except NoAnswerError as error:
        raise OkamiError(_("Okami has closed, or no longer answers.")) from error


def _hand_back(folder: DataFolder) -> None:
    """To a window that has opened meanwhile. Failing that, it looks for itself each minute."""
    with suppress(OkamiError), own_or_reach(folder) as is_free:
        if not is_free:
            _ask_owner(folder, "task.take_over")
