"""Writes a file that the user asked for. Blocks."""

import os
from collections.abc import Iterable
from contextlib import suppress

from okami_desktop.i18n import _
from okami_desktop.runtime.files.safe_edit import explained


def write_export(path: str, parts: Iterable[str]) -> None:
    """A failure part of the way leaves any earlier file of that name whole."""
    draft = f"{path}.{os.getpid()}.part"
    try:
        with explained(_("Cannot save {path}: {cause}"), path):
            with open(draft, "w", encoding="utf-8", newline="") as file:
                file.writelines(parts)
            os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)
