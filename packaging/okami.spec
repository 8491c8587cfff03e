# What PyInstaller takes in, and what it leaves out. Run it through packaging/build.py.
import os
import re
import sys

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from okami_desktop import __version__

IMPORT_BY_NAME = ["okami_desktop", "asyncssh", *["Xlib"] * (sys.platform == "linux")]
UNUSED_MODULES = [
    *(f"_codecs_{name}" for name in ("cn", "hk", "iso2022", "jp", "kr", "tw")),
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "PrintSupport", "UiTools", "Xml")),
    *(f"PIL.{name}" for name in ("_avif", "_webp", "_imagingcms", "_imagingft", "_imagingtk")),
    *("tkinter", "curses", "readline", "setuptools", "pkg_resources", "pydoc_data", "test"),
    *(f"numpy.{name}" for name in ("f2py", "fft", "polynomial", "random", "testing")),
    *("pyqtgraph.examples", "zstandard._cffi", "unittest"),
]
UNUSED_FILES = re.compile(
    r"plugins/(egldeviceintegrations|generic|tls|networkinformation|xcbglintegrations)/"
    r"|plugins/wayland-graphics|plugins/imageformats/(lib)?q(?!svg|jpeg|gif|webp|ico)"
    r"|plugins/platforms/(lib)?q(eglfs|linuxfb|minimal|vkkhr|vnc|direct2d)"
    r"|qgtk3|virtualkeyboard|Qt6?((?i:eglfs)|Network|Pdf|Qml|Quick|WlShell)|opengl32sw"
    r"|translations/(?!qtbase_pt_BR)|pyqtgraph/(icons/peegee|examples|colors/maps)"
)
# Any desktop has the others, in versions that fit its drivers and fonts.
SYSTEM_LIBRARIES = [
    *(f"libxcb-{name}*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
    *("libpython*", "libssl*", "libcrypto*", "libsqlite*", "libffi*", "libbz2*", "liblzma*"),
]
# Qt's hook would import Qt for every command, and set variables that agents inherit.
RUNTIME_HOOKS = ("entry", "pyi_rth_multiprocessing")

found = Analysis(
    ["entry.py"],
    hiddenimports=[name for package in IMPORT_BY_NAME for name in collect_submodules(package)],
    datas=collect_data_files("okami_desktop"),
    excludes=UNUSED_MODULES,
    # SSH hosts are sent the source of their helper.
    module_collection_mode={f"okami_desktop.runtime.{n}": "pyz+py" for n in ("hosts", "system")},
)
if sys.platform == "linux":
    found.exclude_system_libraries(SYSTEM_LIBRARIES)
files = [
    entry
    for entry in (*found.binaries, *found.datas)
    if not UNUSED_FILES.search(entry[0].replace(os.sep, "/"))
]

code, icon = PYZ(found.pure), os.environ["OKAMI_ICON"]
scripts = [script for script in found.scripts if script[0] in RUNTIME_HOOKS]
# On Windows, a program either has a console or cannot print: okami-window is the one to click.
programs = {"okami": True} | ({"okami-window": False} if sys.platform == "win32" else {})
folder = COLLECT(
    *(
        EXE(code, scripts, exclude_binaries=True, name=name, console=console, icon=icon)
        for name, console in programs.items()
    ),
    files,
    name="okami",
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Okami.app",
        icon=icon,
        bundle_identifier="app.okami.desktop",
        version=__version__,
        info_plist={"LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
