"""Markdown as Slack's mrkdwn, in messages that fit, and Slack's text as plain text.

Slack notifies for `<@U…>` and `<!channel>`. Every `<` of an agent's is escaped, and the only one
that we write begins a web or mail address.
"""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from okami_desktop.domain.secrets import mask

LONGEST_MESSAGE = 3900
LONGEST_LINK = 1000
FENCE = "```"
JOINER = "\u2060"  # Shows as nothing, and keeps Slack from taking a word for what it spells.
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_MARKDOWN = MarkdownIt("js-default")


class _Block(NamedTuple):
    text: str
    is_code: bool = False
    gap: str = "\n\n"  # Before it.


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def to_messages(markdown: str, limit: int = LONGEST_MESSAGE) -> list[str]:
    """A block that fits in a message is never cut. Longer code is fenced anew in each."""
    messages: list[str] = []
    for block in _blocks(_MARKDOWN.parse(mask(markdown.encode(errors="replace").decode()))):
        frame = f"{FENCE}\n{{}}\n{FENCE}" if block.is_code else "{}"
        for number, piece in enumerate(_pieces(block.text, limit - len(frame.format("")))):
            text = frame.format(piece)
            if messages and not number and len(messages[-1] + block.gap + text) <= limit:
                messages[-1] += block.gap + text
            else:
                messages.append(text)
    return messages


def from_slack(text: str, own_id: str) -> str:
    def spell(found: re.Match[str]) -> str:
        target, _bar, label = found[1].partition("|")
        if target.startswith(("@", "#")):
            return target[0] + (label or target[1:])
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        # Slack makes a link of whatever looks like one, such as main.py.
        if re.sub(r"^(?:\w+://|mailto:|tel:)", "", target) == label:
            return label
        return f"{label} ({target})" if label and label != target else target

    text = re.sub(rf"^\s*<@{re.escape(own_id)}(?:\|[^>]*)?>[\s,:]*", "", text)
    text = re.sub(r"<([^<>]+)>", spell, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    lists, quotes, marker, gap, is_heading = 0, 0, "", "\n\n", False
    table: list[list[str]] | None = None
    for token in tokens:
        kind = token.type.removesuffix("_open").removesuffix("_close")
        if kind in ("bullet_list", "ordered_list"):
            lists += token.nesting
            gap = gap if lists else "\n\n"
        elif kind == "blockquote":
            quotes += token.nesting
        elif kind == "heading":
            is_heading = token.nesting > 0
        elif token.type == "list_item_open":
            marker += f"{token.info}. " if token.info else "• "
        elif token.type == "table_open":
            table = []
        elif table is not None:
            if token.type == "tr_open":
                table.append([])
            elif kind == "inline":
                table[-1].append(mask(_inline(token, is_plain=True)))
            elif token.type == "table_close":
                yield _code(_aligned(table))
                table = None
        elif kind in ("fence", "code_block"):
            yield _code(token.content)
        elif kind == "hr":
            yield _Block("———")
        elif kind == "inline" and (text := _inline(token, is_bold=is_heading)):
            indent = "> " * bool(quotes) + "    " * max(lists - 1, 0)
            text = text.replace("\n", "\n" + indent + "   " * bool(lists))
            yield _Block(indent + (marker or "   " * bool(lists)) + text, gap=gap)
            marker, gap = "", "\n" if lists else "\n\n"


def _code(text: str) -> _Block:
    return _Block(_unfenced(escape(text.rstrip("\n"))), is_code=True)


def _unfenced(text: str) -> str:
    return re.sub("`(?=``)", f"`{JOINER}", text)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, cells)) for cells in zip_longest(*rows, fillvalue="")]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)


def _inline(parent: Token, *, is_bold: bool = False, is_plain: bool = False) -> str:
    parts: list[str] = []
    address, start = "", 0
    for token in parent.children or ():
        kind = token.type.partition("_")[0]
        if token.type == "link_open":
            address, start = str(token.attrs["href"]), len(parts)
        elif token.type == "link_close":
            parts[start:], address = [_link(address, "".join(parts[start:]), is_plain)], ""
        elif kind in ("softbreak", "hardbreak"):
            parts.append(" " if address else "\n")
        elif kind == "image" and not address:
            label = token.content if is_plain else _words(token.content)
            parts.append(_link(str(token.attrs["src"]), label, is_plain))
        elif is_plain:
            parts.append(token.content)
        elif kind in _MARKS:
            parts.append("" if address or (is_bold and kind == "strong") else _MARKS[kind])
        elif kind == "code" and not address:
            parts.append(f"`{escape(token.content)}`")
        else:
            parts.append(_words(token.content))
    text = "".join(parts).strip()
    return text if is_plain else _unfenced(f"*{text}*" if is_bold and text else text)


def _words(text: str) -> str:
    """Masked again: Markdown's escapes are gone now."""
    return re.sub(r"(?i)@(?=channel|here|everyone|group)", f"@{JOINER}", escape(mask(text)))


def _link(address: str, label: str, is_plain: bool) -> str:
    address = address if is_plain else escape(mask(address))
    link = f"<{address}|{label}>" if label and label != address else f"<{address}>"
    if is_plain or len(link) > LONGEST_LINK or not re.match(r"(?i)https?://|mailto:", address):
        return f"{label} ({address})" if label and address not in ("", label) else label or address
    return link


def _pieces(text: str, limit: int) -> Iterator[str]:
    """Cut after a line, else after a word, and never inside a link or an escape."""
    at = 0
    while len(text) - at > limit:
        window = text[at : at + limit + 1]
        cut = next(
            (c for c in (window.rfind("\n"), window.rfind(" ", 0, limit) + 1) if c > 0), limit
        )
        if opened := re.search(r"<[^>]*\Z|&\w*\Z", window[:cut]):
            cut = opened.start() or window.find(">") + 1 or limit
        if window[:cut].strip():
            yield window[:cut]
        at += cut + (window[cut : cut + 1] == "\n")
    if text[at:].strip():
        yield text[at:]
