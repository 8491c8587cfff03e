"""The data folder as one zip file, and the way back from one. Blocks, and deletes nothing."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from okami_desktop.domain.errors import DamagedStoreError, InvalidInputError, OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.store import history_schema, state
from okami_desktop.runtime.store.database import connect, copy_store, explained

MARK = b"Okami backup, format 1"
STORES = {"history.db": history_schema.STEPS, "state.db": state.STEPS}
# No secrets and no keys, or a restore would bring a revoked one back. Worktrees are git's.
FILES = (
    *("config.toml", "apps.json", "known_hosts", "window.ini"),
    *("attachments", "backups", "docs", "drafts", "prompts"),
)


def default_name() -> str:
    return f"okami-{_now()}.zip"


def back_up(folder: DataFolder, path: str) -> None:
    """Each store is taken at one moment, whoever writes to it meanwhile."""
    root, target = Path(folder.path), Path(path).resolve()
    if target.is_relative_to(root.resolve()):
        raise InvalidInputError(_("Choose a place outside the data folder for the backup."))
    with (
        _failing_as(_("Cannot write the backup {path}: {cause}."), path),
        tempfile.TemporaryDirectory(prefix=".okami-", dir=target.parent) as scratch,
    ):
        draft = Path(scratch, "backup.zip")
        draft.touch(0o600)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.comment = MARK
            for name in (name for name in STORES if (root / name).exists()):
                with explained(str(root / name)), closing(sqlite3.connect(root / name)) as db:
                    copy_store(db, copy := os.path.join(scratch, name))
                archive.write(copy, name)
                os.remove(copy)
            for name in FILES:
                for file in (root / name, *sorted((root / name).rglob("*"))):
                    # A zip's names are UTF-8.
                    inside = os.fsencode(file.relative_to(root)).decode(errors="backslashreplace")
                    with suppress(FileNotFoundError):  # A draft may be saved and gone by now.
                        if file.is_file():
                            archive.write(file, inside)
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)


def stage_restore(folder: DataFolder, path: str) -> None:
    """Unpack and check a backup. Nothing in use changes until `finish_restore`."""
    with (
        _failing_as(_("Cannot restore {path}: {cause}. Nothing was changed."), path),
        zipfile.ZipFile(path) as archive,
        tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder.path) as scratch,
    ):
        if archive.comment != MARK:
            raise InvalidInputError(_("{path} is not an Okami backup.").format(path=path))
        unpacked = Path(scratch, "backup")
        unpacked.mkdir()
        archive.extractall(unpacked)
        for each in unpacked.rglob("*"):
            each.chmod(0o700 if each.is_dir() else 0o600)
        for each in list(unpacked.iterdir()):
            if each.name not in (*STORES, *FILES):
                raise ValueError(_("it holds {name}, which no backup does").format(name=each.name))
            if each.name in STORES:
                _check_store(each)
        cancel_restore(folder)
        unpacked.rename(folder.restoring)


def stage_new_store(folder: DataFolder, path: str) -> None:
    """A restore of nothing but an empty file, which SQLite takes for a new store."""
    with _failing_as(_("Cannot move {path}: {cause}."), path):
        cancel_restore(folder)
        os.mkdir(folder.restoring, 0o700)
        Path(folder.restoring, os.path.basename(path)).touch(0o600)


def find_damaged(folder: DataFolder) -> str:
    """The path of a damaged store, or nothing. It reads them whole."""
    for path in (Path(folder.path, name) for name in STORES):
        try:
            _check_store(path)
        except (DamagedStoreError, ValueError):
            return str(path)
    return ""


def cancel_restore(folder: DataFolder) -> None:
    shutil.rmtree(folder.restoring, ignore_errors=True)


def finish_restore(folder: DataFolder) -> None:
    """Under the owner's lock. One that was cut off goes on where it stopped."""
    pending, aside = Path(folder.restoring), Path(folder.replaced, _now())
    with _failing_as(_("Cannot finish the restore in {path}: {cause}."), folder.path):
        for each in list(pending.iterdir()):
            _move_aside(Path(folder.path, each.name), aside)
            each.rename(Path(folder.path, each.name))
        pending.rmdir()


def _move_aside(path: Path, aside: Path) -> None:
    for each in (path.with_name(path.name + end) for end in ("-wal", "-shm", "")):
        if os.path.lexists(each):
            aside.mkdir(parents=True, exist_ok=True)
            each.rename(aside / each.name)


def _check_store(path: Path) -> None:
    with closing(connect(str(path), STORES[path.name])) as db, explained(str(path)):
        if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise ValueError(f"{path.name}: {verdict}")


def _now() -> str:
    return f"{datetime.now().astimezone():%Y-%m-%d-%H%M%S.%f}"[:-3]


@contextmanager
def _failing_as(message: str, path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error) or _("it ends too early")
        raise OkamiError(message.format(path=path, cause=cause)) from error
