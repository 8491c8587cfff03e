"""Hooks go into config files as people save them, and come out without a trace."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime.files.json_text import JsonText
from okami_desktop.runtime.files.safe_edit import SafeEdit
from okami_desktop.runtime.hooks.hook import State
from okami_desktop.runtime.hooks.setup import HOOKS, HookSetup
from okami_desktop.runtime.hosts.local import LocalHost

THEIRS = {"hooks": [{"type": "command", "command": "say 'done' // now"}]}
SETTINGS = {"ui": {"theme": "Café"}, "hooks": {"Notification": [THEIRS], "AfterTool": []}}
PLAIN = json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"
SAVED = {
    "plain": PLAIN.encode(),
    "BOM and CRLF": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "tabs, no last line end": json.dumps(SETTINGS, indent="\t").encode(),
    "one line": json.dumps(SETTINGS, separators=(",", ":")).encode(),
    "Latin-1": PLAIN.encode("latin-1"),
    "comments": b'// Mine\n{\n  /* "hooks": { */\n  "url": "http://a" // Why, }\n\n}\n// End',
    "only a comment inside": b'{\n  "hooks": {\n    // Later\n  }\n}\n',
    "a key twice": b'{"hooks": {"Notification": []}, "hooks": {"AfterTool": []}}',
    "empty list": b'{\n    "hooks": {\n        "Notification": []\n    }\n}\n',
    "empty object": b"{}",
    "empty": b"",
}


@pytest.fixture
def host(sandbox):
    return LocalHost(sandbox.environ)


@pytest.fixture
def setup(host, sandbox):
    return HookSetup(host, sandbox.folder)


def save(setup, kind, data):
    path = Path(setup.status(kind).path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def files(sandbox):
    return {path: path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file()}


def parsed(data):
    return JsonText(data.decode(errors="replace") or "{}", True).value


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_install_only_adds_and_remove_gives_the_bytes_back(setup, sandbox, data):
    path = save(setup, "gemini", data)
    status = setup.install("gemini")
    assert (status.state, Path(status.backup).read_bytes()) == (State.ON, data)
    merged = iter(installed := path.read_bytes())
    assert all(byte in merged for byte in data)
    assert installed.count(b"\r\n") == (installed.count(b"\n") if b"\r\n" in data else 0)
    *others, ours = parsed(installed)["hooks"]["Notification"]
    assert others == parsed(data).get("hooks", {}).get("Notification", [])
    assert ours["hooks"][0]["name"] == "okami-signal"

    before = files(sandbox)
    setup.install("gemini")
    assert files(sandbox) == before
    assert setup.remove("gemini").state is State.OFF
    assert files(sandbox) == {path: data, Path(status.backup): installed}


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_the_entry_is_indented_like_the_file(setup, indent):
    path = save(setup, "codex", json.dumps(SETTINGS, indent=indent).encode())
    setup.install("codex")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=indent)


@pytest.mark.parametrize("name", ["plain", "BOM and CRLF", "one line", "comments"])
def test_remove_keeps_what_the_user_changed_since(setup, name):
    path = save(setup, "gemini", SAVED[name])
    setup.install("gemini")
    path.write_bytes(path.read_bytes().replace(b"{", b'{"new": 1,', 1))
    setup.remove("gemini")
    assert path.read_bytes() == SAVED[name].replace(b"{", b'{"new": 1,', 1)


@pytest.mark.parametrize("kind", HOOKS)
def test_a_moved_okami_is_repaired_and_a_file_that_we_made_goes(setup, sandbox, kind, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(sys, "executable", "/old/python")
        setup.install(kind)
    assert setup.status(kind).state is State.STALE
    assert setup.install(kind).state in (State.ON, State.HELD)
    assert not any(b"/old/python" in data for data in files(sandbox).values())
    setup.remove(kind)
    assert [path for path in files(sandbox) if path.suffix != ".okami-backup"] == []


def test_an_entry_from_another_home_is_repaired_in_place(setup):
    old = {"type": "command", "command": "sh /Users/me/.codex/okami-signal.sh"}
    groups = [{"hooks": [old, *THEIRS["hooks"]]}, THEIRS, {"hooks": [old]}]
    path = save(setup, "codex", json.dumps({"hooks": {"PermissionRequest": groups}}).encode())
    assert setup.status("codex").state is State.STALE
    setup.install("codex")
    first, second = json.loads(path.read_text())["hooks"]["PermissionRequest"]
    assert str(path.parent) in first["hooks"][0]["command"]
    assert (first["hooks"][1:], second) == (THEIRS["hooks"], THEIRS)
    setup.remove("codex")
    assert json.loads(path.read_text()) == {"hooks": {"PermissionRequest": [THEIRS, THEIRS]}}


def test_a_link_and_a_mode_stay(setup, sandbox):
    path, target = save(setup, "gemini", b"{}"), sandbox.home / "dotfiles.json"
    path.rename(target)
    path.symlink_to(target)
    target.chmod(0o640)
    path.with_name("settings.json.okami-backup").touch(0o644)
    backup = Path(setup.install("gemini").backup)
    assert path.is_symlink()
    assert "okami-signal" in target.read_text()
    assert {each.stat().st_mode & 0o777 for each in (target, backup)} == {0o640}


@pytest.mark.parametrize(
    ("kind", "data", "cause"),
    [
        ("gemini", b'{\n/* a\nb */ "a": 1\n"b": 2}', "Line 4"),
        ("gemini", b'{\n"hooks": []}', "Line 2"),
        ("gemini", b'{"hooks": {\n\n"Notification": null}}', "Line 3"),
        ("gemini", b"[]", "Line 1"),
        ("gemini", "{}".encode("utf-16"), "Line 1"),
        ("codex", b"{\n// Codex allows no comments\n}", "Line 2"),
        ("opencode", b"export const Mine = 1", "not Okami's"),
    ],
)
def test_a_file_that_is_not_valid_is_left_alone(setup, sandbox, kind, data, cause):
    path = save(setup, kind, data)
    for change in (setup.install, setup.remove):
        with pytest.raises(OkamiError, match=cause):
            change(kind)
    assert setup.status(kind).state is State.UNREADABLE
    assert files(sandbox) == {path: data}


@pytest.mark.parametrize("before", ["old", None])
def test_a_file_that_changed_meanwhile_is_left_alone(host, sandbox, before):
    path = sandbox.home / "settings.json"
    if before:
        path.write_text(before)
    edit = SafeEdit(host, str(path))
    path.write_text("new")
    with pytest.raises(OkamiError, match="changed meanwhile"):
        edit.save("ours")
    assert files(sandbox) == {path: b"new"}


def test_a_cli_that_will_not_run_the_hook_says_why(setup):
    save(setup, "gemini", b'{"hooksConfig": {"enabled": false}}')
    assert "Hooks are off" in setup.install("gemini").note
    config = Path(setup.install("codex").path).with_name("config.toml")
    config.write_text("features.hooks = false")
    assert "Hooks are off" in setup.status("codex").note
    key = f"{config.with_name('hooks.json')}:permission_request:0:0"
    config.write_text(f'[hooks.state."{key}"]\ntrusted_hash = "x"\nenabled = false')
    assert "disabled" in setup.status("codex").note


VALUES = st.recursive(
    st.none() | st.text('/*",]\\a', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)
GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", " // #,]\n", "/* #,\n] */"])


@given(st.lists(st.tuples(GAPS, VALUES, GAPS), max_size=3), GAPS, VALUES, st.integers(0, 3))
def test_edits_keep_every_other_value_and_comment(items, gap, new, at):
    text = "[" + ",".join(a + json.dumps(value) + b for a, value, b in items) + gap + "]"
    values = [*(value for _, value, _ in items), new]
    added = JsonText(text, True).add((), None, new)
    assert added.value == values
    removed = added.remove([at % len(values)])
    del values[at % len(values)]
    assert (removed.value, removed.text.count("#")) == (values, text.count("#"))
