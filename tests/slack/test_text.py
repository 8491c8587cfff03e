import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain.slack_text import JOINER, from_slack, to_messages

PIECES = st.sampled_from(
    [
        *"<>&|`*_[]()!@#\\ \n\té😀a",
        *("```", "\n\n", "\n- ", "\n> ", "\n|-|-|\n", "&lt;", "&#60;", "!channel", "@U012AB3CDE"),
        *("<!here>", "<@U1>", "](", "https://e.com/?a&b", "[a b](https://e.com)", "word " * 9),
    ]
)


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("# A **big** day\n**b** *i* ~~s~~ `a<b`", "*A big day*\n\n*b* _i_ ~s~ `a&lt;b`"),
        ("- one\n  - two\n- three\n\n3. x\n4. y", "• one\n    • two\n• three\n\n3. x\n4. y"),
        ("> said\r\n> twice", "> said\n> twice"),
        ("[the **PR**](https://e.com/?a=1&b=|)", "<https://e.com/?a=1&amp;b=%7C|the PR>"),
        ("```py\nif a < b: **x**\n```", "```\nif a &lt; b: **x**\n```"),
        ("| a | bbb |\n|-|-|\n| cc | d |", "```\na   bbb\ncc  d\n```"),
        ("<!channel> <@U1> @here", f"&lt;!channel&gt; &lt;@U1&gt; @{JOINER}here"),
        ("[all](!channel) [Ana](@U1) ![x](!here)", "all (!channel) Ana (@U1) x (!here)"),
        ("key ghp\\_abcdefghijklmnop1234", "key ghp_••••••"),
        ("`xoxb-1234-abcdefgh`", "`xoxb-••••••`"),
        ("lone \ud83d", "lone ?"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, mrkdwn):
    assert to_messages(markdown) == [mrkdwn]


def test_code_that_fits_stays_whole_and_longer_code_is_fenced_in_each_message():
    lines = [f"line {number} <é>" for number in range(600)]
    short, long = "\n".join(lines[:150]), "\n".join(lines)
    words, first, *rest = to_messages(f"{'字' * 3000}\n```\n{short}\n```\n```\n{long}\n```")
    assert (words, html.unescape(first)) == ("字" * 3000, f"```\n{short}\n```")
    assert len(rest) > 1 and all(each[:4] == "```\n" and each[-4:] == "\n```" for each in rest)
    assert html.unescape("\n".join(each[4:-4] for each in rest)) == long


def test_text_without_a_break_is_cut_by_characters_and_loses_none():
    text = "😀&" * 5000
    messages = to_messages(text)
    assert max(map(len, messages)) <= 3900 and "".join(map(html.unescape, messages)) == text


@given(st.lists(PIECES, max_size=80).map("".join))
def test_no_text_can_notify_overflow_or_leave_a_fence_open(markdown):
    for message in to_messages(markdown, limit=120):
        assert message.strip() and message.count("```") % 2 == 0
        assert len(message) <= 120 or message.startswith("<")
        assert "<" not in re.sub(r"<https?://[^<>]*>|<mailto:[^<>]*>", "", message)
        assert "&" not in re.sub("&(?:amp|lt|gt);", "", message)


def test_slacks_text_becomes_plain():
    sent = "<@UB>: ask <@U1> in <#C1|ops> <!here>, fix <http://main.py|main.py> &lt;a&gt; &amp;lt; "
    assert from_slack(sent + "<https://e.com?a&amp;b|this> <https://f.com>", "UB") == (
        "ask @U1 in #ops @here, fix main.py <a> &lt; this (https://e.com?a&b) https://f.com"
    )
