"""okami hook: what an installed hook runs. It says nothing and always succeeds."""

import json
import os
import sys
from argparse import Namespace
from contextlib import suppress

from okami_desktop.runtime.agents.records import BAD_RECORD, repair
from okami_desktop.runtime.hooks.setup import HOOKS
from okami_desktop.runtime.hooks.signals import record
from okami_desktop.runtime.hosts.local import LocalHost


def run(arguments: Namespace) -> int:
    with suppress(OSError, *BAD_RECORD):
        news = HOOKS[arguments.kind].read(json.loads(repair(sys.stdin.buffer.read())))
        with suppress(FileExistsError):
            os.mkdir(arguments.signals, 0o700)  # A data folder that was deleted stays so.
        record(LocalHost(), arguments.signals, arguments.kind, arguments.pid, news)
    return 0
