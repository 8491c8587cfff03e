import asyncio

from okami_desktop.domain.secrets import MASK, learn
from okami_desktop.runtime.api.http import streams
from tests.api.served import client, served, serving, without_agents
from tests.sandbox import eventually
from tests.tasks.owner import configure


async def new_task(api, cwd, **fields) -> str:
    reply = await api("POST", "/api/tasks", {"cwd": str(cwd), "agent": "scripted"} | fields)
    assert reply.status == 201, reply.body
    return f"/api/tasks/{reply.body['task']['id']}"


async def send(api, task, content):
    reply = await api("POST", f"{task}/messages", {"content": content})
    assert reply.status == 202, reply.body
    return reply.body


def has_ended(frame):
    return frame.event == "run" and frame.data["status"] != "running"


def has_text(frame):
    return frame.event == "message" and frame.data["pending"] and frame.data["content"]


def told(frames):
    return [(f.event, f.data.get("content", f.data.get("status"))) for f in frames]


async def turn(api, task, content):
    async with api.stream(f"{task}/events") as events:
        await events.next()
        await send(api, task, content)
        return await events.until(has_ended)


async def test_a_task_from_its_making_to_its_deletion(api, sandbox, tmp_path):
    task = await new_task(api, f" {sandbox.home} ")
    made = (await api.get(task))["task"]
    expected = {"project": "home", "messages": [], "running": False, "nativeSessionId": None}
    assert made | expected == made and made["cwd"] == str(sandbox.home)

    async with api.stream(f"{task}/events") as events:
        assert (await events.next())[:2] == ("ready", {"running": False})
        sent = await send(api, task, f"say One\nuntil {tmp_path}/go\nsay  two")
        frames = await events.until(has_text)
        for method, path in (("POST", f"{task}/messages"), ("DELETE", task)):
            assert (await api(method, path, {"content": "More"})).problem == (409, "TASK_BUSY")
        assert (await api("PATCH", task, {"cwd": "/"})).problem == (409, "TASK_BUSY")
        (tmp_path / "go").touch()
        frames += await events.until(has_ended)
        assert told(frames)[1:4] == [("message", ""), ("run", "running"), ("message", "One")]
        assert told(frames)[-2:] == [("message", "One two"), ("run", "completed")]
        assert [f.data["id"] for f in frames[:2]] == [sent["user"]["id"], sent["assistant"]["id"]]

        (listed,) = (await api.get("/api/tasks"))["tasks"]
        assert listed["messages"] == [frames[0].data, frames[-2].data]
        assert listed["title"].startswith("say One until") and len(listed["title"]) == 48
        assert listed["nativeSessionId"].startswith("scripted-")
        moved = (await api("PATCH", task, {"cwd": str(tmp_path), "archived": True})).body["task"]
        assert (moved["nativeSessionId"], moved["archived"]) == (None, True)
        assert moved["project"] == tmp_path.name and "messages" not in moved
        assert (await api("DELETE", task)).status == 204
        assert await events.next() is None
    assert (await api("GET", task)).problem == (404, "TASK_NOT_FOUND")


async def test_what_cannot_run_is_refused_before_anything_is_stored(api, sandbox):
    for cwd in ("relative", "/no/such/folder", "/etc/passwd", "/a\0b"):
        reply = await api("POST", "/api/tasks", {"cwd": cwd, "agent": "scripted"})
        assert reply.problem == (422, "WORKDIR_UNAVAILABLE")
    (folder := sandbox.home / "gone").mkdir()
    task = await new_task(api, folder)
    blank = await api("POST", f"{task}/messages", {"content": " \n"})
    assert blank.problem == (400, "INVALID_CONTENT")
    configure(sandbox, text="[commands]\nscripted = '/no/such/program'")
    await eventually(lambda: api.runtime.settings.value.commands)
    missing = await api("POST", f"{task}/messages", {"content": "Hi"})
    assert missing.problem == (422, "AGENT_UNAVAILABLE")
    folder.rmdir()
    gone = await api("POST", f"{task}/messages", {"content": "Hi"})
    assert gone.problem == (422, "WORKDIR_UNAVAILABLE")
    assert (await api.get(task))["task"]["messages"] == []


async def test_of_messages_sent_at_once_one_is_taken(api, sandbox):
    task = await new_task(api, sandbox.home)
    sending = (api("POST", f"{task}/messages", {"content": "wait"}) for _each in range(5))
    assert sorted(r.status for r in await asyncio.gather(*sending)) == [202, 409, 409, 409, 409]


async def test_interrupting_keeps_the_text_and_a_failure_is_marked(api, sandbox):
    task = await new_task(api, sandbox.home)
    idle = await api("POST", f"{task}/interrupt")
    assert (idle.status, idle.body["accepted"]) == (409, False)
    async with api.stream(f"{task}/events") as events:
        await send(api, task, "say Half\nwait")
        await events.until(has_text)
        async with api.stream(f"{task}/events") as late:
            assert (await late.next()).data == {"running": True}
            assert told([await late.next()]) == [("message", "Half")]
        assert (await api("POST", f"{task}/interrupt")).body == {"accepted": True}
        *_before, message, _run = await events.until(has_ended)
        assert (message.data["content"], message.data["error"]) == ("Half", False)
    *_before, message, run = await turn(api, task, "die Out of cheese")
    assert message.data["error"] and "Out of cheese" in message.data["content"]
    assert (run.data["status"], run.data["exitCode"]) == ("failed", 1)


