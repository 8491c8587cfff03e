import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.domain.files import InvalidTextError
from okami_desktop.domain.files_masks import TOKEN, Masks
from okami_desktop.domain.files_text import CODEC, editable, storable
from okami_desktop.runtime.files.fields import Fields
from tests.files.samples import SAMPLES, document_of, leaks

each_sample = pytest.mark.parametrize("name", SAMPLES)


@each_sample
def test_no_secret_is_in_the_text_the_fields_or_the_diff(name):
    document = document_of(name, SAMPLES[name])
    assert not leaks(document.text)
    assert not leaks(repr(Fields(document, document.text).all()))
    assert not leaks(repr(document.changes("token = 'hush-just-typed'\n")))
    assert document.masks.reveal(document.text) == SAMPLES[name]


@each_sample
def test_a_broken_file_is_masked_too(name):
    document = document_of(name, SAMPLES[name] + '\n]"\n')
    assert not leaks(document.text), document.text


@each_sample
def test_a_broken_draft_masks_nothing_that_the_file_shows(name):
    document = document_of(name, SAMPLES[name])
    draft = document.text + '\n]"\n'
    assert document.hide(draft, is_masked=True) == draft


def test_harmless_values_stay_readable():
    shown = "".join(document_of(*sample).text for sample in SAMPLES.items())
    for harmless in ("4096", "5432", "${DB_KEY}", "example.com/keys", "example.com/v1", "=8080"):
        assert harmless in shown


def test_a_secret_is_masked_where_it_is_repeated():
    document = document_of(".env", "A=hush-hush-1\n# It was hush-hush-1 all along.\n")
    assert not leaks(document.text)


def test_private_keys_are_masked_throughout_a_long_text():
    text = ("-----BEGIN PRIVATE KEY-----\n" + "hush\n" * 300 + "-----END PRIVATE KEY-----\n") * 30
    document = document_of("notes.md", text)
    assert not leaks(document.text) and document.checked(document.text) == text


def test_typing_over_a_mask_replaces_only_that_secret():
    document = document_of(".env", "A=hush1\nB=hush2\n")
    assert document.checked(TOKEN.sub("new", document.text, count=1)) == "A=new\nB=hush2\n"


@pytest.mark.parametrize(
    "kept", [slice(1, None), slice(-1), slice(3, None), slice(4), slice(2, -2)]
)
def test_a_damaged_mask_is_refused_with_its_line(kept):
    document = document_of(".env", "PORT=1\nA=hush1\n")
    with pytest.raises(InvalidTextError, match="Line 2"):
        document.checked(TOKEN.sub(lambda found: found[0][kept], document.text))


def test_a_mask_from_another_file_is_refused():
    with pytest.raises(InvalidTextError, match="no secret"):
        document_of(".env", "B=1\n").checked(document_of(".env", "A=hush1\n").text)


@settings(max_examples=40)
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_moved_copied_and_indented_lines_keep_their_secrets(name, data):
    document = document_of(name, SAMPLES[name])
    real, shown = SAMPLES[name].split("\n"), document.text.split("\n")
    picks = data.draw(st.lists(st.tuples(st.integers(0, len(real) - 1), st.integers(0, 6))))

    def arranged(lines):
        return "\n".join(" " * indent + lines[index].lstrip() for index, indent in picks)

    assert document.masks.reveal(arranged(shown)) == arranged(real)


PIECES = ["•", "••••••", "•••abcdef•••", "abcdef", "sk-ant-12345678", "TOKEN=", '"', " ", "\n", "é"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_comes_back_from_under_its_masks(text):
    masks = Masks("salt")
    hidden = masks.hide(text, ())
    assert masks.reveal(hidden) == text
    assert masks.reveal(masks.hide(hidden, (), is_masked=True)) == text


BYTES = [b"\r\n", b"\n", b"\r", b"a", b"\xff", b"\xc3", *map(str.encode, "\ufeff\u2029é\U0010fe41")]


@given(st.lists(st.sampled_from(BYTES)).map(b"".join))
def test_any_bytes_come_back_from_the_editor(data):
    stored = data.decode(*CODEC)
    assert storable(editable(stored).encode().decode(), stored).encode(*CODEC) == data
