"""Changes to config.toml that callers make, one at a time."""

import asyncio
from collections.abc import Callable, Mapping
from typing import TypeVar

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.core import Runtime

T = TypeVar("T")


async def edit_settings(runtime: Runtime, edit: Callable[[Settings], Settings]) -> None:
    async with runtime.service(_lock):
        # A file that cannot be read would take the change without its having any effect.
        if failure := runtime.settings_failure.value:
            raise OkamiError(failure)
        await runtime.change_settings(edit(runtime.settings.value))


def with_entry(table: Mapping[str, T], name: str, entry: T | None) -> dict[str, T]:
    """None takes it out."""
    return {key: each for key, each in {**table, name: entry}.items() if each is not None}


def _lock(_runtime: Runtime) -> asyncio.Lock:
    return asyncio.Lock()
