"""Parses the command line. To add a command, add a parser here and a module with `run`."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from okami_desktop import __version__

GROUPINGS = (
    "hour",
    "day",
    "week",
    "month",
    "agent",
    "model",
    "project",
    "branch",
    "host",
    "session",
)
VIEWS = (
    "overview",
    "office",
    "pixel",
    "kanban",
    "usage",
    "sessions",
    "cli",
    "hermes",
    "cron",
    "logs",
    "profiles",
    "config",
    "skills",
    "apps",
    "docs",
)
MODES = ("plan", "ask", "edit", "skip")
SCOPES = ("read", "write", "kanban", "logs", "ssh", "tasks", "admin")


def console() -> int:
    """The entry point of the process."""
    # Start-up makes no garbage worth looking for, and nothing needs collecting on the way out.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    if getattr(sys, "frozen", False):
        from multiprocessing import freeze_support

        freeze_support()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = _parser().parse_args(argv)

    from okami_desktop.domain.errors import InvalidInputError, OkamiError
    from okami_desktop.i18n import set_language

    if arguments.lang:
        set_language(arguments.lang)
    try:
        status: int = import_module(f"okami_desktop.cli.{arguments.command or 'window'}").run(
            arguments
        )
        if sys.stdout:
            sys.stdout.flush()
    except OkamiError as error:
        print(f"okami: {error}", file=sys.stderr)
        return 2 if isinstance(error, InvalidInputError) else 1
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="okami",
        description="What your coding agents are doing, what they said and what it cost. "
        "Without a command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"okami {__version__}")
    parser.add_argument("--demo", action="store_true", help="show generated agents, not yours")
    parser.add_argument("--view", type=str.lower, choices=VIEWS, help="open on this view")
    parser.add_argument("--lang", type=str.lower, choices=("en", "pt"))
    parser.add_argument("--theme", type=str.lower, choices=("dark", "light"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    usage = add("usage", "tokens, and their cost at API list prices")
    usage.add_argument("--by", type=str.lower, choices=GROUPINGS, default="day")
    usage.add_argument("--since", metavar="DAY", help="YYYY-MM-DD, today, yesterday or 7d")
    usage.add_argument("--until", metavar="DAY", help="the last day to include")
    usage.add_argument("--timezone", metavar="ZONE", help="where days begin, such as Asia/Tokyo")
    usage_format = usage.add_mutually_exclusive_group()
    usage_format.add_argument("--csv", action="store_true", help="print CSV")

    sessions = add("sessions", "list sessions, newest first")
    search = add("search", "find the sessions that hold all of the words")
    search.add_argument("words", nargs="+", metavar="WORDS", help="use '\"a phrase\"' or prefix*")
    search.add_argument(
        "--in",
        dest="scope",
        type=str.lower,
        choices=("all", "conversation"),
        default="all",
        help="conversation is prompts and answers; all adds thinking, tool calls and titles",
    )
    for listing in (sessions, search):
        listing.add_argument("--limit", type=_count, default=50, metavar="N", help="default 50")

    show = add("show", "print one conversation as Markdown")
    show.add_argument("id", metavar="ID", help="a session id, or its beginning")
    show.add_argument("--full", action="store_true", help="do not shorten tool output")

    run = add("run", "give an agent a task, and print its answer as it comes")
    run.add_argument("prompt", nargs="?", default="", metavar="PROMPT", help="- reads stdin")
    run.add_argument(
        "--agent",
        metavar="KIND",
        help="claude, codex, opencode, gemini, hermes or your ACP agent; default: the preferred",
    )
    run.add_argument("--dir", metavar="FOLDER", help="where it works; default: the current folder")
    run.add_argument("--host", metavar="NAME", help="an SSH host; --dir is then there, default: ~")
    run.add_argument("--worktree", action="store_true", help="in a git worktree of its own")
    run.add_argument("--model")
    run.add_argument("--effort", type=str.lower)
    run.add_argument(
        "--mode",
        type=str.lower,
        choices=MODES,
        help="plan first, ask first (the default), accept edits, or skip all permissions",
    )
    run.add_argument(
        "--attach", action="append", default=[], metavar="FILE", help="text or an image; repeatable"
    )
    run.add_argument(
        "--resume", metavar="ID", help="go on with a task or any session; without PROMPT, retry"
    )
    run.add_argument("--fresh", action="store_true", help="with --resume: in a new session")

    hosts = add("hosts", "add, list, test and remove SSH hosts")
    hosts.set_defaults(json=False)
    actions = hosts.add_subparsers(dest="action", metavar="ACTION")
    new_host = actions.add_parser("add", help="connect to a host, and store it if that works")
    host_list = actions.add_parser("list", help="the hosts, and whether each one answers")
    host_test = actions.add_parser("test", help="show the latency, or the step that fails")
    old_host = actions.add_parser("remove", help="remove a host with its key and secrets")
    for action in (new_host, host_test, old_host):
        action.add_argument("name", metavar="NAME")
    new_host.add_argument("target", metavar="USER@HOST[:PORT]", help="or an ssh-config name")
    new_host.add_argument("--key", default="", metavar="FILE", help="a private key")
    for action in (new_host, host_test):
        action.add_argument(
            "--fingerprint",
            action="append",
            default=[],
            metavar="SHA256:…",
            help="trust this new host key; repeat it for a jump host",
        )
    host_list.add_argument("--json", action="store_true", help="print JSON")

    index = add("index", "read all new history now, at low priority")
    index.add_argument("--json", action="store_true", help="print progress as JSON lines")

    serve = add("serve", "run the agents, the scheduler and the HTTP API without a window")
    serve.add_argument("--port", type=_count, metavar="N", help="default: OKAMI_API_PORT, or 3001")
    serve.add_argument("--host", metavar="ADDRESS", help="where to listen; default: 127.0.0.1")
    serve.add_argument(
        "--desktop-control",
        action="store_true",
        help="let agents use this X11 display; each action is printed, and Ctrl+C ends it",
    )
    keys = add("keys", "make, list and revoke keys for the HTTP API")
    keys.set_defaults(add=None, revoke=None, scope=[], json=False)
    orders = keys.add_subparsers(metavar="ACTION")
    new_key = orders.add_parser("add", help="print a new key, which is shown this once")
    new_key.add_argument("add", metavar="NAME")
    new_key.add_argument(
        "--scope", action="append", default=[], choices=SCOPES, help="repeatable; default: read"
    )
    key_list = orders.add_parser("list", help="all keys, without their secrets")
    key_list.add_argument("--json", action="store_true", help="print JSON")
    orders.add_parser("revoke", help="end a key").add_argument("revoke", metavar="ID_OR_NAME")
    add("mcp", "Okami's tools for agents, over stdio")

    backup = add("backup", "write settings, history, tasks and documents to one zip file")
    backup.add_argument("file", nargs="?", default=".", metavar="FILE", help="or a folder")
    restore = add("restore", "bring a backup back; a running Okami restarts")
    restore.add_argument("file", metavar="FILE")

    hook = commands.add_parser("hook")  # Not listed: installed hooks run it.
    hook.add_argument("kind")
    hook.add_argument("signals")
    hook.add_argument("pid", type=_count)

    doctor = add("doctor", "check tools, history sources and the data folder")
    for reporter in (usage_format, sessions, search, doctor):
        reporter.add_argument("--json", action="store_true", help="print JSON")
    return parser
