import pytest

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.driving import Ask, Option, Question, Reply, Request
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.slack_forms import Choice, Entered, form_for, reply_to
from okami_desktop.domain.tasks import Card, Pending, Task
from tests.slack.workspace import are_valid, verbatim


def form_of(request):
    form = form_for(Card(Task(agent="claude", project="/p", name="ea")), Pending("p", request, 0))
    assert all(map(are_valid, [*form.pages, form.pages[-1] + form.controls]))
    return form, verbatim(*({"blocks": page} for page in form.pages))


def running(command):
    return Request(Ask.PERMISSION, Entry(Role.TOOL_CALL, 0, 0, command, "", "Bash", Action.RUN))


def test_a_long_command_is_shown_whole_with_what_could_hide_a_part_spelled_out():
    start = "echo '```' <!channel> *a* " * 400
    form, shown = form_of(running(start + "\u202e; rm -r ~"))
    assert shown == start + "\\u202e; rm -r ~"
    assert (len(form.pages), form.offers) == (4, ("allow", "for_task", "deny"))


@pytest.mark.parametrize("command", ["x" * 30_001, "API_TOKEN=a1b2;reboot ./deploy"])
def test_what_cannot_be_shown_whole_can_only_be_denied(command):
    form, shown = form_of(running(command))
    assert form.offers == ("deny",) and "a1b2" not in shown


def test_questions_take_choices_and_own_words():
    options = Option("pg", "Postgres" * 20, "Sturdy"), Option("lite")
    questions = Question("Which?", options), Question("And?", options, takes_several=True)
    request = Request(Ask.QUESTIONS, Entry(Role.TOOL_CALL, 0, 0, ""), questions=questions)
    assert f"Which?\n1. {'Postgres' * 20} — Sturdy\n2. lite" in form_of(request)[1]
    entered = {"choice0": Entered(selected_option=Choice("1"))}
    with pytest.raises(InvalidInputError):
        reply_to(request, "allow", entered)
    entered |= {"choice1": Entered(selected_options=[Choice("0")]), "words1": Entered(" redis ")}
    assert reply_to(request, "allow", entered) == Reply(True, answers=(("lite",), ("pg", "redis")))
