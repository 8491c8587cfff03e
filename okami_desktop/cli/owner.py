"""What the window and `okami serve` both begin with."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.relaunch import restart

if TYPE_CHECKING:
    from okami_desktop.runtime.core import Runtime


def chosen_folder(arguments: Namespace) -> DataFolder:
    own = DataFolder.find()
    return DataFolder(os.path.join(own.path, "demo")) if arguments.demo else own


@contextmanager
def open_runtime(arguments: Namespace, folder: DataFolder) -> "Iterator[Runtime]":
    """Call it under the owner's lock."""
    from okami_desktop.runtime.core import Runtime
    from okami_desktop.runtime.hosts.local import LocalHost

    if os.path.isdir(folder.restoring):
        from okami_desktop.runtime.backup import finish_restore

        finish_restore(folder)
    with ExitStack() as stack:
        host = LocalHost()
        if arguments.demo:
            from okami_desktop.runtime.demo.stage import staged_demo

            host = stack.enter_context(staged_demo(folder, DataFolder.find()))
        yield (runtime := Runtime(folder, host, is_demo=arguments.demo))
    if runtime.must_restart.value:
        restart()
