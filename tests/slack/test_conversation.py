import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.events import When
from okami_desktop.domain.tasks import Phase, Prompt
from okami_desktop.domain.team import Hire
from okami_desktop.runtime.api.agent_tools import all_tools
from okami_desktop.runtime.api.tooling import Use
from okami_desktop.runtime.scheduler.service import Scheduler
from tests.sandbox import NO_AGENTS, eventually
from tests.slack.conftest import SWITCHED_ON, bridged, heard
from tests.slack.workspace import BOT, STRANGER, buttons, verbatim

REPLY = "/api/slack/reply"


def asking(slack, command):
    return eventually(
        lambda: next((p for p in slack.posts if buttons(p) and command in verbatim(p)), None)
    )


async def working(api):
    """The assistant's task, once it is in a turn."""
    member = await eventually(lambda: api.teams.members.value.get("ea"))
    await eventually(lambda: api.runtime.tasks.cards[member.task_id].live.phase is Phase.WORKING)
    return member.task_id


async def test_only_what_allowed_people_address_to_it_reaches_the_assistant(api, slack):
    for event in (
        slack.message("unheard", user=STRANGER),
        slack.message("unheard", channel="C1"),
        slack.message("unheard", channel="C1", thread_ts="1.0"),
        slack.message("unheard", bot_id="B2"),
        slack.message("unheard", user=BOT),
        slack.message("unheard", subtype="channel_join"),
        {"type": "message", "subtype": "message_changed", "channel": "D1", "ts": "2.0"},
        {"type": "reaction_added"},
    ):
        await slack.deliver(event)
    mention = slack.message(f"<@{BOT}> say **One** &lt;!channel&gt;", channel="C1")
    for envelope in [
        await slack.offer(mention),
        await slack.offer(mention | {"type": "app_mention"}),
    ]:
        await slack.acked(envelope)
    await eventually(lambda: slack.posts)
    thread = {"channel": "C1", "thread_ts": mention["ts"]}
    await slack.say("unheard", user=STRANGER, **thread)
    await slack.say("say Two", subtype="file_share", files=[{"name": "plan.pdf"}], **thread)
    await eventually(lambda: len(slack.posts) == 2)
    direct = await slack.say("say Three")
    await eventually(lambda: slack.texts(direct) == ["Three"])
    assert slack.texts(mention["ts"]) == ["*One* &lt;!channel&gt;", "Two"]
    assert all(p["parse"] == "none" and not p["unfurl_links"] for p in slack.posts)
    told = heard(api)
    assert told.count("[SLACK MESSAGE]") == 3 and "unheard" not in told
    assert "Ana Souza" in told and "plan.pdf" in told
    assert [t.who for t in api.slack.journal.value if t.kind == "ignored"] == [STRANGER] * 2


async def test_a_restart_repeats_no_message_and_loses_no_answer(environ, slack, sandbox):
    def count_stored():
        with closing(sqlite3.connect(sandbox.folder.state)) as db:
            stored.append(
                sum(
                    b"say Once" in bytes(data)
                    for (data,) in db.execute("SELECT data FROM document")
                )
            )

    stored, event, slack.on_ack = [], slack.message("say Once"), count_stored
    slack.faults["chat.postMessage"] = [503] * 1000
    async with bridged(environ, slack):
        await slack.deliver(event)
        assert stored == [1]
        await eventually(lambda: len(slack.faults["chat.postMessage"]) < 999)
    slack.faults.clear()
    async with bridged(environ, slack) as api:
        await slack.deliver(event, retry_attempt=1, retry_reason="timeout")
        await slack.deliver(slack.message("say Next", thread_ts=event["ts"]), retry_attempt=2)
        await eventually(lambda: len(slack.posts) == 2)
        assert slack.texts(event["ts"]) == ["Once", "Next"] and heard(api).count("say Once") == 1


async def test_a_reply_goes_only_to_a_thread_that_asked_and_not_twice(api, slack, tmp_path):
    thread = await slack.say(f"until {tmp_path}/go\nsay I have replied.")
    assistant = await working(api)
    body = {"channel": "D1", "thread_ts": thread, "text": "word " * 1000}
    assert (await api("POST", REPLY, body | {"channel": "C1"})).problem == (403, "UNKNOWN_THREAD")
    slack.faults["chat.postMessage"] = ["not_in_channel"]
    refused = await api("POST", REPLY, body)
    assert (refused.status, refused.body["ok"]) == (502, False)
    assert "Invite the app" in refused.body["error"]["message"]
    assert (await api("POST", REPLY, body)).body == {"ok": True, "messages": 2}
    is_offered = all_tools()["slack_reply"].is_offered
    assert is_offered(Use(api.runtime, assistant)) and not is_offered(Use(api.runtime, ""))

    (tmp_path / "go").touch()
    api.runtime.tasks.send(assistant, Prompt("say Said in the window"))
    await slack.say("say Last", thread_ts=thread)
    await eventually(lambda: "Last" in slack.texts(thread))
    assert [text[:4] for text in slack.texts(thread)] == ["word", "word", "Last"]


