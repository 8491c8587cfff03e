"""okami backup"""

import os
from argparse import Namespace

from okami_desktop.cli.owner import chosen_folder
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.i18n import _
from okami_desktop.runtime.backup import back_up, default_name


def run(arguments: Namespace) -> int:
    path = arguments.file
    if os.path.isdir(path):
        path = os.path.join(path, default_name())
    if os.path.lexists(path):
        raise InvalidInputError(_("{path} exists already. Give another name.").format(path=path))
    back_up(chosen_folder(arguments), path)
    print(os.path.abspath(path))
    return 0
