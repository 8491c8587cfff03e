"""The HTTP routes. Each module here has a `ROUTES`, and a name in `MODULES`."""

from importlib import import_module

from okami_desktop.runtime.api.routing import Route

MODULES = (
    "health",
    "keys",
    "history",
    "tasks",
    "state",
    "registry",
    "runtimes",
    "bridge",
    "hermes",
    "team",
    "events",
    "slack",
    "computer",
)


def all_routes() -> list[Route]:
    modules = (import_module(f"{__name__}.{name}") for name in MODULES)
    return [route for module in modules for route in module.ROUTES.all]
