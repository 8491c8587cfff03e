"""Checks what Qt needs before Qt starts, since a failure there aborts with a misleading message."""

import builtins
import os
import re

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import system

# Debian names a package after its library and version, but for these.
_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}


def check_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    needs_x11 = system.LINUX and (
        platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    )
    if needs_x11 and not os.environ.get("DISPLAY"):
        raise OkamiError(_no_display(_("there is no display")))
    try:
        plain_import = builtins.__import__
        import PySide6.QtWidgets

        # PySide's hook reads the source of every module imported later, for a feature we lack.
        builtins.__import__ = plain_import

        if needs_x11:
            _try_x11(os.path.dirname(PySide6.__file__))
    except (ImportError, OSError) as error:
        raise OkamiError(missing_library(str(error))) from error


def missing_library(loader_error: str) -> str:
    found = re.search(r"(lib[\w.+-]+?)\.so\.(\d+)(?=: )", loader_error)
    if found is None:
        return _no_display(loader_error)
    name = found[1].lower().replace("_", "-")
    package = _PACKAGES.get(found[0]) or name + "-" * name[-1].isdigit() + found[2]
    message = _(
        "Cannot open the window: {library} is missing. On Debian or Ubuntu, run: sudo apt install "
        "{package}"
    )
    return message.format(library=found[0], package=package)


def _try_x11(qt_folder: str) -> None:
    import ctypes

    plugin = os.path.join(qt_folder, "Qt", "plugins", "platforms", "libqxcb.so")
    if os.path.exists(plugin):  # A distribution's own Qt lives elsewhere, with its libraries.
        ctypes.CDLL(plugin, os.RTLD_LAZY)
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server that loses its last client restarts, and would refuse Qt meanwhile.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        cause = _("the display {name} does not answer").format(name=os.environ["DISPLAY"])
        raise OkamiError(_no_display(cause))


def _no_display(cause: str) -> str:
    message = _("Cannot open the window: {cause}. These commands work without one:")
    commands = ("usage", "sessions", "search WORDS", "show ID", "doctor")
    return message.format(cause=cause) + "".join(f"\n  okami {command}" for command in commands)
