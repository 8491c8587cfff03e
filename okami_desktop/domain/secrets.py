"""The one place where secrets in agent text are masked."""

import re
import threading
from collections.abc import Iterable
from functools import cache

from msgspec import json

MASK = "••••••"
SHORTEST_SECRET = 8
SHORT_TEXT = 80  # Up to here, one search for all hints is quicker than a test for each.

# What stands where a secret would, but also occurs in ordinary text.
_HARMLESS = r"""(?x)
    [A-Za-z]{1,11} | [a-z]{1,8}[-_ ][a-z]{1,8} | [\d.:TZ+-]{1,11} | (.)\1*
  | [A-Z]+(?:_[A-Z]+\d?)+ | \$[A-Z_]+ | \$[{(].* | \{(?:env|file|\{).* | <.*> | .*•.*
  | (?:~|\.{1,2})/.* | /(?:[a-z._-]+|Users)/.* | [A-Z]:\\.* | \w+://[^@?]*
"""
_known: tuple[str, ...] = ()
_learning = threading.Lock()

_WORDS = "secret|token|password|passwd|api_key|api-key|apikey|access_key|private_key|credential"
# Each rule is tried only on text that holds one of its hints, since a scan costs far more than a
# substring test. Group 1 stays visible.
_RULES = (
    (("private key",), r"(-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)[\s\S]*?(?=-----END|\Z)"),
    (("sk-",), r"(?<![A-Za-z0-9])(sk-)(?=[\w-]{0,60}[\dA-Z]|ant-|proj-|\w{20})[\w-]{8,}"),
    (("k_live_", "k_test_"), r"\b([sr]k_(?:live|test)_)\w{8,}"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(gh[pousr]_|github_pat_)\w{8,}"),
    (("glpat-", "xox", "xapp-"), r"\b(glpat-|xox[abeprs]-|xapp-)[\w-]{8,}"),
    (("okami_key_",), r"(okami_key_[\da-f-]{36}_)[\w-]{8,}"),
    (("hf_", "npm_"), r"\b(hf_|npm_)[A-Za-z0-9]{30,}"),
    (("akia", "asia"), r"\b(AKIA|ASIA)[A-Z0-9]{16,}"),
    (("aiza",), r"\b(AIza)[\w-]{16,}"),
    (("eyj",), r"(?<![\w-])(eyJ)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?"),
    (("bearer ",), r"(?i)\b(bearer +)(?=[\w.~+/-]*\d|[\w.~+/-]{20})[\w.~+/-]{8,}=*"),
    (("authorization",), r"(?i)(authorization\\?[\"']?: *\\?[\"']?(?:basic|token) +)[\w+/=.-]{8,}"),
    (("://",), r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)"),
    (
        tuple(f"-{word} " for word in _WORDS.split("|")),
        rf"(--[a-z-]{{0,30}}(?:{_WORDS}) +[\"']?)(?=[\w+/-]{{0,60}}\d)\w[\w+/=.-]{{7,}}",
    ),
    (
        ("curl ",),
        r"(\bcurl [^\n]{0,300}?(?:-u|--user)[ =]?[\"']?[^\s:\"']{1,100}:)(?![$/])[^\s\"']+",
    ),
    (("mysql", "mariadb"), r"(\b(?:mysql|mariadb)\w* [^\n]{0,200}?(?<= )-p[\"']?)(?!\$)[^\s\"']+"),
    (
        ("sshpass", "docker login"),
        r"(\b(?:sshpass|docker login[^\n|;&]{0,200}?) +-p *[\"']?)(?!\$)[^\s\"']+",
    ),
    (("redis-cli",), r"(\bredis-cli [^\n|;&]{0,200}?(?<= )-a +[\"']?)(?!\$)[^\s\"']+"),
    (("passw",), r"(?m)^([ -]*\w{0,60}(?:_PASSWORD|_PASSWD): +)(?![$<{\"'])\S{4,}$"),
    (("passw",), r"(?i)(passw(?:or)?d[\"']? *= *[\"'])(?![$<{])[^\n\"']{6,200}(?=[\"'])"),
    # NAME=value, as `env` and .env files print it.
    (
        (*_WORDS.split("|"), "_key=", "_pass=", "_pwd="),
        rf"((?:{_WORDS.upper()}|_KEY(?==)|_PASS(?==)|_PWD(?==))(?:S?|_[A-Z_]{{1,40}})(?<!TOKENS)="
        r"\\?[\"']?)(?![$<{(]|\d{1,6}\b)(?:(?!;\s)[^\s\"'\\]){4,}",
    ),
    # A quoted value, or a bare one with a digit: `token = next_token()` is code, not a secret.
    (
        tuple(_WORDS.split("|")),
        rf"(?i)((?:{_WORDS})(?:_?key)?\\?[\"']?(?: *[:=] *\\?[\"'](?=[^\s\"'\\]{{6,}}\\?[\"'])"
        r"| *[:=] *(?=[\w+/-]*\d)(?=[\w+/=-]{8,}(?![\w(.\[]))))(?![$<{])[^\s\"'\\]+",
    ),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _any_hint() -> re.Pattern[str]:
    return re.compile("|".join({re.escape(hint) for hints, _rule in _RULES for hint in hints}))


def learn(values: Iterable[str]) -> None:
    """From now on these are masked wherever they occur, also as JSON and URLs spell them."""
    global _known
    spellings = {
        spelling
        for value in (each.encode(errors="replace").decode().strip() for each in values)
        if len(value) >= SHORTEST_SECRET and not _compiled(_HARMLESS).fullmatch(value)
        for spelling in (value, json.encode(value).decode()[1:-1], _in_url(value))
    }
    with _learning:
        if not spellings.issubset(_known):  # Longest first, since one may hold another.
            _known = tuple(sorted(spellings.union(_known), key=len, reverse=True))


def known() -> tuple[str, ...]:
    return _known


def _in_url(value: str) -> str:
    return _compiled(r"[ -$&-,/:-@]").sub(lambda sign: f"%{ord(sign[0]):02X}", value)


def mask_known(text: str) -> str:
    """Also for what is stored: a key is no longer known once it is replaced or its host is down."""
    for value in _known:
        if value in text:
            text = text.replace(value, MASK)
    return text


def mask(text: str) -> str:
    text = mask_known(text)
    if len(text) < 10:
        return text
    lowered = text.lower()
    if len(text) < SHORT_TEXT and not _any_hint().search(lowered):
        return text
    for hints, pattern in _RULES:
        for hint in hints:
            if hint in lowered:
                text = _compiled(pattern).sub(rf"\1{MASK}", text)
                break
    return text
