from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.slack import Link
from okami_desktop.runtime.slack import sockets, web
from okami_desktop.runtime.slack.service import Slack
from okami_desktop.runtime.teams.outfits import Outfits
from okami_desktop.runtime.teams.service import Teams
from tests.api.served import served
from tests.sandbox import NO_AGENTS, eventually
from tests.slack.workspace import ANA, APP_TOKEN, BOT_TOKEN, workspace
from tests.tasks.owner import configure

TOKENS = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
SWITCHED_ON = f'[slack]\nenabled = true\nallowed_users = ["{ANA.lower()}"]\n'
SCRIPTED = '[agent]\ndefault_command = "scripted"\n'


@pytest.fixture
async def slack(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(web, "POST_EVERY_S", 0)
    monkeypatch.setattr(sockets, "FIRST_RETRY_S", 0.01)
    async with workspace() as slack:
        yield slack


@asynccontextmanager
async def bridged(environ, slack, link=Link.CONNECTED):
    async with served(TOKENS | environ | slack.environ) as api:
        api.slack, api.teams = api.runtime.service(Slack), api.runtime.service(Teams)
        await reaches(api, link)
        yield api


def reaches(api, link):
    return eventually(lambda: api.slack.connection.value.link is link)


def heard(api):
    """All that the assistant has been told."""
    entries = api.runtime.tasks.book.store.messages(api.teams.find("ea").task_id, 0)[1]
    return "\n".join(entry.text for entry in entries if entry.role is Role.PROMPT)


@pytest.fixture
def environ(sandbox, monkeypatch):
    """The assistant is the scripted agent: each line of a message is a step for it."""
    # It takes neither a role nor MCP tools.
    monkeypatch.setattr(Outfits, "outfit", AsyncMock(side_effect=lambda _task, launch: launch))
    configure(sandbox, SWITCHED_ON + SCRIPTED)
    return NO_AGENTS | sandbox.environ


@pytest.fixture
async def api(environ, slack):
    async with bridged(environ, slack) as api:
        yield api
    assert not api.failures
