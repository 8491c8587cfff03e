"""The boards that real Hermes wrote, changed through real Hermes."""

from collections import Counter

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hermes_boards import ARCHIVED, ConsentError, Draft, plan_move
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.tasks import Column, column_label
from okami_desktop.runtime.demo.hermes_board import write_hermes_board
from okami_desktop.runtime.hermes.board_edits import BoardEditor
from okami_desktop.runtime.hermes.boards import list_boards, read_board, read_detail
from okami_desktop.runtime.hermes.open_board import OpenBoard
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from tests.hermes.conftest import EXPECTED, change
from tests.real_clis.rig import HERMES_PROGRAM

FIXED, RUNNING, WAITING, BLOCKED = "t_55233eeb", "t_3e33e224", "t_d9c58282", "t_63470717"


@pytest.fixture
def host(sandbox, hermes):
    return LocalHost(sandbox.environ)


def agreeing(action, *arguments):
    with pytest.raises(ConsentError) as asked:
        action(*arguments)
    return action(*arguments, agreed=str(asked.value))


def test_the_cards_are_those_that_hermes_has(host, hermes):
    before = (hermes / "kanban.db").read_bytes()
    boards = {ref.slug: read_board(host, ref.slug).cards for ref in list_boards(host)}
    cards = [(slug, card) for slug, found in boards.items() for card in found.values()]
    assert Counter(card.status for _, card in cards) == EXPECTED["cards_by_status"]
    shown = [(slug, card) for slug, card in cards if card.status != ARCHIVED]
    assert Counter(slug for slug, _ in shown) == EXPECTED["cards_by_board"]
    assert Counter(column_label(card.column) for _, card in shown) == EXPECTED["cards"]
    assert boards["default"][BLOCKED].note == "Waiting for access to the DNS panel"
    assert boards["default"][WAITING].waits_for == (RUNNING,)
    (run,) = read_detail(host, "default", FIXED).runs
    assert run.session_id == "20270102_084906_ac5e8b"
    assert (hermes / "kanban.db").read_bytes() == before


def test_every_way_to_a_paid_run_is_asked_about(host, hermes):
    def costs(card_id, column):
        board = read_board(host, "default")
        return bool(plan_move(board, board.cards[card_id], column).cost)

    assert costs(RUNNING, Column.TODO)
    assert not costs(BLOCKED, Column.TODO) and not costs(RUNNING, Column.DONE)
    change(hermes / "kanban.db", f"UPDATE tasks SET assignee = 'coder' WHERE id = '{WAITING}'")
    assert costs(RUNNING, Column.DONE)
    change(hermes / "kanban.db", f"UPDATE tasks SET status = 'blocked' WHERE id = '{WAITING}'")
    assert costs(RUNNING, Column.DONE)  # Nobody blocked it on purpose, so Hermes releases it.
    change(
        hermes / "kanban.db", f"UPDATE task_events SET kind = 'blocked' WHERE task_id = '{WAITING}'"
    )
    assert not costs(RUNNING, Column.DONE)
    for value in ("''", "null", "~ # coder", "'coder'", "\r\n    coder", ">-\r\n    coder"):
        (hermes / "config.yaml").write_text(f"\ufeffkanban:\r\n  default_assignee: {value}\r\n")
        assert costs(BLOCKED, Column.TODO) == ("coder" in value.partition("#")[0])
    with pytest.raises(ConsentError):
        BoardEditor(host, "/bin/false", "default").create(Draft("Any", "key"))


def test_a_card_goes_through_the_columns_and_stays_text(sandbox, host):
    editor = BoardEditor(host, str(HERMES_PROGRAM), "website")
    title = f'-p "it\'s" $(touch {sandbox.home}/x) `id`'
    card = editor.create(Draft(title, "one", "--triage\né", Column.BACKLOG, priority=-1))
    assert (card.title, card.status, card.priority) == (title, "scheduled", -1)
    assert read_detail(host, "website", card.id).body == "--triage\né"
    assert agreeing(editor.assign, card.id, "coder").assignee == "coder"
    assert agreeing(editor.move, card.id, Column.TODO).status == "ready"
    assert editor.move(card.id, Column.IN_PROGRESS).status == "running"
    assert editor.move(card.id, Column.BLOCKED, "--why $(id)").note == "--why $(id)"
    assert editor.move(card.id, Column.DONE).status == "done"
    assert agreeing(editor.create, Draft("Vague", "two", column=Column.TRIAGE)).status == "triage"
    assert not (sandbox.home / "x").exists()


def test_a_card_does_not_move_while_its_worker_cannot_be_stopped(host, hermes, tmp_path):
    change(hermes / "kanban.db", f"UPDATE tasks SET worker_pid = 1 WHERE id = '{RUNNING}'")
    program = tmp_path / "refuses"
    program.write_text(f'#!/bin/sh\necho "$6" >> {tmp_path}/ran\n')
    program.chmod(0o755)
    editor = BoardEditor(host, str(program), "default")
    with pytest.raises(ConsentError, match=r"stops the agent.*could start it again") as asked:
        editor.move(RUNNING, Column.BACKLOG)
    with pytest.raises(OkamiError, match="did not make the change"):
        editor.move(RUNNING, Column.BACKLOG, agreed=str(asked.value))
    assert (tmp_path / "ran").read_text() == "reclaim\n"


def test_a_retry_keeps_its_edits_on_a_board_outside_the_root(sandbox, tmp_path):
    host = LocalHost(sandbox.environ | {"HERMES_KANBAN_HOME": str(tmp_path / "boards")})
    editor = BoardEditor(host, str(HERMES_PROGRAM), "default")
    first, again, edited = (editor.create(Draft(title, "key")) for title in ("A", "A", "B"))
    assert (again, edited.title) == (first, "B")
    assert (tmp_path / "boards" / "kanban.db").exists()


async def test_the_demo_has_a_board_and_runs_no_hermes(sandbox):
    write_hermes_board(str(sandbox.home))
    host = LocalHost(sandbox.environ)
    cards = read_board(host, "default").cards.values()
    assert {card.column for card in cards} == set(Column) - {Column.REVIEW}
    assert all(read_detail(host, "default", card.id).body for card in cards)
    settings = Observable(Settings())
    hosts = Hosts(sandbox.folder, host, settings)
    board = OpenBoard(hosts, settings, list_boards(host)[0], is_demo=True)
    with pytest.raises(OkamiError, match="demo does not run"):
        await board.change(lambda editor: editor.create(Draft("Any", "key")))


def test_a_refusal_is_one_even_with_exit_status_0(host):
    with pytest.raises(OkamiError, match=r"did not make the change.*not exist"):
        BoardEditor(host, str(HERMES_PROGRAM), "gone").create(Draft("Lost", "key"))
    editor = BoardEditor(host, "/bin/true", "default")
    for card, column, cause in (
        (BLOCKED, Column.TODO, "did not make the change"),
        (BLOCKED, Column.REVIEW, "Only Hermes"),
        (FIXED, Column.TODO, "cannot move"),
    ):
        with pytest.raises(OkamiError, match=cause):
            editor.move(card, column)
    with pytest.raises(OkamiError, match="no profile"):
        editor.assign(BLOCKED, "nobody")
