import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtGui import QColor, QTextDocument

from okami_desktop.app.preflight import missing_library
from okami_desktop.domain.markdown_export import open_fence
from okami_desktop.ui import formats, theme
from okami_desktop.ui.chart import value_ticks
from okami_desktop.ui.text import tooltip
from okami_desktop.ui.transcript.blocks import PIECE_CHARACTERS, cut
from okami_desktop.ui.transcript.markup import to_html

HOSTILE = '<img src="/etc/passwd"> <b>bold</b> &amp;'


def luminance(color):
    linear = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
        for c in QColor(color).getRgbF()[:3]
    )
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("colors", [theme.DARK, theme.LIGHT], ids=["dark", "light"])
def test_text_meets_wcag_aa_on_every_surface(colors):
    inks = list(colors)[list(colors).index("text") :]
    pairs = [(ink, surface) for ink in inks for surface in ("rail", "page", "card", "raised")]
    for pair in [*pairs, ("on_accent", "orange"), ("on_accent", "danger")]:
        darker, lighter = sorted(luminance(colors[tone]) for tone in pair)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


@pytest.mark.parametrize("language", [None, "", "html", "diff", "no-such-language"])
def test_agent_text_stays_text(qapp, language):
    document = QTextDocument()
    document.setHtml(to_html(HOSTILE, language, "dark"))
    # Markdown itself reads an entity as its character.
    assert document.toPlainText().strip() == (HOSTILE if language is not None else HOSTILE[:-4])


def test_neither_markdown_nor_a_tooltip_can_load_an_image(qapp):
    assert "<img" not in to_html("![x](/etc/passwd)", None, "dark") + tooltip(HOSTILE)


def test_code_is_highlighted():
    assert f'{theme.hex_color("violet")}">def<' in to_html(
        "```python\ndef f(): ...\n```", None, theme.name
    )


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["```py\n#\n```", "", "word", "x" * 5000]), st.integers(1, 40)),
        max_size=8,
    )
)
def test_cutting_loses_nothing_and_leaves_no_code_block_open(runs):
    text = "\n".join(
        part.replace("#", "word\n" * 5 * count) for part, count in runs for _ in range(count)
    )
    pieces = cut(text, is_markdown=True)
    assert all(
        len(piece) <= 3.2 * PIECE_CHARACTERS and not open_fence(piece.split("\n"))
        for piece in pieces
    )
    assert [sum(piece.count(word) for piece in pieces) for word in ("word", "x")] == [
        text.count("word"),
        text.count("x"),
    ]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["$1,234.50", "<$0.01", "1.0M", "999"]),
        ("pt", ["$1.234,50", "<$0,01", "1,0M", "999"]),
    ],
)
def test_numbers_follow_the_locale(language, expected):
    formats.use_locale(language)
    shown = [
        formats.money(1234.5),
        formats.money(0.001),
        formats.compact(999_990),
        formats.compact(999),
    ]
    formats.use_locale("en")
    assert shown == expected


def test_a_length_of_time_is_rounded():
    seconds = 1, 899, 3599, 7199, 5 * 86_400 - 1
    shown = [formats.duration(each * 1000) for each in seconds]
    assert shown == ["1 min", "15 min", "1 h", "2 h", "5 d"]


def test_axis_values_are_round_and_cover_the_data():
    assert value_ticks(43.5, 5) == [0, 10, 20, 30, 40, 50]


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libEGL.so.1", "libegl1"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libX11-xcb.so.1", "libx11-xcb1"),
    ],
)
def test_a_missing_library_is_named_with_its_package(library, package):
    message = missing_library(
        f"{library}: cannot open shared object file: No such file or directory"
    )
    assert f"{library} is missing" in message and message.endswith(f"apt install {package}")
