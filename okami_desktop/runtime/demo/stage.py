"""Sets the demo up afresh in a data folder of its own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob

from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.cards import write_cards
from okami_desktop.runtime.demo.documents import write_documents
from okami_desktop.runtime.demo.feeder import DEMO_SETTINGS, Demo
from okami_desktop.runtime.demo.files import write_files
from okami_desktop.runtime.demo.hermes_board import write_hermes_board
from okami_desktop.runtime.demo.jobs import write_events, write_jobs
from okami_desktop.runtime.demo.operations import write_operations
from okami_desktop.runtime.demo.skills import write_skills
from okami_desktop.runtime.demo.team import write_team
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.settings import load_settings, save_settings

# All else is left out, so that no variable can lead a reader to the user's real history.
KEPT_VARIABLES = ("PATH", "LANG", "TZ", "SYSTEMROOT")


@contextmanager
def staged_demo(folder: DataFolder, own: DataFolder) -> Iterator[LocalHost]:
    home = os.path.join(folder.path, "home")
    for stale in (home, os.path.join(folder.path, "drafts")):
        shutil.rmtree(stale, ignore_errors=True)
    for path in (folder.history, folder.state, folder.settings):
        for stale in glob(escape(path) + "*"):
            os.unlink(stale)
    os.mkdir(home)
    settings = DEMO_SETTINGS
    with suppress(OkamiError):
        user = load_settings(own.settings)
        settings = replace(settings, theme=user.theme, language=user.language)
    save_settings(folder.settings, Settings(), settings)
    demo = Demo(home)
    demo.start()
    try:
        kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        host = LocalHost(kept | {"HOME": home, "USERPROFILE": home})
        write_cards(folder, host)
        write_team(folder, home)
        write_files(home)
        write_operations(folder, home)
        write_jobs(home)
        write_events(folder)
        write_hermes_board(home)
        write_documents(folder)
        write_skills(home)
        yield host
    finally:
        demo.stop()
