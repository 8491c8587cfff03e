"""Starts another process of this same program."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NoReturn

import okami_desktop
from okami_desktop.runtime import system


def lasting_command() -> tuple[list[str], dict[str, str]]:
    """The command and the variables that run this program, for a script to keep."""
    if getattr(sys, "frozen", False):
        return [sys.executable], {}
    # By path rather than by working folder, which is anybody's and may hold anything.
    package_root = os.path.dirname(os.path.dirname(okami_desktop.__file__))
    return [sys.executable, "-P", "-m", "okami_desktop"], {"PYTHONPATH": package_root}


def start_okami(
    arguments: list[str], environ: Mapping[str, str], *, piped: bool
) -> subprocess.Popen[bytes]:
    (command, needed), environ = lasting_command(), dict(environ)
    if package_root := needed.get("PYTHONPATH"):
        environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([*sys.path[1:], package_root]))
    output = subprocess.PIPE if piped else subprocess.DEVNULL
    return subprocess.Popen(
        [*command, *arguments],
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        creationflags=system.NO_CONSOLE,
    )


def restart() -> NoReturn:
    """In place, so that whoever started this process still has it."""
    os.execv(sys.executable, sys.argv if getattr(sys, "frozen", False) else sys.orig_argv)
