"""okami doctor"""

import os
from argparse import Namespace
from contextlib import suppress
from glob import escape, glob

from msgspec import Struct

from okami_desktop import __version__
from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.cli.output import print_json, print_table
from okami_desktop.domain.backends import BackendHealth
from okami_desktop.domain.conversation import printable
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.health import DamagedSource, Problem, SourceHealth, Tool
from okami_desktop.domain.hosts import LOCAL, HostState, Link
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.tools import find_tools


class Report(Struct):
    version: str
    data_folder: str
    store_bytes: int = 0
    prices: str = ""
    owner_pid: int | None = None
    tools: list[Tool] = []
    hosts: list[HostState] = []
    backends: list[BackendHealth] = []
    sources: list[SourceHealth] = []
    skipped_lines: int = 0
    damaged: list[DamagedSource] = []
    problems: list[Problem] = []


def run(arguments: Namespace) -> int:
    """Fails only when Okami itself cannot work; an agent's damaged file is just reported."""
    folder = DataFolder.find()
    report, settings, usable = Report(__version__, folder.path), Settings(), True
    try:
        _folder, settings = find_settings(arguments)
        _check_history(report, folder, settings)
    except InvalidInputError:
        raise
    except OkamiError as error:
        report.problems.append(Problem(str(error), _("Okami cannot work until this is put right.")))
        usable = False
    report.tools = find_tools(LocalHost(), settings)
    report.problems += [tool.problem for tool in report.tools if tool.problem]
    if settings.backends:
        _check_backends(report, folder, settings)
    with suppress(OkamiError):
        report.owner_pid = call_owner(folder, "ping")["pid"]
    if arguments.json:
        print_json(report)
    else:
        _print_report(report)
    return 0 if usable else 1


def _check_history(report: Report, folder: DataFolder, settings: Settings) -> None:
    with open_history(folder, settings, warns=False, on_hosts=report.hosts.extend) as history:
        report.sources = [each for name in history.host_names for each in history.health(name)]
        report.damaged = history.damaged(examples=True)
        if report.hosts:
            from okami_desktop.cli.remotes import outage_problems

            report.problems += outage_problems(report.hosts, settings)
        report.problems += history.problems(report.damaged)
        report.prices = history.prices.list.source
    report.skipped_lines = sum(source.skipped_lines for source in report.sources)
    report.store_bytes = sum(map(os.path.getsize, glob(escape(folder.history) + "*")))


def _check_backends(report: Report, folder: DataFolder, settings: Settings) -> None:
    import asyncio

    from okami_desktop.runtime.backends.checkup import check_backends

    report.backends = asyncio.run(check_backends(folder, settings))
    report.problems += [problem for each in report.backends for problem in each.problems]


def _print_report(report: Report) -> None:
    window = (
        _("open, process {pid}").format(pid=report.owner_pid) if report.owner_pid else _("closed")
    )
    print_table(
        [
            ("Okami", report.version),
            (_("Data folder"), f"{report.data_folder} ({_megabytes(report.store_bytes)})"),
            (_("Prices"), report.prices),
            (_("Window"), window),
        ]
    )
    print()
    tools = [
        (
            tool.name,
            tool.version or "-",
            tool.path or _("not found: {how}").format(how=tool.install),
        )
        for tool in report.tools
    ]
    print_table([(_("Tool"), _("Version"), _("Path")), *tools])
    print()
    if report.hosts:
        hosts = [(each.name, each.target, _standing(each)) for each in report.hosts]
        print_table([(_("Host"), _("Target"), _("Status")), *hosts])
        print()
    if report.backends:
        words = {Link.UP: _("up"), Link.DOWN: _("down")}
        backends = [(each.name, each.url, words[each.link]) for each in report.backends]
        print_table([(_("Backend"), _("Address"), _("Status")), *backends])
        print()
    sources = [
        (
            agent_name(source.agent),
            str(source.sessions),
            str(source.skipped_lines),
            str(source.unreadable),
            f"{source.host}:" * (source.host != LOCAL) + "".join(source.paths[:1]),
        )
        for source in report.sources
        if source.host == LOCAL or source.sessions or source.skipped_lines or source.unreadable
    ]
    head = _("History"), _("Sessions"), _("Skipped lines"), _("Unreadable"), _("Path")
    print_table([head, *sources], right=(1, 2, 3))
    print()
    for problem in report.problems:
        print(printable(f"! {problem.message}\n  {problem.fix}"))
    if not report.problems:
        print(_("No problems found."))


def _standing(state: HostState) -> str:
    if state.link is not Link.UP:
        return _("down")
    return (
        _("up") if state.latency_ms is None else _("up, {ms} ms").format(ms=round(state.latency_ms))
    )


def _megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.1f} MB"
