"""What the user's answers and modes let an agent do."""

import json
import re

import pytest

from okami_desktop.domain.driving import Ask, Choices, Mode, Outcome, Reply
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Prompt
from tests.real_clis.rig import call


def files(rig):
    return sorted(path.name for path in rig.project.glob("*.txt"))


async def test_allow_once_for_the_task_and_deny(real, rig):
    task_id = real.add("FAKE_WRITE:once.txt FAKE_WRITE:no.txt FAKE_WRITE:a.txt FAKE_WRITE:b.txt")
    stale = await real.asked(task_id)
    await real.answer(task_id)
    with pytest.raises(OkamiError, match="no longer waits"):
        real.tasks.approvals.answer(task_id, stale.id, Reply(True), for_task=True)
    await real.answer(task_id, False, for_task=True)
    await real.answer(task_id, for_task=True)
    assert (await real.settled(task_id)).choices.mode is Mode.EDIT
    assert files(rig) == ["a.txt", "b.txt", "once.txt"]

    other = call("Bash", {"command": "touch ran.txt && touch other.txt"})
    real.tasks.send(task_id, Prompt(f"FAKE_SHELL FAKE_SHELL {other} FAKE_WRITE:../outside.txt"))
    await real.answer(task_id, for_task=True)
    assert "other.txt" in (await real.answer(task_id, False)).call.text
    assert (await real.answer(task_id, False)).is_unusual
    assert (await real.settled(task_id)).grants == ("run:touch ran.txt && echo shell-ok",)
    assert files(rig) == ["a.txt", "b.txt", "once.txt", "ran.txt"]
    assert not (rig.project.parent / "outside.txt").exists()

    real.tasks.edit(task_id, project=str(rig.box.home))
    assert not (await real.settled(task_id)).grants


async def test_a_mode_holds_from_the_moment_it_is_chosen(real, rig):
    task_id = real.add("FAKE_WRITE:a.txt FAKE_SHELL FAKE_WRITE:b.txt")
    await real.asked(task_id)
    real.tasks.edit(task_id, choices=Choices(Mode.EDIT))
    await real.until(task_id, lambda card: files(rig) and card.live.requests)
    assert files(rig) == ["a.txt"]
    real.tasks.edit(task_id, choices=Choices(Mode.SKIP))
    real.tasks.edit(task_id, choices=Choices(Mode.ASK))
    await real.until(task_id, lambda card: "ran.txt" in files(rig) and card.live.requests)
    await real.answer(task_id, False)
    assert (await real.settled(task_id)).outcome is Outcome.COMPLETED
    assert files(rig) == ["a.txt", "ran.txt"]


async def test_a_plan_can_be_approved_with_its_edits(real, rig):
    task_id = real.add("Think first", choices=Choices(Mode.PLAN))
    await real.settled(task_id)
    path = re.search(r'/[^\s"]*/plans/[\w-]+\.md', json.dumps(rig.bodies()[-1]))[0]
    plan = call("Write", {"file_path": path, "content": "# Plan"}), call("ExitPlanMode", {})
    real.tasks.send(task_id, Prompt(" ".join([*plan, "FAKE_WRITE"])))
    assert (await real.answer(task_id, for_task=True)).kind is Ask.PLAN
    assert (await real.settled(task_id)).choices.mode is Mode.EDIT
    assert files(rig) == ["hello.txt"]


async def test_accepted_edits_end_at_the_folder_and_at_what_runs_unasked(scripted, tmp_path):
    """The real CLIs flag some of these themselves. This agent flags none."""
    project = tmp_path / "project"
    for folder in ("deep/er", "rules", ".git/hooks"):
        (project / folder).mkdir(parents=True)
    links = {"out": tmp_path, "in": "deep/er", ".claude": "rules", "hooks": ".git/hooks"}
    for name, target in (links | {"dangling": tmp_path / "new"}).items():
        (project / name).symlink_to(target)
    beyond = ["../x", "../project-2/x", f"{tmp_path}/x", "out/x", "dangling", "in/../../x"]
    beyond += [".git/config", ".GIT/config", "hooks/pre-commit", ".claude/settings.json"]
    beyond += ["deep/.codex/config.toml", "opencode.json", ".mcp.json"]
    within = ["a.py", "in/x", "deep/../b.py", ".github/ci.yml", ".gitignore", "a:b"]
    steps = "\n".join(f"edit {path}" for path in within + beyond)
    task_id = scripted.add(steps, project=str(project), choices=Choices(Mode.EDIT))
    for _path in beyond:
        assert (await scripted.answer(task_id, False)).is_unusual
    await scripted.settled(task_id)
    replies = "".join(scripted.said(task_id)).split()
    assert replies == ["allow_once"] * len(within) + ["reject_once"] * len(beyond)

    inside = scripted.add(
        "edit pre-commit", project=str(project / "hooks"), choices=Choices(Mode.EDIT)
    )
    assert (await scripted.answer(inside, for_task=True)).is_unusual
    assert not (await scripted.settled(inside)).grants
