"""Imports a part of the app on first use, without a stall."""

import asyncio
from importlib import import_module
from types import ModuleType


async def load(module: str) -> ModuleType:
    return await asyncio.to_thread(import_module, f"okami_desktop.{module}")
