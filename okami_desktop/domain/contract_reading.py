"""Reads what a backend sent. A value of the wrong type counts as missing, and is named.

msgspec would refuse the whole state for it, so the contract's types are walked here instead.
"""

import json
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

from okami_desktop.domain.contract import State
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.logs_parsing import tidy
from okami_desktop.domain.secrets import MASK, mask
from okami_desktop.domain.secrets_finding import is_secret_name
from okami_desktop.i18n import N_, _

MOST_ROWS = 1000  # Of one list or object.
MOST_PROBLEMS = 20  # Of one section.
LONGEST_TEXT = 50_000
LARGEST_NUMBER = 1e18
_UNREAD = {"configFiles", "profileDocs", "skillDocs", "configs"}  # Large, and no view shows them.
_SYNONYMS = {"content": ("text", "markdown")}
_NEWEST_LAST = ("logLines", "logs", "monitorLines")
_TEXT, _NUMBER, _FLAG = N_("text"), N_("a number"), N_("true or false")
_LIST, _OBJECT = N_("a list"), N_("an object")
_FOUND = {str: _TEXT, int: _NUMBER, float: _NUMBER, bool: _FLAG, list: _LIST, dict: _OBJECT}


class Problem(NamedTuple):
    path: str  # Such as agents[2].progress.
    found: str = ""  # Empty if there were only too many.
    wanted: str = ""

    @property
    def words(self) -> str:
        if not self.found:
            words = _("{path} has more than {count} entries. The rest are left out.")
            return words.format(path=self.path, count=MOST_ROWS)
        words = _("{path} should be {wanted}, but is {found}.")
        return words.format(path=self.path, wanted=_(self.wanted), found=_(self.found))

    def spoils(self, section: str) -> bool:
        """Whether it lies in that section, or the section in it."""
        inner, outer = sorted((self.path, section), key=len, reverse=True)
        return inner == outer or inner.startswith((f"{outer}.", f"{outer}["))


def read_state(data: bytes) -> tuple[State, tuple[Problem, ...]]:
    """All its text is masked. Raises OkamiError if it is no state at all."""
    try:
        # Unlike msgspec, this takes Python's NaN, and the half emoji that JavaScript's cuts leave.
        sent = json.loads(data.decode("utf-8-sig", "replace"), object_hook=_without_nulls)
    except (ValueError, RecursionError) as error:
        if data.lstrip().startswith(b"<"):
            raise OkamiError(_("It answers with a web page. Check the address.")) from error
        raise OkamiError(_("Its answer is not JSON: {cause}").format(cause=error)) from error
    if not isinstance(sent, dict) or (sent and sent.keys().isdisjoint(_sections())):
        raise OkamiError(_("Its answer has no section of the state contract."))
    reader = _Reader()
    state = reader.read(sent, _contract(), "")
    return state, tuple(problem for each in reader.problems.values() for problem in each)


def clean(text: str) -> str:
    # Masked before it is cut, since the cut may fall inside a secret.
    masked = mask(tidy(text[: LONGEST_TEXT + 10_000]))
    return masked[:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT)


def _without_nulls(sent: dict[str, Any]) -> dict[str, Any]:
    """Being Python, this also lets the UI thread run while a large state is parsed."""
    return {key: value for key, value in sent.items() if value is not None}


@cache
def _contract() -> inspect.Type:
    return inspect.type_info(State)


def _sections() -> tuple[str, ...]:
    return State.__struct_encode_fields__