async def test_a_turn_for_two_threads_tells_neither_the_others_answer(api, slack, tmp_path):
    first = await slack.say(f"until {tmp_path}/go\nsay First")
    await working(api)
    private, public = await slack.say("say Private"), await slack.say(f"<@{BOT}> hi", channel="C1")
    (tmp_path / "go").touch()
    await eventually(lambda: slack.texts(private) and slack.texts(public))
    assert slack.texts(first) == ["First"] and "Private" not in slack.texts(public)[0]
    assert heard(api).count("still has no answer") == 2


async def test_a_workers_request_and_result_reach_the_thread_that_asked(api, slack, sandbox):
    def hire(name, task):
        return api.teams.spawn(Hire(name=name, task=task, agent="scripted"), by=assistant)

    thread = await slack.say(f"until {sandbox.home}/go\nsay On it")
    assistant = await working(api)
    await hire("builder", "run make && echo '<!here>'\nsay \\nsay Built")
    (sandbox.home / "go").touch()
    await eventually(lambda: "On it" in slack.texts(thread))
    await hire("other", "run private")  # Not in a turn of Slack's.
    post = await asking(slack, "make && echo '<!here>'")
    assert post["thread_ts"] == thread and "builder" in post["text"]

    await slack.press(post, "allow", user=STRANGER)
    await eventually(lambda: slack.whispers)
    builder = api.runtime.tasks.cards[api.teams.find("builder").task_id]
    assert builder.live.requests and slack.whispers[0]["user"] == STRANGER
    await slack.press(post, "for_task")
    await eventually(lambda: "Built" in slack.texts(thread) and slack.updates)
    assert api.runtime.tasks.cards[builder.id].task.grants == ("run:make && echo '<!here>'",)
    assert not buttons(slack.updates[0]) and "by Ana Souza" in str(slack.updates[0])
    api.runtime.tasks.send(builder.id, Prompt("run private too"))
    for task_id in (builder.id, api.teams.find("other").task_id):
        await eventually(lambda task_id=task_id: api.runtime.tasks.cards[task_id].live.requests)
    await slack.press(post, "allow")
    await eventually(lambda: "no longer waits" in slack.whispers[-1]["text"])
    assert "private" not in str(slack.posts)


async def test_only_an_event_booked_for_a_thread_answers_there(api, slack, tmp_path):
    scheduler = api.runtime.service(Scheduler)
    thread = await slack.say(f"until {tmp_path}/go\nsay Booked")
    await working(api)
    reminder = await scheduler.post("ea", "ea", "say Tea time", When(2**62))
    (tmp_path / "go").touch()
    await eventually(lambda: slack.posts)
    await scheduler.post("user", "ea", "say Not for Slack")
    await eventually(lambda: "Not for Slack" in heard(api))
    await scheduler.run_now(reminder.id)
    await eventually(lambda: "Tea time" in slack.texts(thread))
    assert slack.texts(thread) == ["Booked", "Tea time"]


async def test_a_thread_is_told_when_there_is_no_assistant_to_be_had(sandbox, slack):
    (Path(sandbox.folder.settings)).write_text(SWITCHED_ON)
    missing = {name: str(sandbox.home / "missing") for name in NO_AGENTS}
    async with bridged(sandbox.environ | missing, slack) as api:
        thread = await slack.say("hello")
        (answer,) = await eventually(lambda: slack.texts(thread))
        assert "did not get this message: No agent is installed" in answer and not api.failures


async def test_a_denial_and_a_failure_are_told_in_the_thread(api, slack):
    thread = await slack.say("run API_TOKEN=abcd1234 ./deploy")
    post = await asking(slack, "./deploy")
    await slack.press(post, "allow")  # It was not offered, since a part is hidden.
    await eventually(lambda: slack.whispers)
    await slack.press(post, "deny", note={"type": "plain_text_input", "value": None})
    await eventually(lambda: "reject_once" in slack.texts(thread))
    assert "abcd1234" not in str(slack.posts)

    await slack.say("die Out of memory", thread_ts=thread)
    await eventually(lambda: "Out of memory" in slack.texts(thread)[-1])


async def test_a_message_that_cannot_be_stored_is_left_for_slack_to_send_again(api, slack):
    event, tasks = slack.message("say Stored"), api.runtime.tasks
    with patch.object(tasks.book.store, "write", side_effect=OkamiError("The disk is full.")):
        unstored = await slack.offer(event)
        await eventually(lambda: api.slack.journal.value)
    await tasks.book.saved()
    await slack.deliver(event, retry_attempt=1)
    await eventually(lambda: slack.posts)
    assert unstored not in slack.acks and heard(api).count("say Stored") == 1


async def test_a_thread_is_told_that_it_waits_for_the_spend_cap(api, slack):
    await api.teams.assistant()
    with patch.object(api.teams, "is_held", return_value=True):
        thread = await slack.say("say Later")
        await eventually(lambda: slack.posts)
    api.runtime.service(Scheduler).look()
    await eventually(lambda: "Later" in slack.texts(thread))
    assert slack.texts(thread) == ["Waits until the team's spend cap is raised", "Later"]
