"""The YAML at the top of a SKILL.md."""

import json
import re
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _

LONGEST_DESCRIPTION = 1024
_BLOCK = re.compile(r"(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


class FrontMatter(NamedTuple):
    name: str = ""
    description: str = ""
    problem: str = ""


def read_front_matter(data: bytes) -> FrontMatter:
    block = _BLOCK.match(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    if block is None:
        problem = _(
            "It has no front matter. Begin it with a name and a description between --- lines."
        )
        return FrontMatter(problem=problem)
    try:
        fields = YAML(typ="base").load(block[2])  # Every value stays text.
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = block[1].count("\n") + 1 + (mark.line if mark else 0)
        cause = one_line(mask(getattr(error, "problem", None) or str(error)))
        problem = _("Its front matter is not valid YAML. Correct line {line}: {cause}")
        return FrontMatter(problem=problem.format(line=line, cause=cause))
    name, description = (_text(fields, key) for key in ("name", "description"))
    missing = _("It has no description, by which an agent knows when to use it. Add one.")
    return FrontMatter(name, description, "" if description else missing)


def first_text(name: str, description: str) -> bytes:
    """A JSON string is valid YAML, whatever it holds."""
    title, quoted = (json.dumps(each, ensure_ascii=False) for each in (name, description))
    return f"---\nname: {title}\ndescription: {quoted}\n---\n\n# {name}\n\n".encode()


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return one_line(mask(value), LONGEST_DESCRIPTION) if isinstance(value, str) else ""
