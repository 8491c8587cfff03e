"""An agent's request as Slack blocks with buttons, and a press of one as the reply."""

from typing import Any, NamedTuple

from msgspec import Struct

from okami_desktop.domain.conversation import Action, one_line
from okami_desktop.domain.driving import Ask, Question, Reply, Request
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.permissions import exact, grant_for, grant_label
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Card, Pending
from okami_desktop.i18n import _

Block = dict[str, Any]
PAGE_CHARACTERS = 3000
MOST_PAGES = 10
MOST_OPTIONS = 100
MOST_QUESTIONS = 20  # A message holds 50 blocks.
ALLOW, FOR_TASK, DENY = "allow", "for_task", "deny"


class Choice(Struct):
    value: str


class Entered(Struct):
    """What one input holds when a button is pressed."""

    value: str | None = None
    selected_option: Choice | None = None
    selected_options: list[Choice] = []


class Form(NamedTuple):
    title: str
    pages: list[list[Block]]  # A message each.
    controls: list[Block]  # They end the last page, until the request is answered.
    offers: tuple[str, ...]


def form_for(card: Card, pending: Pending) -> Form:
    """Nothing can be allowed that is not shown whole."""
    request, task = pending.request, card.task
    agent = _("The assistant") if task.is_assistant else task.name
    title = {
        Ask.PERMISSION: _("{agent} asks for permission: {tool}"),
        Ask.PLAN: _("{agent} has a plan"),
        Ask.QUESTIONS: _("{agent} has a question"),
    }[request.kind].format(agent=agent, tool=one_line(exact(mask(request.call.name)), 80))
    whole = _asked(request).encode(errors="backslashreplace").decode()
    shown = exact(mask(whole))
    pages = [shown[at : at + PAGE_CHARACTERS] for at in range(0, len(shown), PAGE_CHARACTERS)]
    remarks = [
        _label(each, 1000) for each in (path_on(task.host, task.cwd), request.reason) if each
    ]
    offers = _offers(request)
    if len(pages) > MOST_PAGES or len(request.questions) > MOST_QUESTIONS:
        pages, offers = pages[:1], {DENY: offers[DENY]}
        remarks.append(_("It is too long to show whole, so it can be allowed only in Okami."))
    elif shown != exact(whole) and request.kind is not Ask.QUESTIONS:
        offers = {DENY: offers[DENY]}
        remarks.append(_("A secret in it is hidden, so it can be allowed only in Okami."))
    elif request.is_unusual:
        remarks.append(_("Look closely: no rule can allow this for the whole task."))
    elif grant := grant_for(request):
        remarks.append(_("For this task covers: {what}").format(what=exact(grant_label(grant))))
    blocks = [[_verbatim(page)] for page in pages] or [[]]
    blocks[0].insert(0, {"type": "section", "text": _plain(title)})
    if len(blocks) > 1:
        remarks.append(_("It takes {count} messages. Read them all.").format(count=len(blocks)))
    blocks[-1].append(remark(*remarks))
    buttons = [_button(action, label, pending.id) for action, label in offers.items()]
    inputs = _inputs(request) if ALLOW in offers else []
    return Form(title, blocks, [*inputs, {"type": "actions", "elements": buttons}], tuple(offers))


def reply_to(request: Request, action: str, entered: dict[str, Entered]) -> Reply:
    if action == DENY:
        return Reply(False, _typed(entered, "note"))
    answers = [_answer(each, number, entered) for number, each in enumerate(request.questions)]
    if not all(answers):
        raise InvalidInputError(_("Answer every question first."))
    return Reply(True, answers=tuple(answers))


def remark(*lines: str) -> Block:
    return {"type": "context", "elements": [_plain(line) for line in lines]}


def _asked(request: Request) -> str:
    call = request.call
    if request.kind is Ask.QUESTIONS:
        return "\n\n".join(map(_question_text, request.questions))
    places = call.files if call.action is Action.EDIT else (call.target,)
    return "\n\n".join(filter(None, dict.fromkeys((*places, call.text))))


def _question_text(question: Question) -> str:
    options = (
        f"{number}. " + " — ".join(filter(None, (each.label or each.value, each.description)))
        for number, each in enumerate(question.options, 1)
    )
    return "\n".join([question.text, *options])


def _offers(request: Request) -> dict[str, str]:
    if request.kind is Ask.QUESTIONS:
        return {ALLOW: _("Send answers"), DENY: _("Decline")}
    if request.kind is Ask.PLAN:
        return {ALLOW: _("Approve"), FOR_TASK: _("Approve and accept edits"), DENY: _("Deny")}
    lasting = {FOR_TASK: _("Allow for this task")} if grant_for(request) else {}
    return {ALLOW: _("Allow once"), **lasting, DENY: _("Deny")}


def _inputs(request: Request) -> list[Block]:
    if request.kind is not Ask.QUESTIONS:
        return [_input("note", _("If you deny: what to do instead"), "plain_text_input")]
    blocks = []
    for number, question in enumerate(request.questions):
        label = _label(question.text or question.header or str(number + 1), 300)
        options = [
            {"text": _plain(_label(f"{at + 1}. {each.label or each.value}", 75)), "value": str(at)}
            for at, each in enumerate(question.options[:MOST_OPTIONS])
        ]
        if options:
            kind = "multi_static_select" if question.takes_several else "static_select"
            blocks.append(_input(f"choice{number}", label, kind, options=options))
        if question.takes_text:
            label = _("Or in your own words") if options else label
            blocks.append(_input(f"words{number}", label, "plain_text_input"))
    return blocks


def _answer(question: Question, number: int, entered: dict[str, Entered]) -> tuple[str, ...]:
    choice = entered.get(f"choice{number}", Entered())
    picked = {each.value for each in (choice.selected_option, *choice.selected_options) if each}
    chosen = tuple(each.value for at, each in enumerate(question.options) if str(at) in picked)
    if not (words := _typed(entered, f"words{number}")):
        return chosen
    return (*chosen, words) if question.takes_several else (words,)


def _typed(entered: dict[str, Entered], name: str) -> str:
    return (entered.get(name, Entered()).value or "").strip()


def _label(text: str, limit: int) -> str:
    return one_line(exact(mask(text.encode(errors="replace").decode())), limit) or "…"


def _input(name: str, label: str, kind: str, **more: object) -> Block:
    element = {"type": kind, "action_id": name, **more}
    return {"type": "input", "optional": True, "label": _plain(label), "element": element}


def _button(action: str, label: str, request_id: str) -> Block:
    style = {ALLOW: {"style": "primary"}, DENY: {"style": "danger"}}.get(action, {})
    return {
        "type": "button",
        "action_id": action,
        "text": _plain(label),
        "value": request_id,
    } | style


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def _verbatim(text: str) -> Block:
    """Unlike a fence in mrkdwn, nothing in the text can end this, or name a person."""
    code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [code]}
