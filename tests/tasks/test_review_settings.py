"""The settings of tasks and projects in config.toml."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Project, Settings, Work
from okami_desktop.runtime.settings import load_settings, save_settings
from tests.transcripts import put

FULL = Settings(
    tasks=Work("Cursor", 2, "code -n", "'my term' --cwd {folder}"),
    projects={
        "~/my shop.é": Project((".env", "config/*.local"), 'npm ci\necho "done"\n'),
        r"C:\work": Project(),
    },
    acp_agents={"Cursor": "cursor-agent acp"},
)
BY_HAND = """# Mine
[tasks]
default_agent = " Claude " # the usual

[acp_agents]
agent = "My-Agent --ACP" # named like a setting
theme = "Theme acp"

[projects."~/shop"]
copy = [".env"] # secrets
setup = '''
npm ci
make'''

[projects.language]
setup = "Make"
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def test_each_can_be_set_changed_and_cleared(path):
    projects = {"/srv/a": Project(("a",)), "~/my shop.é": Project((), "make")}
    other = replace(FULL, tasks=Work("codex"), projects=projects, acp_agents={"b": "b acp"})
    for old, new in pairwise((Settings(), FULL, other, Settings(), FULL)):
        save_settings(str(path), old, new)
        assert load_settings(str(path)) == new


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_hand_written_file_is_read_and_kept(path, start, end):
    old = load_settings(str(put(path, start + BY_HAND.replace("\n", end))))
    assert old == Settings(
        tasks=Work("claude"),
        acp_agents={"agent": "My-Agent --ACP", "theme": "Theme acp"},
        projects={"~/shop": Project((".env",), "npm ci\nmake"), "language": Project((), "Make")},
    )
    projects = old.projects | {"~/shop": Project((".env", "b"), "npm ci\nmake")}
    save_settings(str(path), old, replace(old, projects=projects))
    expected = BY_HAND.replace('[".env"]', '[".env", "b"]').replace("\n", end)
    assert path.read_bytes().decode("utf-8-sig") == expected


@pytest.mark.parametrize(
    "text",
    [
        'projects = { "~/a" = { setup = "x" } }\nacp_agents = { a = "a" }\ntasks = {}\n',
        'projects."~/a".setup = "x"\nacp_agents.a = "a"\ntasks.editor = "vi"\n',
        '[projects."~/a"]\nsetup = "x"\n[tasks]\n[projects."~/b"]\nsetup = "y"\n',
    ],
)
def test_any_way_to_write_a_table_can_be_added_to(path, text):
    old = load_settings(str(put(path, text)))
    new = replace(FULL, projects=old.projects | FULL.projects)
    save_settings(str(path), old, new)
    assert load_settings(str(path)) == new


def test_the_default_may_be_an_own_agent_in_any_letter_case(path):
    put(path, '[tasks]\ndefault_agent = "CURSOR"\n[acp_agents]\nCursor = "cursor-agent acp"')
    assert load_settings(str(path)).tasks.default_agent == "Cursor"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[acp_agents]\nCodex = "mine"', "an agent called Codex already"),
        ("acp_agents = 1", "acp_agents"),
        ("[tasks]\nparallel_runs = 0", "parallel_runs"),
        ('[projects.a]\ncopy = ".env"', r"array.*copy"),
    ],
)
def test_a_bad_value_is_named(path, text, cause):
    with pytest.raises(OkamiError, match=cause):
        load_settings(str(put(path, text)))
