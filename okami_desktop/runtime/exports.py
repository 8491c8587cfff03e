"""Writes a file that the user asked for. Blocks."""

import os
from collections.abc import Iterable
from contextlib import suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _


def write_export(path: str, parts: Iterable[str]) -> None:
    """A failure part of the way leaves any earlier file of that name whole."""
    draft = f"{path}.{os.getpid()}.part"
    try:
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.writelines(parts)
        os.replace(draft, path)
    except OSError as error:
        raise OkamiError(
            _("Cannot save {path}: {cause}").format(path=path, cause=error.strerror)
        ) from error
    finally:
        with suppress(OSError):
            os.unlink(draft)
