"""Asks each backend once, for `okami doctor`."""

import asyncio

from okami_desktop.domain.backends import BackendError, BackendHealth, BackendState, Fault
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Problem
from okami_desktop.domain.hosts import Link
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.address import base_url, token_name
from okami_desktop.runtime.backends.client import Client
from okami_desktop.runtime.backends.follower import first_contents
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.vault import Vault


async def check_backends(folder: DataFolder, settings: Settings) -> list[BackendHealth]:
    vault = Vault(folder)
    checks = (_check(vault, name, each.url) for name, each in settings.backends.items())
    return await asyncio.gather(*checks)


async def _check(vault: Vault, name: str, typed: str) -> BackendHealth:
    try:
        url = base_url(typed)
        token = await asyncio.to_thread(vault.get, token_name(name, url))
        contents = await first_contents(BackendState(name, url), Client(url, token or ""))
    except OkamiError as error:
        fix = _("See that it runs, or change its address in Hosts.")
        if isinstance(error, BackendError) and error.fault is Fault.REFUSED:
            fix = _("Change its token in Hosts.")
        return BackendHealth(name, typed, Link.DOWN, [Problem(f"{name}: {error}", fix)])
    fix = _("The backend has to mend this. The rest of what it sends is shown.")
    problems = [Problem(f"{name}: {each.words}", fix) for each in contents.problems]
    return BackendHealth(name, typed, Link.UP, problems)
