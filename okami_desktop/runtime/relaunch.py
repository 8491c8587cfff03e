"""Starts another process of this same program."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NoReturn

import okami_desktop
from okami_desktop.runtime import system

# Found by path rather than by working folder, which is anybody's and may hold anything.
PACKAGE_ROOT = os.path.dirname(os.path.dirname(okami_desktop.__file__))
_RUN_FROM_ROOT = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); "
    "runpy.run_module('okami_desktop', run_name='__main__', alter_sys=True)"
)


def lasting_command() -> tuple[list[str], dict[str, str]]:
    """The command and the variables that run this program, for a script to keep."""
    if getattr(sys, "frozen", False):
        return [sys.executable], {}
    return [sys.executable, "-P", "-m", "okami_desktop"], {"PYTHONPATH": PACKAGE_ROOT}


def owner_command() -> list[str]:
    """The same without variables, for an Okami that starts agents: they would inherit those."""
    if getattr(sys, "frozen", False):
        return [sys.executable]
    return [sys.executable, "-P", "-c", _RUN_FROM_ROOT, PACKAGE_ROOT]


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
    argv = sys.argv if getattr(sys, "frozen", False) else sys.orig_argv
    if system.WINDOWS:  # There, exec joins the words without quoting them.
        argv = [subprocess.list2cmdline([word]) for word in argv]
    os.execv(sys.executable, argv)
