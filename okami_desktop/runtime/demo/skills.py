"""The demo's skills, and a session that calls for some of them."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

# Where it is, its description, its steps, and how many hours ago each use was.
SKILLS = {
    ".claude/skills/release-notes": (
        "Writes release notes from the commits since the last tag. Use it before a release.",
        (
            "List the commits since the last tag.",
            "Group them as in template.md.",
            "Name what breaks.",
        ),
        (3, 27, 51, 98, 170, 240, 333),
    ),
    ".claude/skills/flaky-test": (
        "Finds why a test fails only at times. Use it when a rerun passes.",
        ("Run the test 50 times.", "Look for clocks, order and shared files.", "Fix the cause."),
        (8, 75, 122),
    ),
    ".claude/skills/safe-migration": (
        "Checks a database migration for locks and lost data before it is merged.",
        ("Read the migration.", "Run it on a copy of staging.", "Write down how to undo it."),
        (200,),
    ),
    ".agents/skills/api-review": (
        "Reviews a change to the public API for naming, errors and paging.",
        ("Compare the schema with the last release.", "List each breaking change."),
        (),
    ),
    ".gemini/skills/alt-text": (
        "Writes alternative text for the pictures of a page.",
        ("Find each picture without it.", "Say what it shows in one sentence."),
        (),
    ),
}


def write_skills(home: str) -> None:
    calls = []
    for place, (description, steps, hours) in SKILLS.items():
        folder = Path(home, place)
        folder.mkdir(parents=True)
        listed = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, 1))
        top = f"---\nname: {folder.name}\ndescription: {description}\n---\n"
        (folder / "SKILL.md").write_text(f"{top}\n# {folder.name}\n\n{listed}", "utf-8")
        calls += [(ago, folder.name) for ago in hours]
    template = Path(home, ".claude/skills/release-notes/template.md")
    template.write_text("## Added\n\n## Changed\n\n## Fixed\n", "utf-8")
    session_id, now = str(uuid4()), datetime.now(UTC)
    records = (
        {
            "type": "user",
            "sessionId": session_id,
            "cwd": "/home/demo/infra",
            "timestamp": (now - timedelta(hours=ago)).isoformat(),
            "message": {"content": f"<command-name>/{name}</command-name>"},
        }
        for ago, name in sorted(calls, reverse=True)
    )
    title = {"type": "custom-title", "sessionId": session_id, "customTitle": "Release chores"}
    path = Path(home, ".claude", "projects", "-home-demo-infra", f"{session_id}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in (*records, title)), "utf-8")
