"""Finding programs when the app starts with a bare PATH, as by a double-click."""

import pytest

from okami_desktop.domain.settings import Settings
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts import programs
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.tools import find_tools
from tests.transcripts import put


def script(path, body):
    put(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return str(path)


@pytest.fixture
def find(sandbox, monkeypatch):
    at_home = [folder for folder in system.USER_PROGRAM_FOLDERS if not folder.startswith("/")]
    monkeypatch.setattr(system, "USER_PROGRAM_FOLDERS", at_home)

    def find(tool, chosen=None, **environ):
        host = LocalHost(sandbox.environ | {"PATH": str(sandbox.home / "bare")} | environ)
        return next(
            each for each in find_tools(host, Settings(commands=chosen or {})) if each.id == tool
        )

    return find


@pytest.mark.parametrize("profile", ["echo Welcome", "/bin/sleep 6 &"], ids=["noisy", "with a job"])
def test_the_login_shells_path_is_searched_and_passed_on(sandbox, find, profile):
    folder = sandbox.home / "my tools"
    script(folder / "node", "echo v22.1.0")
    path = script(folder / "codex", "node >/dev/null && echo codex-cli 0.177.4")
    shell = script(sandbox.home / "sh", f'{profile}\nPATH="{folder}" exec /bin/sh -c "$4"')
    tool = find("codex", SHELL=shell)
    assert (tool.path, tool.version, tool.problem) == (path, "0.177.4", None)


def test_a_shell_that_hangs_leaves_the_usual_folders(sandbox, find, monkeypatch):
    monkeypatch.setattr(programs, "SHELL_TIMEOUT_S", 0.1)
    script(sandbox.home / ".nvm/versions/node/v9.0.0/bin/node", "echo v9.0.0")
    script(sandbox.home / ".nvm/versions/node/v22.1.0/bin/node", "echo v22.1.0")
    assert find("node", SHELL=script(sandbox.home / "sh", "/bin/sleep 600")).version == "22.1.0"


def test_a_manual_path_wins_and_a_wrong_one_is_a_problem(sandbox, find):
    script(sandbox.home / ".local/bin/claude", "echo 1.0.0")
    script(sandbox.home / "mine", "echo '2.1.358 (Claude Code)'")
    assert find("claude", {"claude": "~/mine"}).version == "2.1.358"
    problem = find("claude", {"claude": "~/mine"}, OKAMI_CLAUDE_COMMAND="~/missing").problem
    assert "OKAMI_CLAUDE_COMMAND" in problem.fix


def test_a_missing_tool_is_no_problem_but_one_that_fails_is(sandbox, find):
    assert (find("codex").path, find("codex").problem) == ("", None)
    script(sandbox.home / ".local/bin/codex", 'echo "no node [$OKAMI_API_TOKEN]"; exit 127')
    assert find("codex", OKAMI_API_TOKEN="ours").problem.message.endswith("no node []")
