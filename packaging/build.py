"""Builds dist/okami and its archives, from the Okami that is installed beside PyInstaller."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import licences
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from okami_desktop import __version__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
APP, LOGO = DIST / "okami", ROOT / "resources" / "logo.svg"
ICON_PIXELS = 512
# The libraries that wheels bring along and rename do not survive it.
UNSTRIPPED = ("numpy.libs", "pillow.libs")
CONTROL = """Package: okami-desktop
Version: {version}
Architecture: {architecture}
Maintainer: The Okami Desktop authors
Installed-Size: {kilobytes}
Depends: libc6 (>= {glibc}), libstdc++6, zlib1g, libgl1, libegl1, libglib2.0-0, libfontconfig1,
 libdbus-1-3, libxkbcommon-x11-0, libx11-xcb1, libxcb-randr0, libxcb-render0, libxcb-shape0,
 libxcb-shm0, libxcb-sync1, libxcb-xfixes0, libxcb-xkb1, libwayland-client0, libwayland-cursor0
Recommends: git, tmux
Section: devel
Priority: optional
Description: Desktop cockpit for AI coding agents
 What is running, what needs you, what was done and what it cost.
"""


def draw_icon(path: Path) -> None:
    image = QImage(ICON_PIXELS, ICON_PIXELS, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(LOGO)).render(painter)
    image.save(str(path))


def freeze(icon: Path) -> None:
    places = ["--workpath", BUILD / "frozen", "--distpath", DIST]
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *places]
    environ = os.environ | {"OKAMI_ICON": str(icon)}
    subprocess.run([*command, HERE / "okami.spec"], check=True, cwd=BUILD, env=environ)


def strip_symbols(folder: Path) -> None:
    files = [
        file
        for file in folder.rglob("*.so*")
        if not file.is_symlink() and file.relative_to(folder).parts[0] not in UNSTRIPPED
    ]
    subprocess.run(["strip", "--strip-unneeded", *files], check=True)


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def make_deb() -> None:
    shutil.rmtree(root := BUILD / "deb", ignore_errors=True)
    shutil.copytree(APP, root / "opt/okami", symlinks=True)
    for source, target in (
        (HERE / "okami.desktop", "usr/share/applications/okami.desktop"),
        (LOGO, "usr/share/icons/hicolor/scalable/apps/okami.svg"),
        (ROOT / "LICENSE", "usr/share/doc/okami-desktop/copyright"),
    ):
        (root / target).parent.mkdir(parents=True)
        shutil.copyfile(source, root / target)
    for folder in ("usr/bin", "DEBIAN"):
        (root / folder).mkdir()
    (root / "usr/bin/okami").symlink_to("/opt/okami/okami")
    (root / "DEBIAN/control").write_text(
        CONTROL.format(
            version=__version__,
            architecture=subprocess.getoutput("dpkg --print-architecture"),
            kilobytes=size_of(root) // 1024,
            glibc=platform.libc_ver()[1],
        )
    )
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, DIST], check=True)


def main() -> None:
    os.umask(0o022)  # Every user of the machine that installs it has to read it.
    BUILD.mkdir(exist_ok=True)
    draw_icon(icon := BUILD / "okami.png")
    freeze(icon)
    app = DIST / "Okami.app" if sys.platform == "darwin" else APP
    beside = app / "Contents/Resources" if sys.platform == "darwin" else app
    licences.gather(APP, beside / "licences")
    shutil.copyfile(ROOT / "LICENSE", beside / "LICENSE")
    if sys.platform == "linux":
        strip_symbols(APP / "_internal")
        for file in (icon, HERE / "okami.desktop"):
            shutil.copy(file, APP)
    elif sys.platform == "darwin":  # The licences have broken PyInstaller's signature.
        subprocess.run(["codesign", "--force", "--sign", "-", app], check=True)
    print(f"{app}: {size_of(app) / 1e6:.0f} MB")
    name = f"okami-{__version__}-{platform.system()}-{platform.machine()}".lower()
    shutil.make_archive(DIST / name, "zip" if sys.platform == "win32" else "gztar", DIST, app.name)
    if shutil.which("dpkg-deb"):
        make_deb()


if __name__ == "__main__":
    main()
