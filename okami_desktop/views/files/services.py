"""What the views of files take from the runtime."""

from weakref import WeakKeyDictionary

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.demo.files import PROJECT
from okami_desktop.runtime.files.drafts import Drafts
from okami_desktop.runtime.files.service import Files

_DRAFTS: WeakKeyDictionary[Runtime, Drafts] = WeakKeyDictionary()


def files_of(runtime: Runtime) -> Files:
    if runtime.is_demo:  # Its history names folders outside its home, which it must not read.
        project = runtime.host.join(runtime.host.home, *PROJECT)
        return Files(runtime.hosts, runtime.settings, lambda host: [project])
    return Files(runtime.hosts, runtime.settings, runtime.history.sessions.projects)


def drafts_of(runtime: Runtime) -> Drafts:
    """They outlive the views, which are built anew when the theme changes."""
    return _DRAFTS.setdefault(runtime, Drafts(runtime.folder))
