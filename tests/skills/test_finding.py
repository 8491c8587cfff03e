import shutil
from datetime import datetime

import pytest

from okami_desktop.domain.settings import OtherRuntime, Settings
from okami_desktop.runtime.skills.front_matter import read_front_matter
from tests.sandbox import FIXTURES
from tests.skills.shelf import by_name, listed, put, service


def agents(skill):
    return {reader.agent for reader in skill.readers}


def test_a_folder_that_several_agents_read_shows_once(sandbox):
    shared = put(sandbox.home / ".agents/skills", "shared")
    put(shared, "examples/inner")
    put(sandbox.home / ".codex/skills", ".system/bundled")
    (put(sandbox.home / ".claude/skills", "own").parent / "shared").symlink_to(shared)
    assert sorted((each.name, sorted(agents(each))) for each in listed(service(sandbox))) == [
        ("own", ["claude", "opencode"]),
        ("shared", ["claude", "codex", "gemini", "opencode"]),
    ]


def test_a_broken_skill_is_named_and_the_rest_show(sandbox):
    shelf = sandbox.home / ".claude/skills"
    put(shelf, "good")
    put(shelf, "bad", "---\nname: x\ndescription: a: b\n---\n")
    put(shelf, "bare", "Only words.")
    put(shelf, "listed", "---\n- a\n---\n")
    found = by_name(skills := service(sandbox))
    assert (found["good"].description, found["good"].problem) == ("About good.", "")
    assert "line 3" in found["bad"].problem
    assert "no front matter" in found["bare"].problem
    assert "no description" in found["listed"].problem
    (shelf / "good/SKILL.md").write_text("---\ndescription: Changed since.\n---\n")
    assert by_name(skills)["good"].description == "Changed since."


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf---\r\nname: 007\r\ndescription: One two\r\n---\r\n",
        b"\n--- \nname: '007'\ndescription: >\n  One\n  two\n---",
    ],
)
def test_front_matter_as_people_save_it(data):
    assert read_front_matter(data) == ("007", "One two", "")


def test_hermes_counts_for_itself_and_other_runtimes_are_unknown(sandbox):
    shelf = sandbox.home / ".hermes/skills"
    shutil.copytree(FIXTURES / "hermes-home/.hermes/skills", shelf)
    put(shelf, "ops/idle")
    put(sandbox.home / "claw/skills", "foreign")
    skills = service(
        sandbox, Settings(runtimes={"claw": OtherRuntime(command="claw", home="~/claw")})
    )
    found = by_name(skills)
    assert [found[name].uses for name in ("log-triage", "idle", "foreign")] == [1, 0, None]
    used = datetime.fromisoformat("2027-01-02T08:49:23.051+00:00")
    assert found["log-triage"].last_used_ms == round(used.timestamp() * 1000)
    (shelf / ".usage.json").write_text("{")
    assert by_name(skills)["log-triage"].uses is None
    assert ".usage.json" in skills.stock("local").problems[0]
