from itertools import pairwise

import pytest
from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.pricing import Rates
from okami_desktop.domain.settings import Budgets, Notifications, Plan, Settings
from okami_desktop.runtime.settings import load_settings, save_settings
from tests.transcripts import put

FULL = Settings(
    "light",
    "pt",
    "Asia/Tokyo",
    Notifications(finished=False, thresholds=(50, 90)),
    Budgets(daily_usd=5),
    (Plan("Max", "claude", 100), Plan("Plus", "codex", 20)),
    {"gpt-5.5": Rates(1, 2, cache_read=0.5)},
    {"claude": r"C:\Program Files\é\claude.exe"},
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def change(path, **fields):
    old = load_settings(str(path))
    save_settings(str(path), old, replace(old, **fields))


def test_every_setting_can_be_set_changed_and_cleared(path):
    other = replace(FULL, plans=FULL.plans[1:], prices={"gpt-5.5": Rates(3, 4)}, commands={})
    for old, new in pairwise((Settings(), FULL, other, Settings(), FULL)):
        save_settings(str(path), old, new)
        assert load_settings(str(path)) == new
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_saving_keeps_comments_order_other_keys_and_line_ends(path, start, end):
    text = '# Mine\ntheme = "dark" # at night\nlater = 1\n\n[budgets]\n# Tight\ndaily_usd = 1\n'
    put(path, start + text.replace("\n", end))
    change(path, theme="light", budgets=Budgets(1, 30.5))
    expected = text.replace('"dark"', '"light"') + "monthly_usd = 30.5\n"
    assert path.read_bytes().decode("utf-8-sig") == expected.replace("\n", end)


def test_saving_keeps_what_was_edited_meanwhile_and_follows_a_link(path):
    path.symlink_to(put(path.with_name("dotfiles.toml"), 'language = "pt"\n'))
    save_settings(str(path), Settings(), Settings(theme="light"))
    assert path.is_symlink()
    assert load_settings(str(path)) == Settings("light", "pt")


def test_choices_ignore_letter_case(path):
    put(
        path,
        'theme = "Light"\nlanguage = "PT"\nplans = [{name="Max",agent="Claude",monthly_usd=1}]',
    )
    assert load_settings(str(path)) == Settings("light", "pt", plans=(Plan("Max", "claude", 1),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('theme = "pink"', "theme"),
        ('timezone = "Mars/Olympus"', "Mars/Olympus"),
        ("[budgets]\ndaily_usd = -1", "daily_usd"),
        ("[budgets]\ndaily_usd = nan", "daily_usd"),
        ("[notifications]\nthresholds = [0]", "thresholds"),
        ("[prices.mine]\ninput = 1", "output"),
        ("[prices.mine]\ninput = 1\noutput = 1\ncache_raed = 1", "cache_raed"),
        ("\ntheme = ", "line 2|end of document"),
        (b"theme = '\xff'", "utf-8"),
    ],
)
def test_a_bad_value_is_named(path, text, cause):
    with pytest.raises(OkamiError, match=rf"config\.toml: .*({cause})"):
        load_settings(str(put(path, text)))


def test_a_broken_file_is_not_overwritten(path):
    with pytest.raises(OkamiError, match="Cannot save"):
        save_settings(str(put(path, "theme = [")), Settings(), FULL)
    assert path.read_text() == "theme = ["
