"""How to run each real agent CLI offline, against tools/fake_model.py."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Cli:
    """In the environment and the files, $url is the server and $project the working folder."""

    kind: str
    one_turn: str  # The arguments, before the prompt, that run a turn with tools allowed.
    environ: dict[str, str]
    files: dict[str, str]


CLAUDE = Cli(
    "claude",
    "--model claude-sonnet-4-6 --permission-mode default --allowedTools=Write,Bash -p",
    {
        "ANTHROPIC_BASE_URL": "$url",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    },
    {
        ".claude.json": json.dumps(
            {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy"]},
                "projects": {"$project": {"hasTrustDialogAccepted": True}},
            }
        )
    },
)

CODEX = Cli(
    "codex",
    "exec",
    {"FAKE_KEY": "dummy"},
    {
        ".codex/config.toml": """
model = "gpt-5.5"
model_provider = "fake"
approval_policy = "never"
sandbox_mode = "danger-full-access"  # Its sandbox needs user namespaces, which containers lack.
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
tui.show_tooltips = false
notice.model_migrations = { "gpt-5.5" = "gpt-6-sol" }
projects."$project".trust_level = "trusted"

[model_providers.fake]
name = "fake"
base_url = "$url/v1"
env_key = "FAKE_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
    },
)

OPENCODE = Cli(
    "opencode",
    "run",
    {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    },
    {
        ".config/opencode/opencode.json": json.dumps(
            {
                "model": "anthropic/claude-sonnet-4-6",
                "share": "disabled",
                "provider": {"anthropic": {"options": {"baseURL": "$url/v1", "apiKey": "dummy"}}},
            }
        )
    },
)

GEMINI = Cli(
    "gemini",
    "--approval-mode yolo -p",
    {
        "GOOGLE_GEMINI_BASE_URL": "$url",
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
    {
        ".gemini/settings.json": json.dumps(
            {
                "model": {"name": "gemini-3.1-pro-preview"},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {
                    "enableAutoUpdate": False,
                    "enableAutoUpdateNotification": False,
                    "maxAttempts": 1,  # Or it retries a 429 for minutes.
                },
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
                "tools": {"useRipgrep": False},
            }
        )
    },
)

HERMES = Cli(
    "hermes",
    "chat -Q -q",
    {},
    {
        ".hermes/.env": "OPENAI_API_KEY=dummy\n",
        ".hermes/.no-bundled-skills": "",
        ".hermes/config.yaml": """
model:
  provider: custom
  default: demo-large
  base_url: $url/v1
  api_key: $${OPENAI_API_KEY}
  context_length: 1000000
  supports_vision: true
model_catalog: {enabled: false}
security: {tirith_enabled: false, allow_lazy_installs: false}
lsp: {enabled: false}
curator: {enabled: false}
memory: {nudge_interval: 0}
skills: {creation_nudge_interval: 0}
agent: {environment_probe: false, verify_on_stop: false, api_max_retries: 1}
kanban: {dispatch_in_gateway: false, auto_decompose: false}
""",
    },
)

# Those that the shared tests run on. Hermes differs much: see test_hermes.py.
CLIS = {cli.kind: cli for cli in (CLAUDE, CODEX, OPENCODE, GEMINI)}
