from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.sessions import SessionFilter
from tests.sandbox import Sandbox
from tests.transcripts import Claude

KEY = "sk-ant-api03-Abcdefghij0123456789"
SAID = {
    "phrase": "The quick brown fox",
    "apart": "brown bears are quick",
    "accents": "A migração não terminou",
    "decomposed": "un cafe\u0301 noir",
    "russian": "Проверь СЕРВЕР",
    "chinese": "请把灯塔守望模块的API日志整理一下",
    "japanese": "設定ファイルを読み込む",
    "korean": "로그인 오류를 고쳐",
    "code": "call foo_bar() then a->b in C++ with --force",
    "prose": "foo bar in c and force",
    "syntax": "cats AND dogs NOT near: x^2",
    "emoji": "shipped🚀today",
    "secret": f"deploy with {KEY} please",
}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("search"))) as box:
        box.names = {Claude(box.home).prompt(text).id: name for name, text in SAID.items()}
        yield box


def hits(box, text, **where):
    return box.current().sessions.page(SessionFilter(text, **where), None).hits


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("QUICK brown", "phrase apart"),
        ('"quick brown"', "phrase"),
        ("“quick brown”", "phrase"),
        ('"quick brown', "phrase"),
        ("qui", ""),
        ("qui*", "phrase apart"),
        ("quick missing", ""),
        ("migracao", "accents"),
        ("MIGRAÇÃO", "accents"),
        ("café", "decomposed"),
        ("сервер", "russian"),
        ("灯塔", "chinese"),
        ("塔守望", "chinese"),
        ("塔灯", ""),
        ("api", "chinese"),
        ("的API日", "chinese"),
        ("ファイル", "japanese"),
        ("오류", "korean"),
        ("foo_bar()", "code"),
        ("foo bar", "code prose"),
        ("a->b", "code"),
        ("->", "code"),
        ("c++", "code"),
        ("--force", "code"),
        ("🚀", "emoji"),
        ("today", "emoji"),
        ("cats AND", "syntax"),
        ("cats NOT dogs", "syntax"),
        ("cats OR fox", ""),
        ("near:", "syntax"),
        ("conversation:fox", ""),
        ("x^2", "syntax"),
        ("NEAR(cats dogs)", ""),
        ("*", ""),
        ('""', ""),
        ("%", ""),
    ],
)
def test_what_a_query_finds(box, query, expected):
    found = hits(box, query, conversation_only=True)
    assert {box.names[hit.session.id] for hit in found} == set(expected.split())
    assert all(hit.snippet.marks for hit in found)


@given(
    st.text(st.sampled_from("\"'*^:(){}+-\\ \0\ud83dab灯é\u0301") | st.characters()), st.booleans()
)
def test_no_query_is_a_syntax_error(box, query, as_you_type):
    assert len(hits(box, query, as_you_type=as_you_type)) <= len(SAID)


def test_an_overlong_query_is_refused(box):
    with pytest.raises(InvalidInputError):
        hits(box, "x " * 1000)


def test_the_word_being_typed_is_a_prefix(box):
    (hit,) = hits(box, "terminou migra", as_you_type=True)
    assert [hit.snippet.text[a:b] for a, b in hit.snippet.marks] == ["migra", "terminou"]


def test_snippets_and_titles_are_masked(box):
    (hit,) = hits(box, "deploy")
    assert hit.snippet.text == hit.session.title == "deploy with sk-•••••• please"
    assert all(KEY[-10:] not in hit.snippet.text for hit in hits(box, KEY) if hit.snippet)


def test_all_adds_thinking_and_tool_calls_but_not_tool_output(sandbox, claude):
    claude.prompt("asked").reply(1, {"type": "thinking", "thinking": "pondered"})
    claude.call("Bash", command="make ran").result("printed").reply(1, "answered")
    words = ("asked", "answered", "pondered", "ran", "printed")
    assert [word for word in words if sandbox.found(word)] == list(words[:4])
    assert [word for word in words if sandbox.found(word, conversation_only=True)] == list(
        words[:2]
    )


def test_words_may_be_in_different_messages_but_a_phrase_may_not(sandbox, claude):
    claude.prompt("ends with red").reply(1, "wine begins this").subagent().prompt("cheese")
    assert sandbox.found("red wine cheese") == {claude.id}
    assert sandbox.found('"red wine"') == set()


def test_a_prompt_for_a_subagent_is_conversation_even_without_the_subagents_file(sandbox, claude):
    claude.call("Agent", description="Survey", prompt="Find the lighthouse", subagent_type="scout")
    assert sandbox.found("lighthouse", conversation_only=True) == {claude.id}
    assert sandbox.found("survey", conversation_only=True) == set()
    assert sandbox.found("survey") == {claude.id}
