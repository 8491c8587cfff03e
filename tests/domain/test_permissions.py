import pytest

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.driving import Ask, Mode, Request
from okami_desktop.domain.faults import Fault, recognise
from okami_desktop.domain.permissions import at_a_glance, exact, grant_for, is_allowed, is_powerful


def request(action, text="", target="", files=(), kind=Ask.PERMISSION, **flags):
    return Request(
        kind, Entry(Role.TOOL_CALL, 0, 0, text, "", "Tool", action, target, files), **flags
    )


def covers(granted, asked):
    return is_allowed(asked, Mode.ASK, [grant_for(granted)])


def test_a_grant_covers_the_same_command_or_site_and_no_other():
    command, page = request(Action.RUN, "make test"), request(Action.WEB, target="https://a.test/1")
    assert covers(command, command)
    assert not covers(command, request(Action.RUN, "make test; rm x"))
    assert not covers(command, request(Action.RUN, "make test", is_unusual=True))
    assert covers(page, request(Action.WEB, target="https://A.test/2"))
    for address in ("//a.test.b.test", "//a.test@b.test", "//b.test\\@a.test", "//[a.test"):
        assert not covers(page, request(Action.WEB, target="https:" + address))


def test_each_mode_allows_only_its_own():
    requests = {
        "edit": request(Action.EDIT, files=("a.py",)),
        "unusual edit": request(Action.EDIT, files=("../a.py",), is_unusual=True),
        "edit of unknown files": request(Action.EDIT),
        "command": request(Action.RUN, "ls"),
        "plan": request(Action.PLAN, kind=Ask.PLAN),
        "questions": request(Action.ASK, kind=Ask.QUESTIONS),
    }
    allowed = [
        [n for n, r in requests.items() if is_allowed(r, mode, ["", "edits"])] for mode in Mode
    ]
    assert allowed == [[], [], ["edit"], list(requests)[:4]]


def test_files_that_change_what_runs_unasked():
    powerful = ["/.git/hooks/x", "\\.Claude\\settings.json", "\\.git.\\config", "/a/opencode.jsonc"]
    powerful += ["/.bashrc", "/.config/opencode/plugin/a.js", "/.local/share/okami/config.toml"]
    assert all(map(is_powerful, powerful))
    assert not any(map(is_powerful, ["/.gitignore", "/.github/a.yml", "/my.git/a", "/profile"]))
    assert not is_powerful("/app/.claude/worktrees/fix/a.py")
    assert is_powerful("/app/.git/worktrees/fix/config.worktree")


def test_nothing_in_a_request_can_hide():
    assert exact("rm x\r\x1b[2Kls\u202e\U000e0041\r\né") == "rm x\\r\\x1b[2Kls\\u202e\\U000e0041\né"
    assert at_a_glance(request(Action.RUN, "ls -l")) == "ls -l"
    for hidden in ("ls" + " " * 300 + "; rm x", "ls" + "\n" * 9 + "rm x", "TOKEN=abcd$(rm x) ls"):
        assert not at_a_glance(request(Action.RUN, hidden))
    assert at_a_glance(request(Action.EDIT, " same\n\n-old\n+new")) == "-old\n+new"


@pytest.mark.parametrize(
    ("cause", "fault"),
    [
        ('{"code":429}', Fault.RATE_LIMIT),
        ("HTTP 429: slow down", Fault.RATE_LIMIT),
        ("unexpected status 401.", Fault.LOGIN),
        ("TypeError at cli.js:429:401", Fault.OTHER),
        ('File "agent.py", line 401', Fault.OTHER),
        ("write: Disk quota exceeded", Fault.OTHER),
    ],
)
def test_a_fault_is_read_from_its_cause(cause, fault):
    assert recognise(cause) is fault
