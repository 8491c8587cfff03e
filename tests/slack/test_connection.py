import subprocess
import sys
from itertools import pairwise

from okami_desktop.domain.slack import Link, Tokens
from okami_desktop.runtime.slack import sockets, web
from tests.sandbox import eventually
from tests.slack.conftest import SCRIPTED, TOKENS, bridged, reaches
from tests.slack.workspace import APP_TOKEN, BOT, BOT_TOKEN, STRANGER
from tests.tasks.owner import configure


async def test_it_comes_back_from_a_refresh_a_cut_an_outage_and_silence(
    environ, slack, monkeypatch
):
    async def reconnects(count):
        await eventually(lambda: len(slack.open_at_hello) >= count and len(slack.sockets) == 1)
        await reaches(api, Link.CONNECTED)
        await slack.say("hello", user=STRANGER)

    monkeypatch.setattr(sockets, "PING_S", 0.4)
    slack.faults["auth.test"] = [500]
    async with bridged(environ, slack) as api:
        links = []
        api.slack.connection.subscribe(lambda now: links.append(now.link))
        await slack.disconnect("refresh_requested")
        await reconnects(2)
        assert slack.open_at_hello == [0, 1] and links == [Link.CONNECTED]
        slack.faults["apps.connections.open"] = [503, "internal_error"]
        slack.cut()
        await reconnects(3)
        assert Link.RETRYING in links
        slack.deaf += slack.sockets
        await reconnects(4)
        assert (await api.get("/api/slack/health"))["ok"] and not api.failures
    await eventually(lambda: not slack.sockets)


async def test_it_stops_and_says_why_when_slack_refuses(environ, slack):
    async def stops(words):
        await reaches(api, Link.STOPPED)
        health = await api.get("/api/slack/health")
        assert not health["ok"] and words in health["cause"] and words in api.failures.pop()
        await eventually(lambda: not slack.sockets)
        slack.tokens = {BOT_TOKEN, APP_TOKEN}
        api.slack.reconnect()
        await reaches(api, Link.CONNECTED)

    async with bridged(environ, slack) as api:
        slack.tokens = {BOT_TOKEN}
        await slack.disconnect("warning")
        await stops("the app token (invalid_auth)")
        await slack.disconnect("link_disabled")
        await stops("Socket Mode is switched off")
        slack.tokens = {APP_TOKEN}
        await slack.offer({"type": "tokens_revoked", "tokens": {"bot": [BOT]}})
        await stops("the bot token (invalid_auth)")
        slack.faults["chat.postMessage"] = ["token_revoked"]
        thread = await slack.say("say Kept")
        await stops("the bot token (token_revoked)")
        await eventually(lambda: slack.texts(thread) == ["Kept"])


async def test_posts_keep_their_order_and_pace_through_a_rate_limit(api, slack, monkeypatch):
    monkeypatch.setattr(web, "POST_EVERY_S", 0.1)
    slack.faults["chat.postMessage"] = [None, 429]
    thread = await slack.say("say " + "\\n\\n".join(letter * 3000 for letter in "abc"))
    await eventually(lambda: len(slack.posts) == 3)
    assert slack.texts(thread) == [letter * 3000 for letter in "abc"]
    times = [at for method, at in slack.calls if method == "chat.postMessage"]
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert min(gaps) >= 0.09 and gaps[1] >= 1  # Lower bounds, which no load can break.


async def test_tokens_do_nothing_until_it_is_switched_on_and_stored_ones_win(sandbox, slack):
    configure(sandbox, SCRIPTED)
    environ = sandbox.environ | {"SLACK_BOT_TOKEN": "xoxb-0000-outdated"}
    async with bridged(environ, slack, Link.OFF) as api:
        body = {"channel": "C1", "thread_ts": "1.0", "text": "hi"}
        assert (await api("POST", "/api/slack/reply", body)).problem == (409, "SLACK_OFF")
        assert not slack.calls
        await api.slack.save_tokens(Tokens(f" {BOT_TOKEN}\n", APP_TOKEN))
        await api.slack.configure(enabled=True)
        await reaches(api, Link.CONNECTED)
        assert BOT_TOKEN not in (sandbox.data / "config.toml").read_text()
        inherited = api.runtime.host.run(["env"], 10).text
        assert "HOME=" in inherited and not any(name in inherited for name in TOKENS)
        await api.slack.configure(enabled=False)
        await eventually(lambda: not slack.sockets)


async def test_without_the_extra_it_says_how_to_install_it(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "slack_sdk", None)
    api.slack.reconnect()
    await reaches(api, Link.STOPPED)
    assert "pip install 'okami-desktop[slack]'" in api.failures.pop()


def test_the_routes_load_without_the_libraries_behind_them():
    code = "from okami_desktop.runtime.api.routes import slack, computer"
    code += "; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"slack_sdk", "Xlib", "PIL"} & set(loaded)
