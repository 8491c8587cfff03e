"""Whether the user has granted desktop control. It is all that is loaded until they do."""

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable


class Grant:
    def __init__(self, _runtime: Runtime) -> None:
        self.is_given = Observable(False)  # Never stored: each start of Okami begins without it.
        self.has_indicator = False
