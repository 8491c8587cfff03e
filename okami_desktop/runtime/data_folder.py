"""Where Okami keeps its settings and data."""

import os
from collections.abc import Mapping

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _


class DataFolder:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.settings = os.path.join(self.path, "config.toml")
        self.history = os.path.join(self.path, "history.db")
        self.state = os.path.join(self.path, "state.db")
        self.window = os.path.join(self.path, "window.ini")
        self.lock = os.path.join(self.path, "owner.lock")
        self.attachments = os.path.join(self.path, "attachments")
        self.worktrees = os.path.join(self.path, "worktrees")
        self.signals = os.path.join(self.path, "signals")
        self.restoring = os.path.join(self.path, "restoring")
        self.replaced = os.path.join(self.path, "replaced")
        self.log = os.path.join(self.path, "okami.log")
        try:
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            if os.stat(self.path).st_mode & 0o077:
                os.chmod(self.path, 0o700)
        except OSError as error:
            message = _("Cannot use {path} as the data folder: {cause}. Set OKAMI_DATA_DIR.")
            raise OkamiError(message.format(path=self.path, cause=error.strerror)) from error

    @classmethod
    def find(cls, environ: Mapping[str, str] = os.environ) -> "DataFolder":
        if named := environ.get("OKAMI_DATA_DIR"):
            return cls(os.path.expanduser(named))
        from platformdirs import user_data_dir

        return cls(user_data_dir("okami", appauthor=False))


def create_private(path: str) -> None:
    """Make an empty file that only its owner can read, unless the file exists."""
    # Closing any descriptor drops this process's locks on a file, so an existing one stays shut.
    if not os.path.exists(path):
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
