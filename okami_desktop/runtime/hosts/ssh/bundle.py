"""Packs the helper's modules into one script for a host's own Python, which may be 3.6.

Annotations are taken out on the way. Otherwise these modules keep to the syntax and the standard
library of 3.6, and import only each other.
"""

import ast
from functools import cache
from pathlib import Path

from okami_desktop.runtime.hosts.base import FileInfo, Output, Process

RUNTIME = Path(__file__).parents[2]
# In the order that they import each other.
MODULES = (
    "hosts.files",
    "hosts.programs",
    "hosts.ssh.helper.frames",
    "hosts.ssh.helper.peer",
    "hosts.ssh.helper.processes",
    "hosts.ssh.helper.children",
    "hosts.ssh.helper.reading",
    "hosts.ssh.helper.watching",
    "hosts.ssh.helper.main",
)
FROM_SYSTEM = (
    "LINUX",
    "WINDOWS",
    "NO_CONSOLE",
    "USER_PROGRAM_FOLDERS",
    "login_shell",
    "kill_group",
    "start_ticks",
    "file_locks",
)
LOADER = """
import sys, types
def module(name):
    if name not in sys.modules:
        sys.modules[name] = types.ModuleType(name)
        parent, _, last = name.rpartition(".")
        if parent:
            setattr(module(parent), last, sys.modules[name])
    return sys.modules[name]
for name, source in SOURCES:
    loaded = module("okami_desktop.runtime." + name)
    exec(compile(source, name, "exec"), vars(loaded))
loaded.main(KEEPER)
"""


class _Untyped(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value, lineno=0) if node.value else ast.Pass()


def sources() -> dict[str, str]:
    system = _parse("system")
    system.body = [node for node in system.body if _is_needed(node)]
    # As tuples, these travel as the lists that they are made from again.
    base = "from collections import namedtuple\nDatabase = None\n"
    for record in (FileInfo, Output, Process):
        name = record.__name__
        base += f"{name} = namedtuple({name!r}, {record.__struct_fields__!r})\n"
        base += f"{name}.__new__.__defaults__ = {record.__struct_defaults__!r}\n"
    modules = {name: ast.unparse(_parse(name)) for name in (*MODULES, "hosts.keeper")}
    return {"system": ast.unparse(system), "hosts.base": base, **modules}


@cache
def script() -> bytes:
    modules = sources()
    keeper = modules.pop("hosts.keeper")
    return f"SOURCES = {list(modules.items())!a}\nKEEPER = {keeper!a}\n{LOADER}".encode()


def _parse(name: str) -> ast.Module:
    tree = ast.parse(RUNTIME.joinpath(*name.split(".")).with_suffix(".py").read_bytes())
    _Untyped().visit(tree)
    return tree


def _is_needed(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name in FROM_SYSTEM
    return isinstance(node, ast.Import | ast.ImportFrom)
