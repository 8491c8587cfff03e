"""States as a small backend might send them."""

LEAST = {
    "status": {"label": "Running", "healthy": True, "updatedAt": "soon"},
    "metrics": [{"label": "jobs", "value": "7", "delta": "+2"}],
    "tokenSeries": {"input": [5, 9], "output": [1, 2]},
    "overview": {"serviceHealth": [], "queue": [], "incidents": []},
    "models": [{"name": "small-1", "share": 100}],
    "activity": [{"actor": "baker", "message": "Oven is on", "status": "OK"}],
    "kanban": {"Backlog": [], "Todo": [], "Done": []},
    "hermes": {},
    **{key: [] for key in ("subscriptions", "agents", "liveEvents", "apiKeys", "apps", "docs")},
    "cliTools": [],
}
BAKERY = LEAST | {
    "overview": {
        "serviceHealth": [{"name": "Till", "value": 99.5, "status": "healthy"}],
        "queue": [{"label": "orders", "value": 3}],
        "incidents": [{"severity": "P2", "title": "Flour is low", "owner": "Ada", "eta": "1 h"}],
    },
    "agents": [
        {
            "id": "baker",
            "name": "<b>Baker</b>",
            "status": "coding",
            "currentTask": "Scale the recipe",
            "progress": 40,
            "monitorLines": ["$ make bread"],
            "workEvents": [{"id": 1, "time": 1_750_000_000, "role": "tool", "message": "Weighed"}],
            "subagents": [{"name": "Sifter", "status": "idle", "task": "Sift", "tokens": 1200}],
        },
        {"id": "clerk", "status": "idle", "logs": ["Opened the shop"]},
    ],
    "kanban": {
        "Todo": [{"title": "Buy yeast", "owner": "clerk", "priority": "P1", "board": "Shop"}],
        "Em progresso": [
            {
                "title": "Scale the recipe",
                "board": "Kitchen",
                "body": "For forty loaves.",
                "comments": [{"author": "Ada", "body": "Mind the salt", "_table": "comments"}],
            }
        ],
        "Cooling": [{"title": "Rye", "priority": 2, "estimate": 1_750_000_000}],
    },
    "apps": [
        {"name": "Orders", "url": "https://orders.example.com", "status": "Online", "uptime": 99.9},
        {"name": "Ledger", "url": "file:///etc/passwd", "env": "private"},
    ],
    "docs": [
        {"id": "open", "title": "Opening up", "markdown": "# Keys\n\n[Safe](file:///safe) <i>x</i>"}
    ],
    "hermes": {
        "sessions": [
            {
                "id": "s1",
                "title": "Plan the week",
                "started_at": 1_750_000_000,
                "ended_at": None,
                "input_tokens": 900,
                "output_tokens": 100,
                "estimated_cost_usd": 77.5,
            }
        ],
        "logLines": ["2025-06-15 12:00:00 ERROR oven.core: Too hot", "Door closed"],
        "analytics": {"events": [{"session_id": "s1", "role": "user", "content": "Croissants?"}]},
    },
}
