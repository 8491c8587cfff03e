"""For work on many files, where the error has to name the one that failed."""

from collections.abc import Iterator
from contextlib import contextmanager

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _


@contextmanager
def working_on(path: str) -> Iterator[None]:
    try:
        yield
    except OkamiError:  # An outage is an OSError too.
        raise
    except OSError as error:
        message = _("Could not use {path}: {cause}. Fix that and try again.")
        cause = error.strerror or error
        raise OkamiError(message.format(path=error.filename or path, cause=cause)) from error
