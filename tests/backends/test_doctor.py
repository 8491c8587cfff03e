import asyncio

from okami_desktop.runtime.backends.address import token_name
from okami_desktop.runtime.vault import Vault
from tests.backends.samples import LEAST
from tests.backends.server import TOKEN, Server
from tests.sandbox import NO_AGENTS


async def test_doctor_asks_each_backend_and_names_what_is_wrong(sandbox):
    async with Server(LEAST | {"agents": 3}) as server:
        Vault(sandbox.folder).put(token_name("shop", server.url), TOKEN)
        urls = {"shop": server.url, "locked": server.url, "typo": "ftp://127.0.0.1"}
        config = "".join(f'[backends.{name}]\nurl = "{url}"\n' for name, url in urls.items())
        (sandbox.data / "config.toml").write_text(config)
        report = await asyncio.to_thread(sandbox.json, "doctor", **NO_AGENTS)
    links = {each["name"]: each["link"] for each in report["backends"]}
    assert links == {"shop": "up", "locked": "down", "typo": "down"}
    fixes = {each["message"]: each["fix"] for each in report["problems"]}
    assert "shop: agents should be a list, but is a number." in fixes
    assert "Change its token in Hosts." in fixes.values() and TOKEN not in str(report)
