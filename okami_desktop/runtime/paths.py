"""Paths as a host writes them, which need not be as this machine does."""

import os
import posixpath
from pathlib import Path
from types import ModuleType
from urllib.parse import quote

from okami_desktop.runtime.hosts.base import Host


def paths_of(host: Host) -> ModuleType:
    """Its os.path, for the functions that read no file."""
    return posixpath if host.separator == "/" else os.path


def file_uri(host: Host, path: str) -> str:
    return f"file://{quote(os.fsencode(path))}" if host.separator == "/" else Path(path).as_uri()
