import json
import tomllib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.files import InvalidTextError
from okami_desktop.runtime.files.fields import Fields
from okami_desktop.runtime.files.formats import parse
from tests.files.samples import SAMPLES, document_of, leaks

TREES = {name: parse(text, document_of(name, text).syntax) for name, text in SAMPLES.items()}
TEXTS = st.text("ab1 :#'\"\\$é,[{-\n", max_size=6) | st.sampled_from(["yes", "null", "1.5", "0o7"])
VALUES = TEXTS | st.booleans() | st.integers(-9, 10**9) | st.floats(-1e20, 1e20)


def fields_of(name, text=None):
    document = document_of(name, SAMPLES[name] if text is None else text)
    return document, Fields(document, document.text)


@settings(max_examples=200)
@given(st.sampled_from(sorted(TREES)), st.data())
def test_a_field_changes_only_the_text_of_its_value(name, data):
    tree = TREES[name]
    values = [node for node in tree.nodes if isinstance(node.value, str | float | int | None)]
    node = data.draw(st.sampled_from(values))
    value = data.draw(TEXTS if tree.syntax == "env" else VALUES)
    text = tree.set(node.keys, value)
    assert text.startswith(tree.text[: node.start]) and text.endswith(tree.text[node.end :])
    assert parse(text, tree.syntax).get(node.keys) == value
    if tree.syntax == "yaml" and isinstance(value, str):
        loaded = YAML(typ="safe", pure=True).load("%YAML 1.1\n" + text)
        for key in node.keys:
            loaded = loaded[key]
        assert loaded == value


@pytest.mark.parametrize("name", SAMPLES)
def test_every_group_takes_a_new_field_and_gives_it_up_without_a_trace(name):
    tree = TREES[name]
    boxes = [(), *(f.keys for f in fields_of(name)[1].all() if f.kind in ("group", "list"))]
    for keys in set(boxes) - {("hooks",), ("projects",), ("mcp_servers",)}:
        box = tree.get(keys)
        key = len(box) if isinstance(box, list) else "new"
        added = parse(tree.add(keys, "new", "João"), tree.syntax)
        assert added.get((*keys, key)) == "João" and "João" in added.text
        assert added.remove((*keys, key)).split() == tree.text.split() or not box


@pytest.mark.parametrize("name", SAMPLES)
def test_every_field_can_be_removed_and_the_first_comment_stays(name):
    tree = TREES[name]
    for field in fields_of(name)[1].all():
        if field.keys == ("base",):  # An alias needs it.
            with pytest.raises(InvalidInputError, match="in the text"):
                tree.remove(field.keys)
            continue
        left = parse(tree.remove(field.keys), tree.syntax)
        assert left.text.split("\n")[0] == tree.text.split("\n")[0]
        assert len(left.text) < len(tree.text)
        with suppress(LookupError):
            assert left.get(field.keys) != tree.get(field.keys)


def test_fields_are_typed():
    document, fields = fields_of(".hermes/config.yaml")
    kinds = {field.keys: field.kind for field in fields.all()}
    names = ("model", "streaming", "empty", "copy", "toolsets", "last")
    assert [kinds[name,] for name in names] == [
        "group",
        "switch",
        "empty",
        "other",
        "list",
        "number",
    ]
    with pytest.raises(InvalidInputError, match="number"):
        fields.set(("last",), "many")
    text = fields.set(("model", "api_key"), "hush-new")
    assert not leaks(text)
    assert document.checked(text) == SAMPLES[".hermes/config.yaml"].replace("hush one", "hush-new")


@pytest.mark.parametrize(
    ("name", "load"), [("a.json", json.loads), ("a.toml", tomllib.loads), ("a.yaml", YAML().load)]
)
def test_a_new_file_is_built_from_fields(name, load):
    document = document_of(name, None)
    text = Fields(document, document.text).add((), "a b", "group", "")
    text = Fields(document, text).add(("a b",), "ports", "list", "")
    text = Fields(document, text).add(("a b", "ports"), "", "number", "80")
    assert load(document.checked(text)) == {"a b": {"ports": [80]}}


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("settings.json", '{\n"a": 1,\n// no\n"b": 2}', 3),
        ("settings.json", '{\n"a": NaN}', 2),
        ("opencode.json", '{\n"a": [,]}', 2),
        ("a.toml", "a = 1\n\nb = \n", 3),
        ("a.toml", "a = 1\na = 2", 2),
        ("a.yaml", "a: 1\nb\nc: 2\n", 2),
        ("a.yaml", "a: 1\nb: 'open\nc: 2\n", 2),
        ("a.yaml", "api_key: hush1\napi_key: hush2\n", 2),
        ("a.yaml", "a:\n\tb: 1\n", 2),
        (".env", "A=1\nhush\n", 2),
        (".env", 'A=1\nB="hush\n', 2),
    ],
)
def test_invalid_text_is_refused_with_its_line(name, text, line):
    with pytest.raises(InvalidTextError) as refusal:
        document_of(name, "").checked(text)
    assert refusal.value.line == line and not leaks(str(refusal.value))
