import json

from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.backends.address import STATE_PATH, token_name
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.vault import Vault
from tests.api.served import TOKEN, client, served, serving, without_agents
from tests.backends.server import add, hurry, seen
from tests.sandbox import Sandbox, eventually
from tests.window.driver import LiveClaude


async def test_two_okamis_watch_each_other_without_an_echo(sandbox, tmp_path, monkeypatch):
    hurry(monkeypatch)
    far = Sandbox(tmp_path / "far")
    (claude := LiveClaude(far.home)).prompt("Far away work")
    claude.answer("On it", output=42)
    claude.status("busy")
    async with served(without_agents(sandbox)) as here:
        keys, backends = here.runtime.service(Keys), here.runtime.service(Backends)
        token, key = await keys.create("far", ["read"], "tests")
        Vault(far.folder).put(token_name("near", here.url), token)
        (far.data / "config.toml").write_text(f'[backends.near]\nurl = "{here.url}"\n')
        await here("PUT", "/api/mission-control/apps/n", {"name": "Near shop", "url": "n.invalid"})
        with serving(without_agents(far)) as process:
            await add(backends, process.url, "far", TOKEN)
            await eventually(lambda: any(k.id == key.id and k.last_used_at for k in keys.all.value))
            async with client(process.url) as there:
                doc = {"title": "Far notes", "content": "# Hello"}
                await there("PUT", "/api/mission-control/docs/notes", doc)
                state = await seen(
                    backends,
                    lambda s: s.contents.docs and s.contents.agents and s.contents.sessions,
                    "far",
                )
                theirs, ours = [json.dumps(await api.get(STATE_PATH)) for api in (there, here)]
            assert state.is_streaming and state.contents.problems == ()
            assert [(a.name, a.status) for a in state.contents.state.agents] == [
                ("Far away work", "working")
            ]
            assert "Far" in theirs and "Near" not in theirs
            assert "Near" in ours and "Far" not in ours
        down = await seen(backends, lambda state: state.is_stale, "far")
        assert down.contents.docs == state.contents.docs and here.failures == []
