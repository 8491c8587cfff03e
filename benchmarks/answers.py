"""A time counts only if the answer is right."""

import json

KINDS = ("input", "output", "cache_read", "cache_write")
_PEER_KINDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")


def _totals(program: str, report: dict) -> list[int]:
    if program == "okami":
        return [report["totals"][kind] for kind in KINDS]
    if program != "tokscale":
        return [report["totals"][kind] for kind in _PEER_KINDS]
    days = [day["tokenBreakdown"] for day in report["contributions"]]
    parts = (("input",), ("output", "reasoning"), ("cacheRead",), ("cacheWrite",))
    return [sum(day[name] for day in days for name in names) for names in parts]


def check_usage(program: str, output: str, expected: dict) -> None:
    report = json.loads(output)
    right = [sum(agent[kind] for agent in expected["totals"].values()) for kind in KINDS]
    require(f"{program}'s totals", _totals(program, report), right)
    if program == "okami":
        days = {row["key"]: sum(row[kind] for kind in KINDS) for row in report["rows"]}
        require("okami's days", days, expected["days"])


def require(what: str, found: object, right: object) -> None:
    if found != right:
        raise SystemExit(f"Wrong answer for {what}: {found}, not {right}")
