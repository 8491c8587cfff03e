"""A key of no known shape, which a provider echoed."""

import asyncio
import json
import logging

import pytest

from okami_desktop.domain.secrets import MASK, learn, mask
from okami_desktop.domain.secrets_finding import secret_values
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime import known_secrets
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.logs.own import keep_log
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.vault import Vault
from tests.logs.test_stream import append
from tests.sandbox import eventually
from tests.ssh.server import SshServer
from tests.window.driver import LiveClaude

KEY = "plum7-orchard/42+kite"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".gemini/.env", f"\ufeffexport ACME_KEY = {KEY} # mine\r\n"),
        (".hermes/.env", f"DATABASE_URL=x\nBOT_TOKEN_2='{KEY}'"),
        (".hermes/config.yaml", f"providers:\n  a:\n    api_key: {KEY}\n"),
        (".codex/config.toml", f'[a]\nhttp_headers = {{ Authorization = "Bearer {KEY}" }}'),
        (".codex/auth.json", json.dumps({"tokens": {"refresh_token": KEY}})),
        (".claude/.credentials.json", json.dumps({"accessToken": KEY}).replace("/", "\\/")),
        (".claude.json", json.dumps({"args": ["--api-key", KEY]}, indent=2)),
        (".local/share/opencode/auth.json", json.dumps({"acme": {"type": "api", "key": KEY}})),
    ],
)
def test_learned_from_each_kind_of_file(sandbox, name, text):
    append(sandbox.home / name, text)
    assert KEY in mask(f"bad {KEY}.")
    known_secrets.learn_host(LocalHost(sandbox.environ))
    assert mask(f"bad {KEY}.") == f"bad {MASK}."
    assert mask("?k=plum7-orchard%2F42%2Bkite") == f"?k={MASK}"


def test_a_generated_value_is_learned_whatever_its_variable_is_called(sandbox):
    secret = ["lynxAmber31fjord", "ibisCobalt88dune-x", "Zq81mmPo02LkeeRt77"]
    plain = ["claude-sonnet-4-5-20250929", "0a1b2c3d4e5f60718", "/nix/store/0a1b2c3d4e5f6g7h8/bin"]
    append(sandbox.home / ".claude/settings.json", json.dumps({"env": {"ACME_LOGIN": secret[1]}}))
    append(
        sandbox.home / ".hermes/.env",
        f"ACME_SIGNING={secret[0]}\nHOOK_URL=https://a.example/services/T1/{secret[2]}\n"
        f"SMALL_ONE={plain[0]}\nCLIENT_ID={plain[1]}\nTOOL_BIN={plain[2]}\n",
    )
    known_secrets.learn_host(LocalHost(sandbox.environ))
    assert list(map(mask, secret + plain)) == [MASK] * 3 + plain


def test_short_and_harmless_values_stay():
    harmless = ["abc123", "changeme", "not-needed", "OPENAI_API_KEY", "${MY_TOKEN}", "~/.ssh/id_1"]
    learn([*harmless, "/run/secrets/db", "https://example.com/v1", "xxxxxxxxxxxxxx"])
    text = " ".join([*harmless, "/run/secrets/db https://example.com/v1 xxxxxxxxxxxxxx"])
    assert mask(text) == text
    others = b'{"key": "tab-7-name", "max_tokens": 12345678, "firstTokenDate": "2027-01-02"}'
    assert list(secret_values(others)) == []


def test_what_the_vault_hands_out_stays_out_of_our_own_log(sandbox, monkeypatch):
    vault = Vault(sandbox.folder)
    append(sandbox.data / "secrets.json", json.dumps({"a": KEY}))
    assert vault.get("a") == KEY
    monkeypatch.setattr(logging.root, "handlers", [])
    keep_log(sandbox.folder.log)
    logging.getLogger("a.b").error("refused", exc_info=ValueError(KEY))
    logging.root.handlers[0].close()
    assert (sandbox.data / "okami.log").read_text().endswith(f"refused\nValueError: {MASK}\n")
    vault.put("a", None)
    assert vault.get("a") is None


async def test_a_key_that_is_added_later(sandbox):
    settings = Observable(Settings())
    hosts = Hosts(sandbox.folder, LocalHost(sandbox.environ | {"A_TOKEN": "in-env-1234"}), settings)
    task = asyncio.ensure_future(known_secrets.keep_learning(hosts, settings))
    await eventually(lambda: mask("in-env-1234") == MASK)
    append(sandbox.home / ".gemini/.env", f"ACME_KEY={KEY}\n")
    await eventually(lambda: mask(KEY) == MASK)
    task.cancel()
    await asyncio.wait([task])


def test_no_command_prints_it_even_after_the_key_or_its_host_is_gone(sandbox, tmp_path):
    with SshServer(tmp_path / "server") as server:
        server.add_to(sandbox, "box")
        for home, key in ((sandbox.home, KEY), (server.home, "far9-orchard-lamp")):
            append(home / ".claude/settings.json", json.dumps({"env": {"ACME_API_KEY": key}}))
            LiveClaude(home).prompt(f"Why was {key} rejected?")
        listed = sandbox.json("sessions")["sessions"]
    assert [session["title"] for session in listed] == [f"Why was {MASK} rejected?"] * 2
    (sandbox.home / ".claude/settings.json").unlink()
    found = sandbox.json("search", "rejected")
    assert found["total"] == 2 and "orchard" not in json.dumps(found)
