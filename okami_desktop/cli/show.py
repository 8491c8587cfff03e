"""okami show"""

from argparse import Namespace

from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.domain.conversation import printable


def run(arguments: Namespace) -> int:
    session_id = arguments.id.encode(errors="replace").decode()
    with open_history(*find_settings(arguments)) as history:
        for section in history.sessions.markdown(session_id, full=arguments.full):
            print(printable(section), end="")
    return 0
