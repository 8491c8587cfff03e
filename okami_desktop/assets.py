"""Finds the bundled fonts, icons, catalogues and price table."""

import os


def asset_path(*parts: str) -> str:
    """A wheel holds the resources inside the package; a checkout holds them beside it."""
    package = os.path.dirname(__file__)
    packaged = os.path.join(package, "resources")
    root = packaged if os.path.isdir(packaged) else os.path.join(package, os.pardir, "resources")
    return os.path.normpath(os.path.join(root, *parts))
