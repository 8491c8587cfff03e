"""A long Claude Code session that the benchmark can append to."""

import json
import random
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

SESSION = "00000000-0000-4000-8000-000000005000"
MESSAGES = 5_000


def path(home: Path) -> Path:
    return home / ".claude/projects/-home-dev-code-infra" / f"{SESSION}.jsonl"


def line(role: str, text: str) -> str:
    message = {"role": role, "content": [{"type": "text", "text": text}]}
    if role == "assistant":
        usage = {"input_tokens": 10, "output_tokens": 200}
        message |= {"id": f"msg_{uuid4().hex}", "model": "claude-opus-4-6", "usage": usage}
    record = {
        "type": role,
        "uuid": str(uuid4()),
        "sessionId": SESSION,
        "cwd": "/home/dev/code/infra",
    }
    return (
        json.dumps(record | {"message": message, "timestamp": datetime.now(UTC).isoformat()}) + "\n"
    )


def write(home: Path) -> None:
    rng = random.Random(1)
    words = ["the", "cache", "**retry**", "`worker_pool`", "fails", "when", "a", "request", "ends"]
    code = "def drain(queue):\n    for job in queue:  # oldest first\n        job.run(timeout=30)\n"

    def prose(count: int) -> str:
        return " ".join(rng.choices(words, k=count))

    with path(home).open("w") as file:
        for _ in range(MESSAGES // 2):
            answer = f"{prose(60)}\n\n- {prose(9)}\n- {prose(9)}\n\n```python\n{code * 3}```"
            file.write(line("user", prose(30)) + line("assistant", answer))


def append(home: Path, word: str) -> None:
    with path(home).open("a") as file:
        file.write(line("assistant", f"Done with {word}."))
