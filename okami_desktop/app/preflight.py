"""Checks what Qt needs before Qt starts, since a failure there aborts with a misleading message."""

import builtins
import ctypes
import os
import re
import threading
from contextlib import suppress
from importlib.util import find_spec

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
    if plugin := _x11_plugin() if needs_x11 else "":
        threading.Thread(target=_warm_up, args=(plugin,), daemon=True).start()
    try:
        plain_import = builtins.__import__
        import PySide6.QtWidgets  # noqa: F401 - To see whether it loads.

        # PySide's hook reads the source of every module imported later, for a feature we lack.
        builtins.__import__ = plain_import

        if needs_x11:
            _try_x11(plugin)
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


def _x11_plugin() -> str:
    """Empty for a distribution's own Qt, which lives elsewhere and comes with its libraries."""
    spec = find_spec("PySide6")
    folder = os.path.dirname(spec.origin or "") if spec else ""
    path = os.path.join(folder, "Qt", "plugins", "platforms", "libqxcb.so")
    return path if os.path.exists(path) else ""


def _warm_up(plugin: str) -> None:
    """Load Qt's libraries and the font list on another core, while Python imports."""
    with suppress(OSError, AttributeError):
        # As a foreign call, unlike CDLL(plugin), this lets the other thread run.
        ctypes.CDLL(None).dlopen(os.fsencode(plugin), os.RTLD_LAZY)
        ctypes.CDLL("libfontconfig.so.1").FcInit()


def _try_x11(plugin: str) -> None:
    if plugin:
        ctypes.CDLL(plugin, os.RTLD_LAZY)  # Its error names the library that is missing.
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
