"""okami restore"""

import os
import time
from argparse import Namespace
from contextlib import ExitStack, closing, suppress

from okami_desktop.cli.owner import chosen_folder
from okami_desktop.cli.reaching import WAIT_FOR_OWNER_S, own_or_reach
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import backup
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.children import is_alive
from okami_desktop.runtime.owner import agents_at_work
from okami_desktop.runtime.store.tasks import TaskStore


def run(arguments: Namespace) -> int:
    backup.stage_restore(folder := chosen_folder(arguments), arguments.file)
    with ExitStack() as until_taken:
        until_taken.callback(backup.cancel_restore, folder)
        with own_or_reach(folder) as is_owner:
            if _has_guest(folder):
                raise agents_at_work()
            if not is_owner:
                call_owner(folder, "restart")
            until_taken.pop_all()
            if is_owner:
                backup.finish_restore(folder)
    deadline = time.monotonic() + WAIT_FOR_OWNER_S
    while os.path.isdir(folder.restoring):
        if time.monotonic() > deadline:
            raise OkamiError(_("Okami has not restarted. The restore finishes at its next start."))
        time.sleep(0.02)
    print(_("Restored. What it replaced is in {path}.").format(path=folder.replaced))
    return 0


def _has_guest(folder: DataFolder) -> bool:
    """An `okami run` works without the owner's lock, and would go on in the replaced store."""
    if os.path.exists(folder.state):
        with suppress(OkamiError), closing(TaskStore(folder.state)) as store:  # It may be damaged.
            return any(is_alive(task.guest) for task in store.load().tasks if task.guest)
    return False
