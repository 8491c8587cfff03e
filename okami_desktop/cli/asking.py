"""Puts an agent's requests to the user at the terminal, or denies them where there is none."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from okami_desktop.cli.output import warn
from okami_desktop.domain.conversation import Action, one_line
from okami_desktop.domain.driving import Ask, Question, Reply, Request
from okami_desktop.domain.orders import Answer
from okami_desktop.domain.permissions import exact, grant_for, grant_label
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Pending
from okami_desktop.i18n import _

LINE_BYTES = 65_536


class Terminal:
    def __init__(self, keyboard: int) -> None:
        self._keyboard = keyboard

    @classmethod
    def find(cls, *, stdin_is_read: bool) -> "Terminal | None":
        """When a pipe has brought the prompt, the keys can still be read where errors show."""
        keyboards = (0, 2) if stdin_is_read and sys.platform != "win32" else (0,)
        return next((cls(each) for each in keyboards if os.isatty(each)), None)

    def write(self, text: str) -> None:
        """Also when stderr goes to a file."""
        if sys.stderr.isatty() or sys.platform == "win32":
            print(text, end="", file=sys.stderr, flush=True)
        else:
            with open(os.ttyname(self._keyboard), "w", encoding="utf-8") as screen:
                screen.write(text)

    def read_line(self) -> str:
        """Empty at the end of input."""
        with suppress(OSError):
            return os.read(self._keyboard, LINE_BYTES).decode(errors="replace")
        return ""

    def forget_keys(self) -> None:
        """What was typed before a request showed is no answer to it."""
        if sys.platform != "win32":
            import termios

            with suppress(termios.error):
                termios.tcflush(self._keyboard, termios.TCIFLUSH)


class Asker:
    """It never waits: a typed line goes to `post`, on another thread, and comes back by `hear`."""

    def __init__(
        self,
        task_id: str,
        terminal: Terminal | None,
        post: Callable[[str], None],
        answer: Callable[[Answer], None],
    ) -> None:
        self._task_id, self._terminal, self._post, self._answer = task_id, terminal, post, answer
        self._requests: Sequence[Pending] = ()
        self._open: Pending | None = None
        self._answered: set[str] = set()
        self._chosen: list[tuple[str, ...]] = []
        self._is_reading = False

    def show(self, requests: Sequence[Pending]) -> None:
        self._requests = requests
        if self._terminal and self._open and self._open.id not in {each.id for each in requests}:
            self._terminal.write("\n" + _("The agent no longer waits for this answer.") + "\n")
            self._open = None
        if not self._open:
            self._take_next()

    def hear(self, line: str) -> None:
        self._is_reading = False
        if not line:
            self._terminal, self._open = None, None
            self._take_next()
        elif self._open and self._open.request.kind is Ask.QUESTIONS:
            self._hear_choice(self._open, line.strip())
        elif self._open:
            self._hear_decision(self._open, line.strip())

    def _take_next(self) -> None:
        for pending in self._requests:
            if pending.id in self._answered:
                continue
            if self._terminal:
                self._open, self._chosen = pending, []
                self._terminal.forget_keys()
                self._terminal.write(f"\n{_describe(pending.request)}\n")
                self._prompt(pending.request)
                return
            warn(_denial(pending.request))
            self._send(pending, Reply(allowed=False))

    def _prompt(self, request: Request) -> None:
        terminal = self._terminal
        assert terminal
        if request.kind is Ask.QUESTIONS and request.questions:
            terminal.write(_question(request.questions[len(self._chosen)]))
        else:
            terminal.write(_choices(request))
        if not self._is_reading:
            self._is_reading = True
            threading.Thread(target=lambda: self._post(terminal.read_line()), daemon=True).start()

    def _hear_decision(self, pending: Pending, line: str) -> None:
        key, _space, note = line.partition(" ")
        if line.lower() in ("y", "yes"):
            self._close(pending, Reply(allowed=True))
        elif line.lower() == "a" and _lasting(pending.request):
            self._close(pending, Reply(allowed=True), for_task=True)
        elif key.lower().rstrip(",:") in ("n", "no", ""):
            self._close(pending, Reply(allowed=False, note=note.strip()))
        else:
            self._prompt(pending.request)

    def _hear_choice(self, pending: Pending, line: str) -> None:
        questions = pending.request.questions
        if not line or not questions:
            self._close(pending, Reply(allowed=False))
            return
        if chosen := _pick(questions[len(self._chosen)], line):
            self._chosen.append(chosen)
        if len(self._chosen) == len(questions):
            self._close(pending, Reply(allowed=True, answers=tuple(self._chosen)))
        else:
            self._prompt(pending.request)

    def _close(self, pending: Pending, reply: Reply, *, for_task: bool = False) -> None:
        self._open = None
        self._send(pending, reply, for_task)  # The news that follows brings the next request.

    def _send(self, pending: Pending, reply: Reply, for_task: bool = False) -> None:
        self._answered.add(pending.id)
        self._answer(Answer(self._task_id, pending.id, reply, for_task))


def _describe(request: Request) -> str:
    """Not masked: a mask could hide a part of what is being allowed."""
    call = request.call
    if request.kind is Ask.QUESTIONS:
        return _("The agent has a question.")
    if request.kind is Ask.PLAN:
        return exact(_("The agent has a plan:") + "\n" + _indented(call.text))
    places = call.files if call.action is Action.EDIT else (call.target,)
    lines = [_("The agent asks for permission: {tool}").format(tool=one_line(call.name))]
    lines += map(_indented, filter(None, (*places, call.text, request.reason)))
    if request.is_unusual:
        lines.append(_("Look closely: no rule can allow this for the whole task."))
    return exact("\n".join(lines))


def _indented(text: str) -> str:
    """So that the agent's text cannot pass for ours."""
    return "  │ " + text.rstrip("\n").replace("\n", "\n  │ ")


