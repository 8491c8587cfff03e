"""Has another process read a large backlog. The window only passes bytes on, over its one login."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, cast

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Progress
from okami_desktop.domain.secrets import known, learn
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.history.indexer import OnProgress
from okami_desktop.runtime.history.remote.courier import Courier
from okami_desktop.runtime.history.remote.mirror import Cut, Mirror
from okami_desktop.runtime.history.remote.sync import Share, read
from okami_desktop.runtime.store.database import connect, explained
from okami_desktop.runtime.store.history_schema import STEPS

if TYPE_CHECKING:
    from okami_desktop.runtime.history.service import History

NICENESS = 15
# Many processes that start at once would stall the window.
_starting = threading.Lock()


def read_elsewhere(
    history: "History", mirror: Mirror, shares: list[Share], on_progress: OnProgress
) -> bool:
    on_progress(Progress("usage", 0, sum(share.size for share in shares)))
    context = get_context("spawn")
    pipe, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs,), daemon=True)
    with _starting:
        process.start()
        if process.pid and hasattr(os, "setpriority"):  # It can do so only after its imports.
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
        theirs.close()
        pipe.poll(None)
    try:
        with pipe:
            _over(pipe.recv)
            _over(pipe.send, (history.path, mirror, shares, history.prices, known()))
            return _serve(pipe, mirror.courier, on_progress)
    finally:
        process.kill()
        process.join()


def _serve(pipe: "Connection", courier: Courier, on_progress: OnProgress) -> bool:
    while True:
        match _over(pipe.recv):
            case Progress() as progress:
                on_progress(progress)
            case bool(all_stored):
                return all_stored
            case BaseException() as error:
                raise error
            case method, arguments:
                try:
                    answer = getattr(courier, method)(*arguments)
                except OSError as error:
                    answer = error
                _over(pipe.send, answer)


def _over(use_pipe: Callable[..., Any], *message: object) -> Any:
    try:
        return use_pipe(*message)
    except (EOFError, OSError):
        raise OkamiError(_("An indexing process was killed. Nothing is lost; try again.")) from None


class _PipedCourier:
    def __init__(self, pipe: "Connection") -> None:
        self._pipe = pipe

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            self._pipe.send((method, arguments))
            answer = self._pipe.recv()
        except (EOFError, OSError) as error:  # The window is gone, which is no fault of a file.
            raise Cut from error
        if isinstance(answer, OSError):
            raise answer
        return answer


def _work(pipe: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    system.lower_priority()
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        path, mirror, shares, prices, secrets = pipe.recv()
        learn(secrets)
        mirror.courier = cast(Courier, _PipedCourier(pipe))
        try:
            with closing(connect(path, STEPS)) as db, explained(path):
                pipe.send(read(db, mirror, shares, prices, pipe.send))
        except (Cut, Exception) as error:
            pipe.send(error)
