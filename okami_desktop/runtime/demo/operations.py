"""The demo's logs, apps and providers."""

import random
from pathlib import Path

from okami_desktop.domain.apps import PRESETS, Check, Endpoint, Provider, Registry
from okami_desktop.domain.periods import DAY_MS, MINUTE_MS, iso, now_ms
from okami_desktop.runtime.apps.service import Apps
from okami_desktop.runtime.data_folder import DataFolder

CLAUDE_LINES = (
    "[DEBUG] Loaded 4 skills and 2 hooks in {n}ms",
    "[DEBUG] Stream started - received first chunk after {n}ms",
    "[INFO] MCP server shop-db: tool query completed in {n}ms",
    "[INFO] Edit applied to src/cart.py ({n} bytes)",
    "[WARN] MCP server tickets: no answer after {n}ms, retrying",
    "[ERROR] API error (attempt 1/10): 429 rate_limit_error, request req_{n}",
)
OPENCODE_LINES = (
    'level=INFO message="creating instance" directory=/home/demo/code/shop',
    "level=INFO message=stream providerID=anthropic agent=build step={n}",
    'level=INFO message="tool finished" tool=bash duration={n}ms',
    'level=DEBUG message="snapshot taken" files={n}',
    'level=WARN message="language server is slow" server=pyright duration={n}ms',
    'level=ERROR message="stream error" error="401: Incorrect API key sk-demo0123456789abcdef"',
)
CRASH = """[ERROR] Hook PostToolUse failed
Traceback (most recent call last):
  File "/home/demo/code/shop/tools/lint.py", line 14, in <module>
    rules = load("lint.toml")
FileNotFoundError: [Errno 2] No such file or directory: 'lint.toml'"""


def write_operations(folder: DataFolder, home: str) -> None:
    dice, now = random.Random(4), now_ms()
    logs = {
        ".claude/debug/demo.txt": ("{} {}\n", CLAUDE_LINES, [CRASH]),
        ".local/share/opencode/log/opencode.log": ("timestamp={} {}\n", OPENCODE_LINES, []),
    }
    for name, (shape, kinds, last) in logs.items():
        lines = [*dice.choices(kinds, (5, 5, 5, 5, 2, 1), k=90), *last, *kinds]
        times = sorted(now - dice.randrange(45 * MINUTE_MS) for _line in lines)
        said = (line.format(n=dice.randrange(600, 3000)) for line in lines)
        (path := Path(home, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(map(shape.format, map(iso, times), said)), "utf-8")

    def checks(latency_ms: int, days: int, *failed: int) -> tuple[Check, ...]:
        return tuple(
            Check(
                now - ago * 15 * MINUTE_MS,
                "HTTP 502 Bad Gateway" * (ago in failed),
                502 if ago in failed else 200,
                latency_ms * dice.uniform(0.8, 1.5),
                now + days * DAY_MS if days else None,
            )
            for ago in range(39, -1, -1)
        )

    endpoints = (
        Endpoint("a", "Docs", "https://docs.shop.example", checks=checks(60, 9)),
        Endpoint("b", "Grafana", "http://localhost:3000", "private", checks=checks(4, 0)),
        Endpoint("c", "Shop", "https://shop.example", note="Storefront", checks=checks(110, 71, 7)),
        Endpoint("d", "Shop API", "https://api.shop.example", "staging", "", checks(90, 40, 0, 1)),
    )
    works = Check(now, "", 200, 240, answer="2 models: claude-sonnet-4-6, claude-haiku-4-5")
    providers = (
        Provider(
            "e", "Anthropic", PRESETS["anthropic"].url, "anthropic", "3fa1:09c2:77be", (works,)
        ),
        Provider("f", "OpenAI", PRESETS["openai"].url, "openai", "b40d:e615:2a98"),
    )
    apps = Apps(folder, is_demo=True)
    Path(apps.path).unlink(missing_ok=True)
    apps.change(lambda _empty: Registry(endpoints, providers))
