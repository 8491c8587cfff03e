"""Okami's own log."""

import logging

from okami_desktop.domain.secrets import mask
from okami_desktop.runtime.data_folder import create_private


class _Masked(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


def keep_log(path: str) -> None:
    create_private(path)
    handler = logging.FileHandler(path, encoding="utf-8", delay=True, errors="backslashreplace")
    handler.setFormatter(_Masked("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])
