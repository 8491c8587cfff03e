"""The one envelope that every error is sent in."""

import logging

from msgspec import Struct

from okami_desktop.domain import errors
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.api.routing import ApiError

log = logging.getLogger(__name__)

_STATUSES = (
    (errors.InvalidInputError, 400, "INVALID_INPUT"),
    (errors.ForbiddenError, 403, "FORBIDDEN"),
    (errors.NotFoundError, 404, "NOT_FOUND"),
    (errors.ConflictError, 409, "CONFLICT"),
    (errors.LimitError, 429, "LIMIT_REACHED"),
    (HostDownError, 503, "HOST_DOWN"),
    (errors.OkamiError, 422, "CANNOT_DO"),
)


class Cause(Struct):
    code: str
    message: str


class Failure(Struct):
    error: Cause


def failure_of(error: Exception) -> tuple[int, dict[str, object]]:
    if isinstance(error, ApiError):
        return error.status, {"error": Cause(error.api_code, str(error)), **error.beside}
    for kind, status, code in _STATUSES:
        if isinstance(error, kind):
            return status, {"error": Cause(error.api_code or code, str(error))}
    log.error("A request failed", exc_info=error)
    return 500, {"error": Cause("INTERNAL_ERROR", "Something went wrong. The log has details.")}
