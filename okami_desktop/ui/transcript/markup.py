"""Agent text as HTML for Qt. Nothing in the text can become a tag or load an image."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from okami_desktop.ui import theme

if TYPE_CHECKING:  # Imported on first use, which is off the UI thread.
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from pygments.lexer import Lexer

LONGEST_HIGHLIGHTED_LINE = 500
WIDE_TABLE_COLUMNS = 7
_TASK = re.compile(r"(<li>(?:\n<p>)?)\[([ xX])\] ")
# The first that a token belongs to gives its colour.
_TOKEN_TONES = (
    ("Token.Comment", "mute"),
    ("Token.Keyword.Type", "cyan"),
    ("Token.Keyword", "violet"),
    ("Token.Operator.Word", "violet"),
    ("Token.Literal.String", "success"),
    ("Token.Literal.Number", "orange"),
    ("Token.Name.Function", "cyan"),
    ("Token.Name.Class", "cyan"),
    ("Token.Name.Tag", "cyan"),
    ("Token.Name.Builtin", "warning"),
    ("Token.Name.Decorator", "warning"),
    ("Token.Name.Variable", "orange"),
)


def style_sheet() -> str:
    tone = theme.hex_color
    return f"""
        p, ul, ol, table, blockquote {{ margin-top: 0; margin-bottom: 8px; }}
        p, li {{ line-height: 118%; }}
        h1, h2, h3, h4, h5, h6 {{ font-size: 15px; font-weight: 600; margin: 6px 0; }}
        strong, th {{ font-weight: 600; }}
        a {{ color: {tone("cyan")}; }}
        blockquote {{ color: {tone("mute")}; margin-left: 14px; }}
        code, pre {{ font-family: '{theme.MONO}'; font-size: 12px; }}
        code {{ background-color: {tone("raised")}; }}
        pre {{ white-space: pre-wrap; margin: 0; }}
        table {{ border-collapse: collapse; margin-top: 8px; }}
        table.code td {{
            border: 1px solid {tone("line")}; background-color: {tone("card")}; padding: 9px;
        }}
        table.grid td, table.grid th {{ border: 1px solid {tone("line")}; padding: 4px 10px; }}
        table.wide td, table.wide th {{ font-size: 11px; padding: 3px; }}
        table.grid th {{ background-color: {tone("raised")}; text-align: left; }}
    """


@lru_cache(maxsize=200)
def to_html(text: str, language: str | None, theme_name: str) -> str:
    """Markdown if there is no language; else code, or plain text for an empty one."""
    if language is None:
        # Qt drops a cell's border when the cell has a style of its own.
        html = _markdown().render(text).replace(' style="text-align:', ' align="')
        return _TASK.sub(_task_mark, html).rstrip()
    return _diff(text) if language == "diff" else f"<pre>{_highlight(text, language)}</pre>"


@lru_cache(maxsize=64)
def lexer(language: str) -> "Lexer | None":
    """The first use of a language is slow, so it is made off the UI thread."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False) if language else None
    except ClassNotFound:
        return None


def fence_language(info: str) -> str:
    return next(iter(info.lstrip("`~").lower().split()), "")


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True}).disable("image")
    parser.add_render_rule("fence", _render_code)
    parser.add_render_rule("code_block", _render_code)
    parser.add_render_rule("table_open", _open_table)
    return parser


def _task_mark(found: re.Match[str]) -> str:
    return found[1] + ("☐ " if found[2] == " " else "☑ ")


def _open_table(_renderer: Any, tokens: "Sequence[Token]", index: int, *_rest: Any) -> str:
    head = takewhile(lambda each: each.type != "thead_close", tokens[index:])
    is_wide = sum(each.type == "th_open" for each in head) > WIDE_TABLE_COLUMNS
    return f'<table class="grid{" wide" * is_wide}">'


def _render_code(_renderer: Any, tokens: "Sequence[Token]", index: int, *_rest: Any) -> str:
    code = to_html(
        tokens[index].content.rstrip("\n"), fence_language(tokens[index].info), theme.name
    )
    return f'<table class="code" width="100%"><tr><td>{code}</td></tr></table>'


def _highlight(code: str, language: str) -> str:
    found = lexer(language)
    if found is None or max(map(len, code.split("\n"))) > LONGEST_HIGHLIGHTED_LINE:
        return escape(code)
    return "".join(
        f'<span style="color: {theme.hex_color(tone)}">{escape(text)}</span>'
        if (tone := token_tone(kind))
        else escape(text)
        for kind, text in found.get_tokens(code)
    )


@cache
def token_tone(kind: Any) -> str:
    return next((tone for family, tone in _TOKEN_TONES if str(kind).startswith(family)), "")


def _diff(text: str) -> str:
    lines = []
    for line in text.split("\n"):
        style = f"color: {theme.hex_color('soft')}"
        if line.startswith(("@@", "*** ")):
            style = f"color: {theme.hex_color('mute')}"
        elif tone := {"+": "success", "-": "danger"}.get(line[:1]):
            tint = theme.blend(tone, "card", 0.12).name()
            style = f"color: {theme.hex_color(tone)}; background-color: {tint}"
        lines.append(f'<pre style="{style}">{escape(line) or " "}</pre>')
    return "".join(lines)
