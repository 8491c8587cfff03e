"""Config files as people write them. Every secret holds the word "hush"."""

from okami_desktop.domain.files_masks import Masks
from okami_desktop.runtime.files.document import Document
from okami_desktop.runtime.files.scope import Scoped

PROJECT = """it's a "shop" $(touch pwned) [1]*"""
SAMPLES = {
    ".config/opencode/opencode.jsonc": """\
// Mine. "apiKey": "hush-in-comment"
{
    "model" :  "a/b", /* odd spacing */
    "share": false,
    "limits": {"max_tokens": 4096, "ratio": 0.5, "none": null},
    "provider": {"x": {"options": {"apiKey": "hush \\"one\\""}}},
    "mcp": {
        "db": {
            "command": ["db", "--token", "hushtwo",],
            "environment": {"WHO": "hush3", "PORT": "5432"},
            "headers": {"X-Team": "hush four"}, // Ask Ana.
            "url": "https://example.com/mcp?key=hushfive",
        },
    },
    "plugin": [],
}
""",
    ".codex/config.toml": '''\
# Mine.
model   = 'gpt'  # odd spacing
notify = [
  "say", # aloud
  "done"
]
tui.animations = true
# api_key = "hush-in-comment"

[projects."/srv/a.b"]
trust_level = "trusted"

[mcp_servers.db]
env = { WHO = "hush1", PORT = "5432" }
timeout = 1_000
password = """
hush two
hush three"""

[mcp_servers.db.http_headers]
X-Team = 'hush4'

[[hooks]]
name = "a"

[[hooks]]
name = "b"
''',
    ".hermes/config.yaml": """\
# Mine.
---
model:
    default:   gpt  # odd spacing
    api_key: hush one
    # api_key: hush-in-comment
streaming: yes
empty:
base: &base
  turns: 60
copy: *base
toolsets:
- web   # for search
- 'file'
ports: [1, 2]
dashboard:
  basic_auth: {username: hush2, password: 99887766}
mcp_servers:
  - name: db
    env:
      WHO: "hush3"
      REF: ${DB_KEY}
    private_key: |
      hush four
      hush five
last: 1.5
""",
    ".hermes/.env": """\
# Get one at: https://example.com/keys
export API_KEY = hush1  # odd spacing
# OLD_KEY=hush-in-comment
WHO=\u00a0'hush two'
PEM="hush three
hush four"
DATABASE_URL=postgres://ana:hush5@db/shop
BASE_URL=https://example.com/v1
DEBUG=true
PORT=8080
EMPTY=
""",
}


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def document_of(name, text):
    agent = "opencode" if "opencode" in name else "claude"
    return Document("local", Scoped(name, name, agent, "", True), text, Masks("salt"))


def leaks(text):
    return "hush" in text or "99887766" in text