async def test_a_message_that_waits_for_a_free_place_counts_as_running(sandbox):
    configure(sandbox, text="[tasks]\nparallel_runs = 1")
    async with served(without_agents(sandbox)) as api:
        first, task = await new_task(api, sandbox.home), await new_task(api, sandbox.home)
        await send(api, first, "wait")
        async with api.stream(f"{task}/events") as events:
            sent = await send(api, task, "say Taken back")
            assert (await api("POST", f"{task}/messages", {"content": "x"})).status == 409
            await events.until(lambda frame: frame.data.get("pending"))
            api.runtime.tasks.unqueue(sent["user"]["taskId"], sent["user"]["id"])  # In the window.
            assert (await events.until(has_ended))[0].data["id"] == sent["assistant"]["id"]
            for content in ("say Never", "say Nor this"):
                sent = await send(api, task, content)
                await api("POST", f"{task}/interrupt")
                *_before, message, run = await events.until(has_ended)
                assert (message.data["id"], run.data["status"]) == (
                    sent["assistant"]["id"],
                    "interrupted",
                )
            await api("POST", f"{first}/interrupt")
            for words in ("Now", "Again"):  # Those that were stopped are not told of anew.
                await send(api, task, f"say {words}")
                frames = told(await events.until(has_ended))
                assert (frames[0], frames[-2]) == (("message", f"say {words}"), ("message", words))
            assert (await api.get(task))["task"]["messages"][-1]["content"] == "Again"


async def test_a_request_is_shown_and_answered(api, sandbox):
    task = await new_task(api, sandbox.home)
    async with api.stream(f"{task}/events") as events:
        await send(api, task, "run rm -r build")
        (asked,) = (await events.until(lambda f: f.event == "requests"))[-1].data["requests"]
        assert (await api.get(task))["task"]["requests"] == [asked]
        assert (asked["kind"], asked["text"]) == ("permission", "rm -r build")
        answer = "POST", f"{task}/requests/{asked['id']}", {"allow": False}
        assert (await api(*answer)).status == 202
        assert ("message", "reject_once") in told(await events.until(has_ended))
    assert (await api(*answer)).problem == (404, "REQUEST_NOT_FOUND")


async def test_no_part_of_a_secret_shows_while_an_answer_grows(api, sandbox):
    learn(["plum-81-quince-4"])
    task = await new_task(api, sandbox.home)
    for begun, shown in (
        ("Use plum-81-quinc", "Use "),
        ("Try https://ana:hunter2", "Try https://ana:"),
        ('Set password="my long pa', 'Set password="'),
        ("See https://example.com/a, a plu", "See https://example.com/a, a plu"),
    ):
        async with api.stream(f"{task}/events") as events:
            await send(api, task, f"say {begun}\nwait")
            assert (await events.until(has_text))[-1].data["content"] == shown
            await api("POST", f"{task}/interrupt")
            assert (await events.until(has_ended))[-2].data["content"] == shown


async def test_the_list_follows_each_change_and_each_new_secret(api, sandbox):
    async def listed():
        (task,) = (await api.get("/api/tasks"))["tasks"]
        return task["title"], [message["content"] for message in task["messages"]]

    task = await new_task(api, sandbox.home, title="One")
    assert await listed() == ("One", [])
    await api("PATCH", task, {"title": "Two"})
    assert await listed() == ("Two", [])
    await turn(api, task, "say fig-52-medlar-9")
    assert await listed() == ("Two", ["say fig-52-medlar-9", "fig-52-medlar-9"])
    learn(["fig-52-medlar-9"])
    assert await listed() == ("Two", [f"say {MASK}", MASK])
    assert "messages" not in (await api.get("/api/tasks", messages="false"))["tasks"][0]


async def test_a_stream_goes_on_from_any_id_without_loss_or_repeats_also_after_a_kill(sandbox):
    configure(sandbox)
    with serving(without_agents(sandbox)) as server:
        async with client(server.url) as api:
            task = await new_task(api, sandbox.home)
            async with api.stream(f"{task}/events") as events:
                frames = [await events.next()]
                for content in ("say a|b|c", "say sk-ant-api03-0123456789", "say Cut\nhang"):
                    await send(api, task, content)
                    frames += await events.until(has_text if "hang" in content else has_ended)
        server.kill()
    assert "0123456789" not in str(frames)
    with serving(without_agents(sandbox)) as server:
        async with client(server.url) as api:
            # A finished answer is told once, whole.
            lasting = [frame for frame in frames if not has_text(frame)]
            for seen in frames:
                headers = {"Last-Event-ID": seen.id}
                async with api.stream(f"{task}/events", headers=headers) as events:
                    ready, *rest = await events.until(
                        lambda f: f.data.get("status") == "interrupted"
                    )
                assert (ready.id, ready.data) == (seen.id, {"running": False})
                missed = [f for f in frames[frames.index(seen) + 1 :] if f in lasting]
                assert told(rest) == [*told(missed), ("message", "Cut"), ("run", "interrupted")]
            bad = await api("GET", f"{task}/events", headers={"Last-Event-ID": "x"})
            assert bad.problem == (400, "INVALID_LAST_EVENT_ID")


async def test_a_reader_that_takes_nothing_holds_up_nobody_and_is_dropped(
    api, sandbox, monkeypatch
):
    monkeypatch.setattr(streams, "STALLED_S", 1)
    task, watched = await new_task(api, sandbox.home), api.runtime.tasks.book.watched
    host, port = api.url.removeprefix("http://").split(":")
    _reader, stalled = await asyncio.open_connection(host, port)
    head = f"Host: {host}\r\nAuthorization: Bearer {api.token}"
    stalled.write(f"GET {task}/events HTTP/1.1\r\n{head}\r\n\r\n".encode())
    await eventually(lambda: watched)
    for _each in range(6):  # More than the system's buffers take.
        frames = await turn(api, task, "say " + "x" * 900_000)
        assert len(frames[-2].data["content"]) == 900_000
    await eventually(lambda: not watched)
    stalled.close()
