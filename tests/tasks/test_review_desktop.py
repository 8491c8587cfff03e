"""Opening a folder elsewhere. Scripts of our own stand in for the editor and the terminal."""

import os

import psutil
import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Work
from okami_desktop.runtime import desktop, system
from okami_desktop.runtime.hosts.local import LocalHost
from tests.sandbox import wait_until

RECORD = 'printf "%s\\n" "$(pwd)" "$OKAMI_API_TOKEN" "$@" > "$HOME/opened"'


@pytest.fixture
def folder(sandbox, monkeypatch):
    monkeypatch.setattr(system, "EDITORS", ("okami-missing", "okami-editor"))
    monkeypatch.setattr(system, "TERMINALS", ("okami-terminal --in={folder}",))
    (path := sandbox.home / "my $HOME; 'shop'").mkdir()
    return str(path)


def install(sandbox, name, script=RECORD):
    path = sandbox.home / ".local/bin" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def opened(sandbox, launch, folder, work=Work(), **environ):  # noqa: B008
    (record := sandbox.home / "opened").unlink(missing_ok=True)
    launch(LocalHost(sandbox.environ | {"OKAMI_API_TOKEN": "ours"} | environ), work, folder)
    wait_until(lambda: record.exists() and record.read_text())
    cwd, token, *arguments = record.read_text().splitlines()
    assert token == ""
    return cwd, arguments


def test_the_editor_gets_the_folder_as_one_word(sandbox, folder):
    install(sandbox, "okami-editor")
    install(sandbox, "my editor")
    assert opened(sandbox, desktop.open_editor, folder) == (str(sandbox.home), [folder])
    for line, expected in (
        ("'~/.local/bin/my editor' -n '$X' #1", ["-n", "$X", "#1", folder]),
        ("okami-editor --dir={folder} -n", [f"--dir={folder}", "-n"]),
    ):
        assert opened(sandbox, desktop.open_editor, folder, Work(editor=line))[1] == expected


def test_the_terminal_starts_in_the_folder(sandbox, folder):
    install(sandbox, "okami-terminal")
    assert opened(sandbox, desktop.open_terminal, folder) == (folder, [f"--in={folder}"])
    assert opened(sandbox, desktop.open_terminal, folder, TERMINAL="okami-terminal -x")[1] == ["-x"]


def test_it_is_not_waited_for_and_has_a_session_of_its_own(sandbox, folder, monkeypatch):
    monkeypatch.setattr(desktop, "FAILS_WITHIN_S", 0)
    install(sandbox, "okami-editor", 'printf "\\n\\n$$\\n" > "$HOME/opened"; exec sleep 60')
    process = psutil.Process(int(opened(sandbox, desktop.open_editor, folder)[1][0]))
    try:
        assert os.getsid(process.pid) == process.pid
    finally:
        process.kill()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "No editor was found"),
        ("okami-missing -n", "No program was found for “okami-missing -n”"),
        ("'open", "No program was found"),
        ("broken", "broken did not open: cannot open display"),
    ],
)
def test_a_failure_names_its_cause(sandbox, folder, monkeypatch, line, cause):
    monkeypatch.setattr(desktop, "FAILS_WITHIN_S", 30)
    install(sandbox, "broken", "echo cannot open display >&2; exit 1")
    with pytest.raises(desktop.LaunchError, match=f"{cause}.*Settings"):
        desktop.open_editor(LocalHost(sandbox.environ), Work(editor=line), folder)


def test_a_folder_that_is_gone(sandbox, folder):
    install(sandbox, "okami-editor")
    with pytest.raises(OkamiError, match="does not exist"):
        desktop.open_editor(LocalHost(sandbox.environ), Work(), folder + "-gone")
