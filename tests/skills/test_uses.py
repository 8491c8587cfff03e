from contextlib import closing

import pytest

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.skills import uses_in
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result
from okami_desktop.runtime.skills import uses
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig, call
from tests.skills.shelf import by_name, listed, put, service
from tests.window.driver import LiveClaude

TURNS = {
    "claude": [call("Skill", {"skill": "tidy-up"}), "/tidy-up now"],
    "codex": [
        call("exec_command", {"cmd": "cat .agents/skills/tidy-up/SKILL.md"}),
        "Use $tidy-up.",
    ],
}


@pytest.mark.parametrize("kind", TURNS)
def test_a_real_cli_using_a_skill_is_counted(tmp_path, kind):
    with closing(Rig(tmp_path, CLIS[kind])) as rig:
        shelf = rig.project / (".claude" if kind == "claude" else ".agents") / "skills"
        put(shelf, "tidy-up")
        put(shelf, "tidy")
        began_ms = now_ms()
        for prompt in TURNS[kind]:
            rig.turn(prompt)
        found = by_name(service(rig.box))
    assert {name: skill.uses for name, skill in found.items()} == {"tidy-up": 2, "tidy": 0}
    assert began_ms <= found["tidy-up"].last_used_ms <= now_ms()
    assert found["tidy"].project == str(rig.project)


@pytest.mark.parametrize(("agent", "tool"), [("opencode", "skill"), ("gemini", "activate_skill")])
def test_a_call_that_failed_is_no_use(agent, tool):
    entries = [
        tool_call(1, 0, "a", tool, {"name": "gone"}),
        tool_result(2, 0, "a", "Not found", True),
        tool_call(3, 0, "b", tool, {"name": "tidy"}),
    ]
    assert uses_in(agent, entries) == [("tidy", 3)]


def test_codex_counts_once_a_turn_and_not_for_writing():
    commands = "cat s/tidy/SKILL.md", "cat > s/new/SKILL.md", "sed -i s/a/b/ s/old/SKILL.md"
    calls = [tool_call(2, 0, each, "shell", {"cmd": each}) for each in commands]
    assert uses_in("codex", [Entry(Role.PROMPT, 1, 0, "$tidy"), *calls]) == [("tidy", 1)]


def test_a_use_goes_to_its_own_project_and_only_such_chunks_are_opened(sandbox, monkeypatch):
    for name, count in (("shop", 1), ("blog", 0)):
        put(sandbox.home / name / ".claude/skills", "deploy")
        agent = LiveClaude(sandbox.home, project=str(sandbox.home / name))
        agent.prompt("Tell me how we deploy.")
        for _each in range(count):
            agent.call("Skill", {"skill": "deploy"}, "Launching skill: deploy")
    opened, unpack = [], uses.unpack_entries
    monkeypatch.setattr(uses, "unpack_entries", lambda data: opened.append(data) or unpack(data))
    skills = service(sandbox)
    for _again in range(2):
        assert {s.project[-4:]: s.uses for s in listed(skills)} == {"shop": 1, "blog": 0}
    assert len(opened) == 1
