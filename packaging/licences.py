"""Gathers the licences of all that the bundle holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

ONLY_FOR_BUILDING = re.compile(r"pip|setuptools|altgraph|macholib|pefile|pyinstaller-hooks-contrib")
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
QT_NOTICE = """Qt, PySide6 and Shiboken6 are used under the GNU Lesser General Public License,
version 3: https://www.gnu.org/licenses/lgpl-3.0.html. They are separate libraries in _internal,
which you may replace. Their source is at https://download.qt.io/official_releases/.
"""


def gather(app: Path, folder: Path) -> None:
    folder.mkdir()
    listing = []
    for each in sorted(distributions(), key=lambda each: each.name.lower()):
        if ONLY_FOR_BUILDING.fullmatch(each.name):
            continue
        named = each.metadata.get("License-Expression") or each.metadata.get("License") or "see"
        listing.append(f"{each.name} {each.version}: {named.splitlines()[0][:100]}")
        for file in each.files or ():
            if LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc"):
                _copy(Path(file.locate()), folder / each.name / "-".join(file.parts[1:]))
    (folder / "README.txt").write_text("\n".join([*listing, "", QT_NOTICE]), encoding="utf-8")
    for home in (sysconfig.get_path("stdlib"), sys.base_prefix):
        _copy(Path(home, "LICENSE.txt"), folder / "Python" / "LICENSE.txt")
    for name in ("LGPL-3", "GPL-3"):
        _copy(Path("/usr/share/common-licenses", name), folder / "Qt" / name)
    if shutil.which("dpkg-query"):
        for library in (app / "_internal").glob("lib*.so*"):
            _copy_from_debian(library, folder)


def _copy_from_debian(library: Path, folder: Path) -> None:
    if not library.is_symlink():
        owner = subprocess.run(["dpkg-query", "-S", library.name], capture_output=True, text=True)
        if package := owner.stdout.partition(":")[0]:
            _copy(Path("/usr/share/doc", package, "copyright"), folder / package / "copyright")


def _copy(source: Path, target: Path) -> None:
    if source.is_file():
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, target)
