"""okami run"""

import os
import signal
import sys
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from queue import Queue

from msgspec import convert, json
from msgspec.structs import replace

from okami_desktop.cli.asking import Asker, Terminal
from okami_desktop.cli.narrator import Narrator
from okami_desktop.cli.opening import find_settings
from okami_desktop.cli.output import warn
from okami_desktop.cli.reaching import Call, hand_in
from okami_desktop.domain.driving import Mode, Outcome
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.faults import Fault, fault_label, next_step
from okami_desktop.domain.hosts import LOCAL, path_on
from okami_desktop.domain.orders import Accepted, Answer, Cursor, News, Order
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.data_folder import DataFolder

ID_SHOWN = 8
ENDING_SIGNALS = ("SIGTERM", "SIGHUP")  # They stop the run as Ctrl+C does.


def run(arguments: Namespace) -> int:
    folder, settings = find_settings(arguments)
    order = _order(arguments)
    for name in ENDING_SIGNALS:
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with ExitStack() as stack:
        call, accepted = _begin(stack, folder, settings, order)
        if count := accepted.ahead:
            message = ngettext(
                "{count} earlier message was still queued, and goes first.",
                "{count} earlier messages were still queued, and go first.",
                count,
            )
            warn(message.format(count=count))
        task_id = accepted.cursor.task_id
        terminal = Terminal.find(stdin_is_read=arguments.prompt == "-")
        try:
            news = _follow(call, accepted.cursor, terminal)
        except BaseException as error:
            with suppress(OkamiError):
                call("task.stop", task_id=task_id)
            if isinstance(error, KeyboardInterrupt):
                warn(_("Stopped. Go on with: {command}").format(command=_again(task_id)))
            elif isinstance(error, OkamiError):
                warn(str(error))
                warn(_("Retry with: {command}").format(command=_again(task_id)))
                return 1
            raise
        with suppress(OkamiError):
            call("task.seen", task_id=task_id)
        return _conclude(news)


def _order(arguments: Namespace) -> Order:
    is_piped = arguments.prompt == "-" and sys.stdin
    data = sys.stdin.buffer.read() if is_piped else os.fsencode(arguments.prompt)
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    resume = (arguments.resume or "").strip()
    if arguments.resume is not None and not resume:
        raise InvalidInputError(_("--resume needs the id of a task or a session."))
    if not (text.strip() or arguments.attach or resume):
        raise InvalidInputError(_("Give a prompt, or - to read it from standard input."))
    if arguments.fresh and not resume:
        raise InvalidInputError(_("--fresh goes with --resume."))
    order = Order(
        text=text,
        files=tuple(map(_absolute, arguments.attach)),
        folder=None if resume and arguments.dir is None else _folder(arguments),
        host=arguments.host,
        agent=arguments.agent,
        mode=Mode(arguments.mode) if arguments.mode else None,
        model=arguments.model,
        effort=arguments.effort,
        isolates=arguments.worktree,
        resume=resume,
        fresh=arguments.fresh,
    )
    try:
        json.encode(order)
    except UnicodeError as error:
        message = _("{text} is not UTF-8. Rename it, or give another.")
        raise InvalidInputError(message.format(text=ascii(error.args[1]))) from error
    return order


def _folder(arguments: Namespace) -> str:
    if arguments.host in (None, LOCAL):
        return _absolute(arguments.dir or ".")
    return arguments.dir or "~"


def _absolute(path: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(path))
    except FileNotFoundError as error:
        raise OkamiError(_("The current folder no longer exists. Change to another.")) from error


def _begin(
    stack: ExitStack, folder: DataFolder, settings: Settings, order: Order
) -> tuple[Call, Accepted]:
    call, accepted = hand_in(stack, folder, settings, order)
    if accepted is None:  # It is no task's id, so history may know it.
        from okami_desktop.cli.opening import open_history

        stack.close()
        with open_history(folder, settings, warns=False) as history:
            session = history.sessions.top_of(order.resume)
        call, accepted = hand_in(stack, folder, settings, replace(order, session=session))
    return call, convert(accepted, Accepted)


def _follow(call: Call, cursor: Cursor, terminal: Terminal | None) -> News:
    """Listens to the service and the keyboard at once: the window may answer a request too."""
    inbox: Queue[News | str | Exception] = Queue(1)

    def listen(cursor: Cursor) -> None:
        try:
            while True:
                inbox.put(news := convert(call("task.follow", cursor=cursor), News))
                if news.ending:
                    return
                cursor = news.cursor
        except Exception as error:
            inbox.put(error)

    def answer(given: Answer) -> None:
        try:
            call("task.answer", answer=given)
        except OkamiError as error:
            warn(str(error))

    threading.Thread(target=listen, args=[cursor], daemon=True).start()
    narrator, asker = Narrator(), Asker(cursor.task_id, terminal, inbox.put, answer)
    try:
        while True:
            match inbox.get():
                case News() as news:
                    narrator.tell(news)
                    asker.show(news.requests)
                    if news.ending:
                        return news
                case str(line):
                    asker.hear(line)
                case Exception() as error:
                    raise error
    finally:
        narrator.end_answer()


def _conclude(news: News) -> int:
    assert news.ending
    failure, command = news.ending.failure, _again(news.cursor.task_id)
    if news.branch:
        message = _("The work is in {path}, on the branch {branch}.")
        warn(message.format(path=path_on(news.host, news.cwd), branch=news.branch))
    if failure:
        warn(f"{fault_label(failure.fault)}: {failure.cause}")
        if step := next_step(failure.fault, news.agent_name):
            warn(step)
        command += " --fresh" * (failure.fault is Fault.RESUME)
        warn(_("Retry with: {command}").format(command=command))
        return 1
    if news.ending.outcome is not Outcome.COMPLETED:
        warn(_("Stopped. Go on with: {command}").format(command=command))
        return 1
    warn(_("Go on with: {command} PROMPT").format(command=command))
    return 0


def _again(task_id: str) -> str:
    return f"okami run --resume {task_id[:ID_SHOWN]}"
