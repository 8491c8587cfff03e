import asyncio

import pytest

from okami_desktop.domain.terminals import Key, Screen
from okami_desktop.runtime.terminals import delivery
from okami_desktop.runtime.terminals.drafts import Draft
from tests.sandbox import eventually
from tests.terminals.rig import SHELL, becomes, shows

# Takes a bracketed paste as an agent CLI does, and keeps all that it is given.
READER = r"""stty raw -echo; printf '\033[?2004hready'; exec python3 -c '
import os
while data := os.read(0, 65536):
    open("got", "ab").write(data)
    if b"201~" in open("got", "rb").read()[-len(data) - 3:]: os.write(1, b"%s")'"""


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(delivery, "STILL_S", 0.01)
    monkeypatch.setattr(delivery, "TYPING_PAUSE_S", 0.01)


async def test_long_text_arrives_whole_as_one_paste_and_one_enter(terminals, sandbox):
    await terminals.start("cli", READER % "[Pasted text]", "~")
    await shows(terminals, "cli", "ready")
    body = "~/é日本 \"$HOME\" 'a' \\033 #{pid} %end ;\n\t" * 4000 + "end;"
    await terminals.deliver("cli", body.replace("\n", "\r\n") + "\x1b[201~\0")
    got = sandbox.home / "got"
    await eventually(lambda: got.read_bytes().endswith(b"\r"))
    assert got.read_bytes() == f"\x1b[200~{body}[201~\x1b[201~\r".encode()


async def test_enter_is_not_pressed_in_a_dialog_that_ignores_the_paste(
    terminals, sandbox, monkeypatch
):
    monkeypatch.setattr(delivery, "RECEIPT_S", 0.2)
    await terminals.start("cli", READER % "Allow this command?", "~")
    await shows(terminals, "cli", "ready")
    with pytest.raises(delivery.NotTakenError, match="not submitted"):
        await terminals.deliver("cli", "hello")
    await terminals.send("cli", "!")
    got = sandbox.home / "got"
    await eventually(lambda: got.exists() and got.read_bytes().endswith(b"!"))
    assert b"\r" not in got.read_bytes()


async def test_a_delivery_waits_for_a_draft_and_leaves_it_whole(terminals):
    drafts = []
    terminals.drafts.subscribe(drafts.append)
    await terminals.start("sh", SHELL, "~")
    await shows(terminals, "sh", "$")
    agent = terminals.agent("sh")
    with agent.watching():
        agent.type(b"echo mine")
        await becomes(terminals, "sh", has_draft=True)
        messages = asyncio.gather(*(terminals.deliver("sh", "echo theirs") for _ in "12"))
        await becomes(terminals, "sh", held=2)
        agent.type(b" too")
        await shows(terminals, "sh", "$ echo mine too")
        agent.type(b"\r")
        await messages
    await shows(terminals, "sh", "mine too\nmine too" + "\n$ echo theirs\ntheirs" * 2 + "\n$")
    assert drafts == ["sh", "sh"] and not terminals.has_draft("sh")


async def test_keys_for_a_program_that_has_just_ended_harm_nothing(terminals, tmux):
    await terminals.start("other", "cat", "~")
    await terminals.start("brief", "true", "~")
    pane = terminals.agent("brief").pane
    await eventually(lambda: tmux.run("display", "-pt", "=brief:", "#{pane_dead}") == "1")
    await pane.paste("too late", keeps_newlines=True)
    await pane.type([b"x", Key("Up")])
    assert (tmux.sessions(), tmux.run("list-buffers")) == (["brief", "other"], "")
    await terminals.send("other", "alive")
    await shows(terminals, "other", "alive")


async def test_a_flood_is_skipped_and_ctrl_c_stops_it(terminals):
    await terminals.start("sh", SHELL, "~")
    agent = terminals.agent("sh")
    await terminals.send("sh", "yes '%end 1 2 1'; echo never", enter=True)
    await shows(terminals, "sh", "%end 1 2 1\n" * 30)
    agent.type(b"\x03")
    await eventually(lambda: agent.screen.value.text.endswith("$"))
    agent.type(Key("Up"))
    await shows(terminals, "sh", "$ yes")


@pytest.mark.parametrize(
    ("keys", "rows", "cursor", "is_draft"),
    [
        ("fix it", ["❯ fix it"], (8, 0), True),
        ("hi", ["❯ hi"], (4, 0), False),
        ("a  b ", ["❯ a  b "], (7, 0), False),
        ("abc\x7f\x7f\x7f", ["❯ Try asking"], (2, 0), False),
        ("\x1b", ["$ make test"], (11, 0), True),  # Recalled with Up.
        ("fix it\x01", ["› fix it"], (2, 0), True),
        ("one two\x1b\r", ["│ > one two │", "│           │"], (4, 1), True),
        ("\x1b", ["❯ one two", "", ""], (2, 2), True),
        ("\x1b", ["❯ sleep 100", ""], (0, 1), False),
        ("fix it\r", ["> fix it"], (8, 0), False),
        ("fix it\x1b", ["> "], (2, 0), False),  # The program cleared it.
        ("jjjkk", ["some file", ":"], (1, 1), False),
        ("", ["> building the app"], (18, 0), False),
        ("q", ["50% done so far"], (15, 0), False),
    ],
)
def test_only_unsent_text_is_a_draft(keys, rows, cursor, is_draft):
    draft = Draft(may_exist=False)
    draft.type(keys)
    assert draft.is_on(Screen(80, (tuple(rows),), "", cursor, True)) is is_draft
