"""Where a backend is, and where its token may go."""

import re
from urllib.parse import urlsplit

from okami_desktop.domain.apps import clean_url, is_loopback
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.i18n import _

STATE_PATH = "/api/mission-control/state"
STREAM_PATH = "/api/mission-control/stream"
_ROUTE = re.compile(r"(/api(/health|/mission-control(/state|/stream)?)?)?/*$")


def base_url(typed: str) -> str:
    """Also from the address of one of its routes, or of a page of its panel."""
    parts = urlsplit(clean_url(typed))
    if parts.query:
        raise InvalidInputError(_("Enter the base address, without the part from ? or #."))
    return parts._replace(path=_ROUTE.sub("", parts.path, count=1), fragment="").geturl()


def is_unencrypted(url: str) -> bool:
    return urlsplit(url).scheme == "http" and not is_loopback(url)


def token_name(backend: str, url: str) -> str:
    """In the vault. It holds the origin, so that an address changed in the file gets no token."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"backend:{backend}:{parts.scheme}://{parts.hostname}:{port}"