class _Reader:
    def __init__(self) -> None:
        self.problems: dict[str, list[Problem]] = {}  # By section.

    def read(self, sent: Any, kind: inspect.Type, path: str) -> Any:
        """None if it is missing or unusable."""
        if sent is None:
            return None
        if isinstance(kind, inspect.UnionType):
            kinds = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            kind = kinds[0] if len(kinds) == 1 else kind
        if isinstance(kind, inspect.StructType):
            return self._struct(sent, kind, path) if self._is(sent, dict, path) else None
        if isinstance(kind, inspect.VarTupleType):
            return self._list(sent, kind.item_type, path) if self._is(sent, list, path) else None
        if isinstance(kind, inspect.DictType):
            return self._table(sent, kind.value_type, path) if self._is(sent, dict, path) else None
        if isinstance(kind, inspect.AnyType):
            is_nested = isinstance(sent, list | dict)
            sent = json.dumps(sent, ensure_ascii=False) if is_nested else sent
            return clean(sent) if isinstance(sent, str) else _number(sent)
        return self._scalar(sent, kind, path)

    def _struct(self, sent: dict[str, Any], kind: inspect.StructType, path: str) -> Any:
        values = {}
        for field in kind.fields:
            if field.encode_name in _UNREAD:
                continue
            for name in (field.encode_name, *_SYNONYMS.get(field.name, ())):
                if sent.get(name, "") != "":
                    value = self.read(sent[name], field.type, f"{path}.{name}".lstrip("."))
                    if value is not None:
                        values[field.name] = value
                        break
        return kind.cls(**values)

    def _list(self, sent: list[Any], kind: inspect.Type, path: str) -> tuple[Any, ...]:
        rows = range(len(sent))
        if len(sent) > MOST_ROWS:
            self._note(Problem(path))
        rows = rows[-MOST_ROWS:] if path.endswith(_NEWEST_LAST) else rows[:MOST_ROWS]
        values = [self.read(sent[row], kind, f"{path}[{row}]") for row in rows]
        is_series = isinstance(kind, inspect.UnionType)  # A gap in it must not shift the rest.
        return tuple(value for value in values if is_series or value is not None)

    def _table(self, sent: dict[str, Any], kind: inspect.Type, path: str) -> dict[str, Any]:
        if len(sent) > MOST_ROWS:
            self._note(Problem(path))
        table = {}
        for key in list(sent)[:MOST_ROWS]:
            name = clean(key)[:100]
            if (value := self.read(sent[key], kind, f"{path}.{name}")) is not None:
                table[name] = MASK if isinstance(value, str) and is_secret_name(name) else value
        return table

    def _scalar(self, sent: Any, kind: inspect.Type, path: str) -> Any:
        """Databases give 0 and 1 for flags and numbers for ids, and some spell numbers as text."""
        kinds = set(map(type, kind.types if isinstance(kind, inspect.UnionType) else [kind]))
        number = _number(sent)
        value: object
        if inspect.BoolType in kinds:
            wanted, value = _FLAG, bool(sent) if sent in (0, 1) else None
        elif inspect.StrType not in kinds:
            wanted, value = _NUMBER, number
        elif isinstance(sent, str):
            return clean(sent)
        else:
            wanted, value = _TEXT, number
            if number is not None and inspect.IntType not in kinds:
                value = str(number)
        if value is None:
            is_unusable = type(sent) in (int, float) and number is None
            found = N_("out of range") if is_unusable else _FOUND[type(sent)]
            self._note(Problem(path, found, wanted))
        return value

    def _is(self, sent: Any, wanted: type, path: str) -> bool:
        if not isinstance(sent, wanted) and sent not in ([], {}):  # PHP and Lua confuse these two.
            self._note(Problem(path, _FOUND[type(sent)], _FOUND[wanted]))
        return isinstance(sent, wanted)

    def _note(self, problem: Problem) -> None:
        parts = problem.path.partition("[")[0].split(".")
        noted = self.problems.setdefault(".".join(parts[: 3 if parts[0] == "hermes" else 1]), [])
        if len(noted) < MOST_PROBLEMS:
            noted.append(problem)


def _number(sent: object) -> int | float | None:
    if isinstance(sent, str):
        with suppress(ValueError):
            sent = float(sent)
    if isinstance(sent, int | float) and not isinstance(sent, bool) and abs(sent) < LARGEST_NUMBER:
        return sent
    return None
