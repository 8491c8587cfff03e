"""Starts another process of this same program."""

import os
import subprocess
import sys
from collections.abc import Mapping

import okami_desktop
from okami_desktop.runtime import system


def start_okami(
    arguments: list[str], environ: Mapping[str, str], *, piped: bool
) -> subprocess.Popen[bytes]:
    command, environ = [sys.executable], dict(environ)
    if not getattr(sys, "frozen", False):
        # By path rather than by working folder, which is anybody's and may hold anything.
        command += ["-P", "-m", "okami_desktop"]
        package_root = os.path.dirname(os.path.dirname(okami_desktop.__file__))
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
