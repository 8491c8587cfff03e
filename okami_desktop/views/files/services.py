"""What the views of files take from the runtime."""

from weakref import WeakKeyDictionary

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.files.drafts import Drafts
from okami_desktop.runtime.files.service import Files

_DRAFTS: WeakKeyDictionary[Runtime, Drafts] = WeakKeyDictionary()


def files_of(runtime: Runtime) -> Files:
    sessions = runtime.history.sessions
    return Files(runtime.hosts, runtime.settings, lambda host: sessions.projects())


def drafts_of(runtime: Runtime) -> Drafts:
    """They outlive the views, which are built anew when the theme changes."""
    return _DRAFTS.setdefault(runtime, Drafts(runtime.folder))
