"""The tools that `okami mcp` serves. Each module here has a `TOOLS`, and a name in `MODULES`."""

from importlib import import_module

from okami_desktop.runtime.api.tooling import Tool

MODULES = ("team", "events", "slack", "computer")


def all_tools() -> dict[str, Tool]:
    modules = (import_module(f"{__name__}.{name}") for name in MODULES)
    return {name: tool for module in modules for name, tool in module.TOOLS.all.items()}
