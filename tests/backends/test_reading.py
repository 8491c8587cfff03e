import copy
import json
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect

from okami_desktop.domain.contract import State
from okami_desktop.domain.contract_contents import is_active, read_contents, tokens_of
from okami_desktop.domain.contract_hermes import File
from okami_desktop.domain.contract_reading import LONGEST_TEXT, MOST_ROWS, read_state
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.logs import Level
from okami_desktop.domain.tasks import Column, Priority
from okami_desktop.runtime.backends.frames import Frames
from tests.backends.samples import BAKERY, LEAST

FILES = inspect.type_info(tuple[File, ...])
KEY = "sk-ant-" + "a1" * 20


def read(sent, now_ms=1, before=None):
    return read_contents("bakery", json.dumps(sent).encode(), now_ms, before)


def test_our_emptiest_state_holds_the_minimum_and_reads_back():
    sent = msgspec.to_builtins(State())
    assert sent.keys() >= LEAST.keys() and sent["kanban"].keys() == LEAST["kanban"].keys()
    assert sent["status"].keys() >= LEAST["status"].keys()
    assert read_state(json.dumps(sent).encode()) == (State(), ())


def filled(kind):
    """A value of this type in which nothing is left out."""
    match kind:
        case inspect.StructType():
            read = (each for each in kind.fields if each.type != FILES)
            return {each.encode_name: filled(each.type) for each in read}
        case inspect.VarTupleType():
            return [filled(kind.item_type)]
        case inspect.DictType():
            return {"name": filled(kind.value_type)}
        case inspect.UnionType():
            return filled(kind.types[0])
    return {inspect.StrType: "word", inspect.BoolType: True}.get(type(kind), 3)


def test_every_field_but_the_files_is_read():
    data = json.dumps(filled(inspect.type_info(State))).encode()
    assert read_state(data) == (msgspec.json.decode(data, type=State), ())


def test_quirks_are_resolved():
    contents = read(BAKERY)
    cards = {each.card.title: each for each in contents.cards.values()}
    assert contents.problems == ()
    assert cards["Scale the recipe"].column is Column.IN_PROGRESS
    assert cards["Rye"][1:] == (Column.TRIAGE, "Cooling")
    assert (cards["Buy yeast"].priority, cards["Rye"].priority) == (Priority.HIGH, Priority.NORMAL)
    tasks = [contents.cards[contents.card_of(a)].card.title for a in contents.agents.values()]
    assert tasks == ["Scale the recipe", "Buy yeast"]
    assert contents.state.docs[0].content.startswith("# Keys")
    assert contents.state.agents[0].work_events[0].id == "1"
    (session,) = contents.sessions.values()
    assert is_active(session) and tokens_of(session) == 1000 and session.actual_cost_usd is None
    assert [(line.level, line.has_time) for line in contents.lines] == [
        (Level.ERROR, True),
        (Level.INFO, False),
    ]


def test_what_is_missing_null_or_unknown_is_no_problem():
    sent = {
        "status": {"healthy": 1, "label": None, "mood": []},
        "agents": [None, {}, {}],
        "metrics": None,
        "hermes": [],
        "tokenSeries": {"input": [1, None, "3"]},
        "weather": 5,
    }
    contents = read(sent)
    assert contents.problems == () and contents.state.status.healthy is True
    assert len(contents.agents) == 2 and contents.state.token_series.input == (1, None, 3)
    assert read({}).state == State()


def test_a_backend_without_logs_or_sessions_gives_its_activity_and_recent_ones():
    sent = LEAST | {"hermes": {"analytics": {"recent": [{"id": "r"}]}}}
    first = read(sent, now_ms=5)
    assert [each.id for each in first.sessions.values()] == ["r"]
    later = read(sent | {"activity": [{"message": "New"}, *LEAST["activity"]]}, 9, first)
    assert [(line.text, line.at_ms) for line in later.lines] == [
        ("baker · Oven is on · OK", 5),
        ("New", 9),
    ]


