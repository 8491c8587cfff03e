"""The boards that real Hermes wrote, changed through real Hermes."""

from collections import Counter

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hermes_boards import ARCHIVED, ConsentError, Draft, plan_move
from okami_desktop.domain.tasks import Column, column_label
from okami_desktop.runtime.hermes.board_edits import BoardEditor
from okami_desktop.runtime.hermes.boards import list_boards, read_board, read_detail
from okami_desktop.runtime.hosts.local import LocalHost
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
    (hermes / "config.yaml").write_text("kanban:\r\n  default_assignee: 'coder'\r\n")
    assert costs(BLOCKED, Column.TODO)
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
