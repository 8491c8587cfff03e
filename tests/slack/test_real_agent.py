import json
from contextlib import closing

from okami_desktop.runtime.desktop_control.service import DesktopControl
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import PATIENCE_S, Rig, okami, say
from tests.sandbox import eventually
from tests.slack.conftest import SWITCHED_ON, bridged
from tests.slack.workspace import buttons, verbatim
from tests.tasks.owner import configure
from tools.virtual_display import virtual_display


async def test_claude_code_replies_asks_and_sees_the_screen_from_a_thread(slack, tmp_path):
    with closing(Rig(tmp_path, CLIS["claude"])) as rig, virtual_display() as display:
        configure(rig.box, SWITCHED_ON + '[agent]\ndefault_command = "claude"')
        async with bridged(rig.environ | {"DISPLAY": display}, slack) as api:
            await (control := api.runtime.service(DesktopControl)).grant()
            event = slack.message("")
            reply = okami("slack_reply", channel="D1", thread_ts=event["ts"], text="**On it**")
            steps = reply, "FAKE_SHELL", okami("desktop_screenshot"), say("All done")
            await slack.deliver(event | {"text": " ".join(steps)})
            await eventually(lambda: len(slack.posts) == 2, PATIENCE_S)
            assert slack.posts[0]["text"] == "*On it*" and buttons(slack.posts[1])
            assert "touch ran.txt && echo shell-ok" in verbatim(slack.posts[1])
            await slack.press(slack.posts[1], "allow")
            await eventually(lambda: "All done" in slack.texts(event["ts"]), PATIENCE_S)
            assert (rig.box.data / "assistant" / "ran.txt").exists()
            assert "image/png" in json.dumps(rig.bodies()[-1]["messages"])
            assert (control.deeds.value[0].agent, control.holder.value) == ("ea", None)