def test_a_wrong_type_is_named_and_the_rest_stays():
    agents = [{"id": "a", "progress": "half"}, "b", {"id": "c", "progress": float("nan")}]
    contents = read(BAKERY | {"agents": agents, "metrics": {"jobs": 7}, "hermes": "off"})
    assert [each.words for each in contents.problems] == [
        "metrics should be a list, but is an object.",
        "agents[0].progress should be a number, but is text.",
        "agents[1] should be an object, but is text.",
        "agents[2].progress should be a number, but is out of range.",
        "hermes should be an object, but is text.",
    ]
    assert [(a.id, a.progress) for a in contents.agents.values()] == [("a", None), ("c", None)]
    assert contents.cards == read(BAKERY).cards
    assert [each.path for each in contents.problems if each.spoils("hermes.sessions")] == ["hermes"]


def test_secrets_are_masked_and_text_is_made_safe():
    card = {"title": f"Use {KEY}", "raw": {"api_key": "hush", "env": {"a": KEY}}}
    long = "x " * (LONGEST_TEXT // 2 - 3) + KEY
    sent = {"kanban": {KEY: [card]}, "docs": [{"title": "Cut \ud83d\x1b[31m", "text": long}]}
    state = read(sent).state
    encoded = msgspec.json.encode(state).decode()
    assert "a1a1" not in encoded and "sk-ant" not in encoded and "hush" not in encoded
    assert state.docs[0].title == "Cut \ufffd" and state.docs[0].content.endswith("…")


def test_long_lists_are_cut_and_named_and_logs_keep_their_end():
    many = range(MOST_ROWS + 5)
    contents = read({"apps": [{} for _n in many], "hermes": {"logLines": list(map(str, many))}})
    assert [each.path for each in contents.problems] == ["apps", "hermes.logLines"]
    assert len(contents.apps) == MOST_ROWS and contents.lines[-1].text == str(many[-1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" <!doctype html>", "web page"),
        (b'{"status": ', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "no section"),
        (b'{"error": "busy"}', "no section"),
    ],
    ids=range(5),
)
def test_what_is_no_state_is_refused_with_its_cause(data, cause):
    with pytest.raises(OkamiError, match=cause):
        read_state(data)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[step], (*path, step))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
NAMES = st.sampled_from(["id", "title", "status", "time", "x"])
ANY = st.recursive(
    SCALARS, lambda each: st.lists(each) | st.dictionaries(NAMES, each), max_leaves=4
)


@settings(max_examples=200)
@given(st.sampled_from(list(places(BAKERY))[1:]), ANY)
def test_any_value_anywhere_touches_only_its_own_section(path, value):
    parent = sent = copy.deepcopy(BAKERY)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = value
    contents = read(sent)
    got, clean = (msgspec.to_builtins(each.state) for each in (contents, read(BAKERY)))
    assert msgspec.json.decode(msgspec.json.encode(got), type=State) == contents.state
    assert {key for key in clean if got[key] != clean[key]} <= {path[0]}
    assert all(each.spoils(path[0]) for each in contents.problems)


@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.lists(st.integers(1, 70), max_size=6))
def test_events_are_the_same_however_they_are_chunked(end, cuts):
    lines = b"\xef\xbb\xbfevent: state", b"data: {", b"id: 4", b"data:}", b"", b": ping", b""
    stream = end.join([*lines, b"event:error", b"data: \xc3\xa9", b"", b"data: half"])
    edges, frames = sorted({0, len(stream), *(min(cut, len(stream)) for cut in cuts)}), Frames()
    chunks = [stream[start:stop] for start, stop in pairwise(edges)]
    events = [event for chunk in chunks for event in frames.feed(chunk)]
    assert events == [("state", b"{\n}"), ("", b""), ("error", "é".encode())]
