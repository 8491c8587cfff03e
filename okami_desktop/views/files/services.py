"""What the views of files take from the runtime."""

from weakref import WeakKeyDictionary

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.files.drafts import Drafts

_DRAFTS: WeakKeyDictionary[Runtime, Drafts] = WeakKeyDictionary()


def drafts_of(runtime: Runtime) -> Drafts:
    """They outlive the views, which are built anew when the theme changes."""
    return _DRAFTS.setdefault(runtime, Drafts(runtime.folder))
