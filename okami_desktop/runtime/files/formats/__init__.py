"""Config files as values that know their place in the text."""

from okami_desktop.domain.files import InvalidTextError, Syntax
from okami_desktop.i18n import _
from okami_desktop.runtime.files.formats.env import EnvTree
from okami_desktop.runtime.files.formats.json import JsonTree
from okami_desktop.runtime.files.formats.toml import TomlTree
from okami_desktop.runtime.files.formats.tree import Tree
from okami_desktop.runtime.files.formats.yaml import YamlTree

_TREES: dict[Syntax, type[Tree]] = {"toml": TomlTree, "yaml": YamlTree, "env": EnvTree}


def parse(text: str, syntax: Syntax) -> Tree:
    """Raises InvalidTextError."""
    try:
        return _TREES.get(syntax, JsonTree)(text, syntax)
    except RecursionError:
        raise InvalidTextError(1, _("It is nested too deeply.")) from None
