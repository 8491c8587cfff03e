import json
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from okami_desktop.domain.backends import Fault
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Backend
from okami_desktop.runtime.backends import client
from okami_desktop.runtime.backends.address import base_url
from tests.backends.samples import BAKERY, LEAST
from tests.backends.server import TOKEN, Server, add, seen
from tests.sandbox import eventually


def has_agents(count):
    return lambda state: len(state.contents.agents) == count


def vault_of(runtime):
    return json.loads((Path(runtime.folder.path) / "secrets.json").read_text())


async def test_it_streams_falls_back_to_polling_and_returns(backends, server):
    assert (await add(backends, server.url)).is_streaming
    server.change({"status": {"healthy": False}, "agents": [{"id": "last"}]})
    assert (await seen(backends, has_agents(1))).is_unhealthy
    assert server.asked("state") == 1  # The trial.

    told = []
    backends.states.subscribe(told.append)
    server.has_stream = False
    server.end_streams()
    await seen(backends, lambda state: "HTTP 404" in state.stream_cause)
    server.change(BAKERY)
    assert not (await seen(backends, has_agents(2))).is_streaming
    count, polls = len(told), server.asked("state")
    await eventually(lambda: server.asked("state") > polls + 2)
    assert len(told) == count

    server.has_stream = True
    await seen(backends, lambda state: state.is_streaming)
    assert not any(state.is_stale for (state,) in told)


async def test_an_outage_keeps_the_last_data_with_its_age_and_cause(backends, server):
    began_ms = now_ms()
    up = await add(backends, server.url)
    await server.stop()
    down = await seen(backends, lambda state: "Connection refused" in state.cause)
    assert down.is_stale and down.fault is Fault.UNREACHABLE and down.contents is up.contents
    assert began_ms <= down.seen_ms <= now_ms()
    server.state = LEAST
    async with server:
        back = await seen(backends, lambda state: state.is_streaming and not state.is_stale)
        assert not back.contents.agents and not back.cause


async def test_a_silent_stream_is_given_up(backends, server, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_S", 0.3)
    await add(backends, server.url)
    server.state, server.has_stream = LEAST, False  # The open stream is told nothing.
    assert not (await seen(backends, has_agents(0))).is_streaming


async def test_errors_and_nonsense_in_the_stream_mark_it_stale_until_it_recovers(backends, server):
    up = await add(backends, server.url)
    server.send("error", '{"message": "ssh timed out"}')
    failing = await seen(backends, lambda state: state.is_stale)
    assert (failing.cause, failing.contents) == ("ssh timed out", up.contents)
    server.send("heartbeat", '{"t": 1}')
    await seen(backends, lambda state: state == up)
    server.change("{broken")
    server.send("heartbeat", '{"t": 2}')
    failing = await seen(backends, lambda state: "not JSON" in state.cause)
    assert failing.is_stale and failing.contents is up.contents
    server.change(BAKERY)
    await seen(backends, lambda state: state == up)


async def test_a_state_that_is_too_large_is_refused(backends, server, monkeypatch):
    up = await add(backends, server.url)
    monkeypatch.setattr(client, "MOST_BYTES", 1_000_000)
    server.change(BAKERY | {"filler": "x" * 1_000_000})
    down = await seen(backends, lambda state: state.is_stale)
    assert "larger than 1 MB" in down.cause and down.contents is up.contents


async def test_a_backend_with_only_a_stream_can_be_added(backends, server):
    server.has_state = False
    assert len((await add(backends, server.url)).contents.agents) == 2


async def test_a_wrong_token_is_said_as_such_and_stores_nothing(runtime, backends, server):
    with pytest.raises(OkamiError, match=r"refused the token. \(HTTP 401: No such key: …\)"):
        await add(backends, server.url, token="stale-crumb-17")
    with pytest.raises(OkamiError, match="needs a token"):
        await add(backends, server.url, token="")
    assert not runtime.settings.value.backends

    await add(backends, f" {server.url}/api/mission-control/state ", token=f"Bearer {TOKEN}\n")
    server.token = "fresh-loaf-2290"
    server.end_streams()
    await seen(backends, lambda state: state.fault is Fault.REFUSED)
    book = await backends.book()
    await book.save(await book.test("bakery", server.url, server.token, is_new=False))
    await seen(backends, lambda state: not state.is_stale)
    assert list(vault_of(runtime).values()) == [server.token]
    assert server.token not in Path(runtime.folder.settings).read_text()
    await book.remove("bakery")
    assert backends.states.value == () and vault_of(runtime) == {}


async def test_the_token_goes_to_its_own_origin_alone(runtime, backends, server):
    await add(backends, server.url)
    async with Server(LEAST, token="") as other:
        server.redirect = other.url
        server.end_streams()
        await seen(backends, lambda state: f"redirects to {other.url}" in state.cause)
        assert other.requests == []

        moved = {"bakery": Backend(other.url)}
        await runtime.change_settings(replace(runtime.settings.value, backends=moved))
        assert backends.get("bakery").contents is None
        await seen(backends, lambda state: not state.is_stale)
        await (await backends.book()).test("bakery", other.url, "", is_new=False)
        assert {token for _route, token in other.requests} == {""}


async def test_a_mistyped_address_in_the_file_spoils_only_its_own_backend(
    runtime, backends, server
):
    await add(backends, server.url)
    both = runtime.settings.value.backends | {"odd": Backend("ftp://127.0.0.1")}
    await runtime.change_settings(replace(runtime.settings.value, backends=both))
    await seen(backends, lambda state: "http or https" in state.cause, "odd")
    await (await backends.book()).remove("odd")
    assert [state.is_streaming for state in backends.states.value] == [True]
    assert server.asked("stream") == 1


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        ("Local", "{url}", "is taken"),
        ("my shop", "{url}", "up to 40"),
        ("shop", "{url}/?token=1", "without the part"),
        ("shop", "http://ada:pw@127.0.0.1:{port}", "user name and password"),
        ("shop", "{url}/panel", "nothing at /panel/api/mission-control/state"),
        ("shop", "https://127.0.0.1:{port}", "TLS failed"),
    ],
)
async def test_bad_input_is_refused_with_its_cause(backends, server, name, url, cause):
    with pytest.raises(OkamiError, match=cause):
        await add(backends, url.format(url=server.url, port=server.port), name)


async def test_a_token_crosses_a_network_unencrypted_only_by_consent(backends, server, monkeypatch):
    monkeypatch.setattr("okami_desktop.runtime.backends.address.is_loopback", lambda url: False)
    book = await backends.book()
    with pytest.raises(OkamiError, match="Plain http"):
        await book.test("shop", server.url, TOKEN, is_new=True)
    assert server.requests == []
    tested = await book.test("shop", server.url, TOKEN, is_new=True, may_be_unencrypted=True)
    assert tested.contents.agents


def test_nobody_without_a_backend_pays_for_the_network_stack():
    modules = ["runtime.backends.standing", "views.overview.view", "views.hosts.view"]
    code = "; ".join(f"import okami_desktop.{each}" for each in modules)
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}, sys; print(*sys.modules)"])
    assert {b"aiohttp", b"okami_desktop.domain.contract"}.isdisjoint(loaded.split())


def test_addresses_are_taken_as_people_paste_them():
    assert base_url("localhost:3001/api/") == "http://localhost:3001"
    assert base_url("api.example.com/team/#kanban") == "https://api.example.com/team"
