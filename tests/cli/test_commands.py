import json
import subprocess

import pytest

from tests.sandbox import NO_AGENTS, OKAMI
from tests.transcripts import PROJECT, START_MS, Claude, put

KEY = "ghp_Abcdefghij0123456789"


def test_an_empty_home_gives_empty_results(sandbox):
    assert sandbox.json("usage")["rows"] == []
    assert sandbox.json("sessions") == sandbox.json("search", "x") == {"total": 0, "sessions": []}
    assert list(sandbox.home.iterdir()) == []


def test_sessions_come_newest_first_and_the_total_ignores_the_limit(sandbox, claude):
    Claude(sandbox.home, START_MS - 1000).prompt("Older walrus")
    claude.prompt("Newer walrus").reply(1).subagent().reply(20)
    expected = {
        "id": claude.id,
        "agent": "claude",
        "host": "local",
        "project": PROJECT,
        "title": "Newer walrus",
        "status": "ended",
        "started_at": "2026-06-01T12:00:00.001Z",
        "updated_at": "2026-06-01T12:00:00.003Z",
    }
    for command, extra in ((["sessions"], {}), (["search", "walrus"], {"snippet": "Newer walrus"})):
        page = sandbox.json(*command, "--limit", "1")
        (session,) = page["sessions"]
        assert page["total"] == 2
        assert session.items() >= (expected | extra).items()


def test_search_scopes(sandbox, claude):
    claude.prompt("Go").call("Bash", command="make walrus")
    assert sandbox.json("search", "walrus")["total"] == 1
    assert sandbox.json("search", "walrus", "--in", "conversation")["total"] == 0


def test_show_prints_markdown_with_subagents(sandbox, claude):
    claude.prompt("Fix it").call("Edit", file_path="a.py", old_string="old", new_string="new")
    claude.result("x" * 700 + "end").reply(1, "```py\ncut off").subagent().prompt("Help")
    text = sandbox.run("show", claude.id[:8]).stdout
    for part in ("# Fix it\n", "```diff\n-old\n+new\n```", "cut off\n```\n", "## Subagent: Help"):
        assert part in text
    assert "xend" not in text
    assert "xend" in sandbox.run("show", claude.id, "--full").stdout


@pytest.mark.parametrize("command", ["sessions", "search deploy --json", "show 0", "show 0 --full"])
def test_output_holds_neither_secrets_nor_terminal_commands(sandbox, claude, command):
    claude.prompt(f"deploy \x1b]0;title\x07 {KEY}").call("Bash", command=f"TOKEN={KEY} env")
    claude.result(f"A={KEY}\n" + "x" * 700 + f"\nGH_TOKEN={KEY}")
    text = sandbox.run(*command.split()).stdout
    assert "deploy" in text
    assert KEY[4:] not in text and "\x1b" not in text


def test_broken_lines_warn_on_stderr_and_doctor_says_where(sandbox, claude):
    claude.reply(1).raw("{broken\n").reply(20, model="mystery")
    done = sandbox.run("usage", "--json")
    assert (done.returncode, json.loads(done.stdout)["totals"]["output"]) == (0, 21)
    assert "1 broken line was skipped" in done.stderr
    report = sandbox.json("doctor", **NO_AGENTS)
    assert (report["skipped_lines"], report["data_folder"]) == (1, str(sandbox.data))
    broken, unpriced = report["problems"]
    assert f"{claude.path} (line 2: not valid JSON)" in broken["message"]
    assert "mystery" in unpriced["message"] and "[prices]" in unpriced["fix"]
    assert broken["message"] in sandbox.run("doctor", **NO_AGENTS).stdout


def test_doctor_still_reports_when_the_settings_are_broken(sandbox):
    put(sandbox.data / "config.toml", 'timezone = "Mars/Olympus"')
    done = sandbox.run("doctor", "--json", **NO_AGENTS)
    assert done.returncode == 1
    assert "config.toml" in json.loads(done.stdout)["problems"][0]["message"]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["usage", "--by", "colour"], 2, "colour"),
        (["usage", "--json", "--csv"], 2, "not allowed"),
        (["usage", "--since", "01/02/2027"], 2, "not a date"),
        (["usage", "--since", "today", "--until", "yesterday"], 2, "later than"),
        (["usage", "--timezone", "Mars"], 2, "Unknown time zone"),
        (["sessions", "--limit", "-1"], 2, "whole number"),
        (["search", " "], 2, "at least one word"),
        (["show", "nothing"], 1, "No session has"),
        (["show", "0"], 1, "2 sessions begin"),
    ],
    ids=str,
)
def test_failures_name_their_cause_on_stderr(sandbox, arguments, code, cause):
    for _ in range(2):
        Claude(sandbox.home).prompt("Go")
    done = sandbox.run(*arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_a_reader_that_stops_early_is_no_error(sandbox, claude):
    claude.prompt("long " * 100_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*OKAMI, "show", claude.id], env=sandbox.environ, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
