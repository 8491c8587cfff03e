"""Where the bundle starts."""

import os
import sys


def restore_environment() -> None:
    """Programs that we start would load our libraries. This process has found them already."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetDllDirectoryW(None)


restore_environment()
if sys.argv[1:2] == ["--keep"]:
    from okami_desktop.runtime.hosts import keeper

    keeper.main(int(sys.argv[2]), sys.argv[3:])
else:
    from okami_desktop.cli.main import console

    sys.exit(console())
