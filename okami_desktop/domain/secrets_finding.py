"""Picks the secret values out of .env, JSON, TOML and YAML text, valid or not."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import DecodeError, json

_HINTS = (b"key", b"token", b"secret", b"pass", b"pwd", b"credential", b"authorization")
_AUTH_HINTS = (b"access", b"refresh")
_SECRET_NAME = re.compile(
    r"(?:(?i:secret|token|passw(?:or)?d|passphrase|credentials?|authorization"
    r"|(?:api|access|secret|private|auth|licen[cs]e|subscription)[_-]?keys?)"
    r"|(?<!PUBLIC)_KEY|_PASS|_PWD)(?:_\d+)?$"
)
_IN_NAMES = b"-_0123456789abcdefghijklmnopqrstuvwxyz"
# The rest of a name, and its value: after = or :, or as the next of a list of arguments.
_ASSIGNED = re.compile(
    rb"""([\w-]{0,40})["']?[ \t]*([:=,])(?:\s*(?=["'])|[ \t]*)"""
    rb"""(?:("(?:[^"\\]|\\.){0,8000}")|'([^'\n]{0,8000})'|([^\r\n"]{0,8000}))"""
)
_URL_PASSWORD = re.compile(rb"://[^\s/:@\"]{0,100}:([^\s/@\"]{1,200})@")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def secret_values(data: bytes, *, is_auth_file: bool = False) -> Iterator[str]:
    """Files can have megabytes, so only the text round a telling word is looked at."""
    lowered = data.lower()
    for hint in _HINTS + _AUTH_HINTS * is_auth_file:
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            if found := _ASSIGNED.match(data, at):
                start = max(at - 60, 0)
                start += len(lowered[start:at].rstrip(_IN_NAMES))
                name = data[start : found.end(1)].decode()
                is_wanted = is_secret_name(name) or (is_auth_file and name.encode() == hint)
                if is_wanted and (found[2] != b"," or name.startswith("--")):
                    yield re.sub(r"(?i)^(bearer|basic|token) +", "", _value(found))
    for password in _URL_PASSWORD.findall(data):
        yield password.decode(errors="replace")


def _value(found: re.Match[bytes]) -> str:
    if quoted := found[3]:
        with suppress(DecodeError, ValueError):
            return json.decode(quoted, type=str)
        return quoted[1:-1].decode(errors="replace")
    if found[4] is not None:
        return found[4].decode(errors="replace")
    bare = re.split(r"\s#", found[5].decode(errors="replace"))[0].strip()
    return "" if bare.startswith(("{", "[")) else bare
