"""okami search"""

from argparse import Namespace

from okami_desktop.cli.sessions import list_sessions
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.search import parse_query
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.i18n import _


def run(arguments: Namespace) -> int:
    text = " ".join(arguments.words).encode(errors="replace").decode()
    parse_query(text)  # Refuses an overlong query before any indexing.
    if not text.strip():
        raise InvalidInputError(_("Give at least one word to search for."))
    return list_sessions(arguments, SessionFilter(text, arguments.scope == "conversation"))