def _denial(request: Request) -> str:
    call = request.call
    if request.kind is Ask.QUESTIONS:
        asked = "\n".join(question.text for question in request.questions)
        words = _("There is no terminal to ask on, so this question was not answered:")
    elif request.kind is Ask.PLAN:
        asked = call.text
        words = _("There is no terminal to ask on, so this plan was not approved:")
    else:
        asked = f"{call.name}: {call.target or call.text}"
        words = _("There is no terminal to ask on, so this was denied (see --mode):")
    return f"{words}\n{_indented(exact(mask(asked)))}"


def _lasting(request: Request) -> str:
    """What "a" would allow. Empty if it is not on offer."""
    if request.kind is Ask.PLAN:
        return _("approve, and accept its edits")
    grant = grant_for(request)
    return grant and _("allow for this task ({what})").format(what=exact(grant_label(grant)))


def _choices(request: Request) -> str:
    once = _("approve") if request.kind is Ask.PLAN else _("allow once")
    keys = {"y": once, "a": _lasting(request), "n": _("deny; add what to do instead, if you like")}
    return "".join(f"{key}  {words}\n" for key, words in keys.items() if words) + "> "


def _question(question: Question) -> str:
    lines = [_indented(question.text)]
    for number, option in enumerate(question.options, 1):
        words = " — ".join(filter(None, (option.label or option.value, option.description)))
        lines.append(f"{number}  {' '.join(words.split())}")
    numbers = _("Type one or more numbers.") if question.takes_several else _("Type a number.")
    own_words = _("You may use your own words.")
    hints = [numbers] * bool(question.options) + [own_words] * question.takes_text
    return exact(mask("\n".join([*lines, " ".join([*hints, _("Enter alone declines.")]), "> "])))


def _pick(question: Question, line: str) -> tuple[str, ...]:
    """Nothing if the line is no answer to it."""
    values = {str(number): each.value for number, each in enumerate(question.options, 1)}
    numbers = dict.fromkeys(line.replace(",", " ").split())
    if numbers and numbers.keys() <= values.keys():
        fits = question.takes_several or len(numbers) == 1
        return tuple(values[number] for number in numbers) if fits else ()
    return (line,) if question.takes_text else ()
