"""Which values of a config file are secret."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from okami_desktop.domain.files_masks import Stretch

_SECRET_KEY = re.compile(
    r"(?:^|_)(?:(?:api|access|private)?keys?|\w*token|tokens|pass|pwd|pin|pat|auth|authorization"
    r"|bearer|cookies?|dsn|salt|jwt)(?:_?\d+)?$|secret|passw(?:or)?d|passphrase|credential"
)
_SECRET_GROUP = re.compile(r"(?:^|_)(?:env|environment|headers)$")
_HARMLESS_KEY = re.compile(
    r"(?:^|_)(?:model|provider|level|region|env|mode|host|lang|locale|tz|timezone|type|accept"
    r"|version|backend|image|format|theme|editor|shell)$"
)
_NO_VALUE = re.compile(
    r"(?i:true|false|yes|no|on|off|null|none|~|)"
    r"|(?:Bearer )?(?:\$\{\w+\}|\$[A-Z_]+|\{(?:env|file):[^}]+\})"
    r"|[A-Z_]+_(?:KEY|TOKEN)"
)
_NUMBER = re.compile(r"-?\d{1,7}(?:\.\d+)?")
_PLACE = re.compile(
    r"(?:\w+://[a-z0-9.-]+(?::\d+)?|~|\.{1,2}|(?=/))(?:/(?:v\d\w{0,5}|[a-z._-]{0,20}))*"
)
_PAIR = re.compile(
    r"""(?<![\w.-])["']?([\w.-]{1,100})["']?\s*(?:=|:(?!//))\s*"""
    r"""(?:"((?:[^"\\]|\\.)+)"?|'([^']+)'?|([^\s"'\[{|>](?:(?!\s+#|,\s*["'\w-]+\s*[:=]).)*))?"""
)
_SECRET_IN_URL = re.compile(
    r"(?i)\A\w+://\S*(?:[?&][\w-]*(?:key|token|secret|sig|auth)=(?![${])|(?:webhooks|services)/\w+/)"
)
_SPREAD = re.compile(
    r"(?m)^[ \t]*(?:export )?([\w.-]{1,100})[ \t]*=[ \t]*(\"{3}|'{3}|[\"'])((?s:.{0,9999}?))\2"
)
_OPTION = re.compile(r"""(--[\w-]{1,60})(?:["']\s*,\s*|["']?\n\s*- +)["']?([^"'\n]+)""")
# From the last word of a variable's name, since a search for "_" is fast.
_VARIABLE = re.compile(
    rb"""_(?<!PUBLIC_)(?!(?:IDS?|SHA|HASH|COMMIT|PATH|DIR|FILE|NAME)\b)([A-Z0-9]{1,40})"""
    rb"""["']?[ \t]*[:=][ \t]*["']?([^\s"'\\,]{16,2000})"""
)
_RANDOM = re.compile(r"(?<![^\W_])(?=[^\W_]*\d)(?=[^\W_]*[A-Za-z])[^\W_]{16,}")
_LEAD = re.compile(r"\s*(?:(?:#+|//) ?)?\s*")


def is_secret(keys: Sequence[str | int], value: str, before: object = None) -> bool:
    """`before` is the item before it in a list, which may be an option such as --token."""
    names = [_words(key) for key in keys if isinstance(key, str)]
    if isinstance(before, str) and re.fullmatch(r"--[\w-]+", before):
        names += [] if value.startswith("--") else [_words(before)]
    if _SECRET_IN_URL.search(value):
        return True
    if not any(map(_holds_secrets, names)) or _NO_VALUE.fullmatch(value):
        return False
    if _SECRET_KEY.search(names[-1]):
        return not (_NUMBER.fullmatch(value) and names[-1].endswith("tokens"))
    return any(map(_holds_secrets, names[:-1] if isinstance(keys[-1], str) else names)) and not (
        _NUMBER.fullmatch(value) or _PLACE.fullmatch(value) or _HARMLESS_KEY.search(names[-1])
    )


def guess_secrets(text: str, *above: str) -> Iterator[Stretch]:
    """Line by line, for comments and for text that cannot be parsed."""
    for found in _SPREAD.finditer(text):
        if "\n" in found[3] and is_secret([*above, found[1]], found[3]):
            yield found.span(3)
    for found in _OPTION.finditer(text):
        if is_secret([0], found[2], found[1]):
            yield found.span(2)
    groups: list[tuple[int, str]] = []  # The keys above this line, each with its indent.
    for line in re.finditer(r".+", text):
        lead = _LEAD.match(text, line.start(), line.end())
        start = lead.end() if lead else line.start()
        content, indent = text[start : line.end()].rstrip(), start - line.start()
        if table := re.fullmatch(r"\[+([^\]]+)\]+", content):
            groups = [(-1, table[1])]
        if table or not content:
            continue
        groups = [each for each in groups if each[0] < indent + content.startswith("- ")]
        keys = [*above, *(key for _indent, key in groups)]
        pairs = list(_PAIR.finditer(text, start, start + len(content)))
        is_comment = bool(text[line.start() : start].strip())
        for pair in pairs:
            value = pair.lastindex or 1
            if is_comment and _is_prose(pair):
                continue
            if value == 1:
                groups.append((indent, pair[1]))
                keys += [pair[1]] * _holds_secrets(_words(pair[1]))
            elif is_secret([*keys, pair[1]], pair[value].rstrip(", ")):
                yield pair.start(value), pair.start(value) + len(pair[value].rstrip(", "))
        bare = None if pairs or is_comment else re.search(r"\w(?:.*[\w=])?", content)
        if bare and is_secret([*keys, 0], bare[0]):
            yield start + bare.start(), start + bare.end()


def random_variables(data: bytes) -> Iterator[str]:
    """Values that look generated, whatever their variable is called. Of a URL, that part."""
    for found in _VARIABLE.finditer(data):
        name, value = found[1].decode(), found[2].decode(errors="replace")
        if "://" in value:
            yield from _RANDOM.findall(value.split("/", 3)[-1]) * is_secret([name], value)
        elif _RANDOM.search(value) and is_secret(["env", name], value):
            yield value


def _is_prose(pair: re.Match[str]) -> bool:
    """Such as "Get one at: https://example.com", in a comment."""
    if pair[0].partition(pair[1])[2].lstrip("\"' \t").startswith("=") or not pair[4]:
        return False
    is_sentence = " " in pair[4].partition(" #")[0].strip() or "://" in pair[4]
    return is_sentence or not (_SECRET_KEY.search(_words(pair[1])) or pair[1].isupper())


@lru_cache(maxsize=4096)
def _holds_secrets(name: str) -> bool:
    return bool(_SECRET_GROUP.search(name) or _SECRET_KEY.search(name))


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", key).lower().strip("_")
