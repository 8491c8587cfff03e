"""The command line against the peers."""

import json
from functools import partial

from benchmarks import report
from benchmarks.agentsview_server import seconds_until_found, serving
from benchmarks.answers import check_usage, require
from benchmarks.field import Field
from benchmarks.measure import folder_mb, take_turns

RARE = "quillwort"


def usage_s(field: Field, program: str, *, cold: bool) -> float:
    words = {
        "okami": "usage --json --timezone UTC",
        "ccusage": "daily --offline --json --timezone UTC",
        "tokscale": "graph --no-spinner -c claude,codex",
        "agentsview": "usage daily --all --offline --json --breakdown --timezone UTC --no-sync",
    }
    if cold and program in field.data:
        field.empty(program)
    elapsed_s, output = (getattr(field, program) + words[program]).run()
    check_usage(program, output, field.expected)
    return elapsed_s


def search_s(field: Field, word: str, *, cold: bool = False) -> float:
    if cold:
        field.empty("okami")
    elapsed_s, output = (field.okami + f"search {word} --in conversation --json").run()
    require(
        f"okami's search for {word}", json.loads(output)["total"], field.expected["words"][word]
    )
    return elapsed_s


def compare(field: Field, rounds: int, peers: list[str]) -> None:
    def usage(programs: list[str], cold: bool) -> dict[str, float]:
        return take_turns(rounds, **{p: partial(usage_s, field, p, cold=cold) for p in programs})

    usage_s(field, "okami", cold=True)  # Brings the corpus into the page cache.
    first = usage(["okami", *(peer for peer in peers if peer != "agentsview")], cold=True)
    searchable = take_turns(min(rounds, 3), okami=partial(search_s, field, RARE, cold=True))
    disk = {"okami": folder_mb(field.data["okami"])}
    if "agentsview" in peers:  # It takes about a minute a gigabyte, so it gets one run.
        field.empty("agentsview")
        sync_s, _ = (field.agentsview + "sync").run()
        disk["agentsview"] = folder_mb(field.data["agentsview"])
        first["agentsview"] = sync_s + usage_s(field, "agentsview", cold=False)
        with serving(field) as search:
            searchable["agentsview"] = sync_s + seconds_until_found(
                search, RARE, field.expected["words"][RARE]
            )
    report.line("First totals, empty store", "s", **first)
    report.line("Repeated totals", "s", **usage(["okami", *peers], cold=False))
    report.line("Empty store to first complete search", "s", **searchable)
    report.line("Store on disk", "MB", **disk)
    for word in field.expected["words"]:
        figures = take_turns(rounds, okami=partial(search_s, field, word))
        report.line(
            f"Search for a word in {field.expected['words'][word]:,} sessions", "s", **figures
        )
    field.empty("okami")
    memory = {"okami": (field.okami + f"search {RARE}").peak_mb()}
    if "ccusage" in peers:
        memory["ccusage"] = (field.ccusage + "daily --offline --json").peak_mb()
    report.line("Peak memory while indexing, all processes", "MB", **memory)
