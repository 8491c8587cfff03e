from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain.terminals import Screen
from okami_desktop.ui import theme
from okami_desktop.ui.terminal.cells import PLAIN, Style, parse_row
from okami_desktop.ui.terminal.colours import contrast, inks
from okami_desktop.ui.terminal.sheet import Place, Sheet

bytes_ = st.integers(0, 255)
colours = st.none() | bytes_ | st.tuples(bytes_, bytes_, bytes_)


def test_colours_and_attributes_run_on_into_the_next_row():
    row = parse_row(
        "\x1b[1;31ma\x1b[0;2m\x1b[38;5;200m\x1b[48;2;1;2;3mb\x1b[0;4:3m\x1b[58;2;9;9;9m\x1b[105mc"
    )
    assert row.styles == (
        Style(1, bold=True),
        Style(200, (1, 2, 3), dim=True),
        Style(None, 13, underline=True),
    )
    assert parse_row("d", row.next_style).styles == row.styles[2:]


def test_characters_take_the_cells_that_tmux_gives_them():
    text = "日e\u0301👩\u200d💻🇧🇷\x1b]8;;http://a\x1b\\\x0eq\x0f\t⚠\ufe0f👍🏽"
    same = ("日", "", "e\u0301", "👩\u200d💻", "", "🇧🇷", "", "─", *" " * 8)
    assert parse_row(text, PLAIN, True).chars == (*same, "⚠\ufe0f", "", "👍🏽", "")
    assert parse_row(text, PLAIN, False).chars == (*same, "⚠\ufe0f", "👍", "", "🏽", "")


@given(colours, colours, st.booleans(), st.booleans(), st.sampled_from(["dark", "light"]))
def test_text_is_readable_on_any_ground(fg, bg, dim, reverse, theme_name):
    before = theme.name
    theme.use(theme_name)
    ground, _shapes, ink = inks(Style(fg, bg, dim=dim, reverse=reverse), theme_name)
    theme.use(before)
    assert contrast(ink, ground) >= 4.5


def test_a_copy_joins_wrapped_rows_and_no_others():
    rows = ("\x1b[31mab c ", "日本 ", "語   ", "12345", "end  ")
    sheet = Sheet(Screen(5, (rows,), "ab c 日本語\n12345\nend", above=7))
    assert sheet.text(Place(7, 1), Place(11, 2)) == "b c 日本語\n12345\nen"
    assert sheet.text(Place(8, 3), Place(9, 2)) == "本語"
    assert sheet.text(*sheet.line_at(Place(8, 0))) == "ab c 日本語"
