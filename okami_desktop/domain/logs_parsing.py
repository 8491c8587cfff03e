"""Turns a log's bytes into records: dated text, JSON lines, logfmt, or plain terminal output."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from okami_desktop.domain.logs import Level
from okami_desktop.domain.periods import LATEST_MS, Zone
from okami_desktop.domain.secrets import MASK, mask
from okami_desktop.domain.secrets_finding import is_secret_name
from okami_desktop.i18n import _

LONGEST = 20_000  # Bytes of one record. More lines start another; a longer line is cut.

LEVELS = {
    **dict.fromkeys(("TRACE", "DEBUG", "VERBOSE"), Level.DEBUG),
    **dict.fromkeys(("INFO", "NOTICE"), Level.INFO),
    **dict.fromkeys(("WARNING", "WARN"), Level.WARNING),
    **dict.fromkeys(("ERROR", "FATAL", "CRITICAL", "PANIC"), Level.ERROR),
}
_LEVEL = "|".join(LEVELS)
_TIME = (
    r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| UTC| ?[+-]\d\d:?\d\d(?![\dA-Za-z]))?"
)
_HEAD = re.compile(
    rf"(?:\[?(?P<before>{_LEVEL})\]?:? +)?\[?(?P<time>{_TIME})\]?(?: [-|])?:?\s*"
    rf"(?:\[?(?P<after>(?i:{_LEVEL}))(?:\]|:|(?<=[A-Z])(?=\s)|(?=\t))(?: +[-|])?\s*)?"
)
_LOGGER = re.compile(r"(\[[\w-]{1,60}\] )?([a-z_][\w-]*(?:(?:\.|::)[\w-]+)*): ")
_LOGFMT = re.compile(r"(?:timestamp|time|ts|level)=\S")
_PAIR = re.compile(r'([\w.-]{1,80})=("(?:[^"\\]|\\.)*"|\S*)')
_TERMINAL = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,500}(?:\x07|\x1b\\))")
_JUNK = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffd]+")
_SOUNDS_BAD = re.compile(
    r"(?P<error>\b(?:ERROR|FATAL|CRITICAL|Traceback|panicked)\b|(?:[Ee]rror|Exception|fatal):)"
    r"|\bWARN(?:ING)?\b|[Ww]arning:"
)
# Numbers and ids, but not an HTTP status: 401 and 429 are different failures.
_VARIES = re.compile(r"\b(?![45]\d\d\b(?![.,]\d| ?ms))[A-Za-z_]*\d[\w.-]*|\bses_\w+")
_TRACEBACK = "Traceback (most recent call last)"
_FIELDS = {
    "time": ("timestamp", "time", "ts", "@timestamp", "asctime"),
    "level": ("level", "levelname", "severity"),
    "logger": ("logger", "target", "service", "name"),
    "message": ("message", "msg", "event", "tag"),
}


class Record(Struct, gc=False):
    at_ms: int | None
    level: Level
    logger: str
    text: str


def split(data: bytes, start: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record's offset and lines."""
    lines: list[str] = []
    began = offset = start
    is_dated = in_traceback = in_key = False
    for raw in data.splitlines(keepends=True):
        line, at = _clean(raw), offset
        offset += len(raw)
        if not line:
            lines += [""] * bool(lines and is_dated)
            continue
        is_indented, has_date = line[0] in " \t", bool(_HEAD.match(line))
        is_head = has_date or bool(_LOGFMT.match(line)) or (line[:2] == '{"' and line[-1] == "}")
        continues = is_dated or is_indented or in_traceback or in_key
        if is_head or not continues or not lines or at - began > LONGEST:
            if lines:
                yield began, lines
            lines, began, is_dated = [], at, has_date or (is_dated and not is_head)
        lines.append(line)
        in_traceback = line.startswith(_TRACEBACK) or (in_traceback and is_indented)
        in_key = "-----END" not in line and ("PRIVATE KEY-----" in line or (in_key and not is_head))
    if lines:
        yield began, lines


def _clean(raw: bytes) -> str:
    line = raw[:LONGEST].decode(errors="replace").rstrip().lstrip("\ufeff\0")
    if not line.isprintable():
        line = tidy(line).rstrip()
    return shortened(line) if len(raw) > LONGEST else line


def shortened(start: str) -> str:
    """The start of a longer text, less its last word: that may be half of a secret."""
    end = max(start.rfind(" "), len(start) - 2000, 0)
    return f"{start[:end]} [{_('The rest of this line is only in the file.')}]"


def read(lines: list[str], zone: Zone) -> Record:
    """A time without an offset is in the given zone."""
    first = lines[0]
    if head := _HEAD.match(first):
        first, level = first[head.end() :], head["before"] or head["after"] or ""
        logger = ""
        if (named := _LOGGER.match(first)) and (level or "." in named[2]):
            logger, first = named[2], (named[1] or "") + first[named.end() :]
        return record(parse_time(head["time"], zone), level, logger, "\n".join([first, *lines[1:]]))
    if not (fields := _fields(first)):
        return record(None, "", "", "\n".join(lines))
    time, level, logger, message = (
        next((fields.pop(name) for name in names if fields.get(name) is not None), "")
        for names in _FIELDS.values()
    )
    if isinstance(level, int):  # As pino and bunyan count.
        level = "ERROR" if level >= 50 else "WARN" if level >= 40 else "INFO" * (level >= 30)
        level = level or "DEBUG"
    rest = [f"{name}={_spell(name, value)}" for name, value in fields.items()]
    text = "\n".join([" ".join(filter(None, [str(message), *rest])), *lines[1:]])
    return record(parse_time(time, zone), str(level), tidy(str(logger)), tidy(text))


def record(at_ms: int | None, level: str, logger: str, text: str) -> Record:
    if (known := LEVELS.get(level.upper())) is None:
        bad = _SOUNDS_BAD.search(text[:500])
        known = Level.INFO if not bad else Level.ERROR if bad["error"] else Level.WARNING
    return Record(at_ms, known, mask(logger)[:80], mask(text.rstrip()))


def tidy(text: str) -> str:
    return _JUNK.sub("\ufffd", _TERMINAL.sub("", text.replace("\r\n", "\n")))


def gist(text: str) -> str:
    """What stays the same when a failure repeats."""
    return _VARIES.sub("", text.partition("\n")[0][:400] + text.rpartition("\n")[2][:400])


def _fields(line: str) -> dict[str, Any]:
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):  # Unlike msgspec, this takes Python's NaN.
            return dict(json.loads(line))
    elif _LOGFMT.match(line) and not _PAIR.sub("", line).strip():
        return {name: _unquoted(value) for name, value in _PAIR.findall(line)}
    return {}


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value))
    return value


def _spell(name: str, value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if is_secret_name(name):
        return MASK
    return f'"{value}"' if " " in value else value


def parse_time(value: object, zone: Zone) -> int | None:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(value.replace("/", "-").replace(" UTC", "Z"))
            value = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
        if isinstance(value, int | float | str):
            at_ms = round(number * 1000 if (number := float(value)) < 1e11 else number)
            return at_ms if 0 < at_ms < LATEST_MS else None
    return None
