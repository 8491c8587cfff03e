"""Collects garbage on the UI thread only.

Left alone, Python collects on whichever thread happens to allocate, and a Qt object that is
destroyed on another thread while it has a timer running crashes the process.
"""

import gc

from PySide6.QtCore import QAbstractEventDispatcher

YOUNG_AFTER_OBJECTS = 20_000
FULL_AFTER_YOUNG = 20


def collect_on_ui_thread() -> None:
    if gc.isenabled():
        gc.disable()
        gc.freeze()  # Modules and classes stay for good, and need not be looked through.
        QAbstractEventDispatcher.instance().aboutToBlock.connect(_collect_if_due)


def _collect_if_due() -> None:
    new_objects, _, young_collections = gc.get_count()
    if new_objects > YOUNG_AFTER_OBJECTS:
        gc.collect(2 if young_collections >= FULL_AFTER_YOUNG else 1)
