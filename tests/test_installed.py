"""The main job, by the whole process. `make check-bundle` gives it the bundle and the wheel."""

import json
import shutil
import subprocess
from contextlib import closing

import psutil

from okami_desktop.cli.main import VIEWS
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.views import VIEWS as ENTRIES
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import PROGRAMS, Rig
from tests.sandbox import FIXTURES, OKAMI, wait_until
from tests.window.test_desktop import Desktop


def test_with_no_python_on_the_path_it_opens_every_view_runs_an_agent_and_serves_tools(tmp_path):
    with closing(Rig(tmp_path, CLAUDE)) as rig, Desktop(rig.box) as desktop:
        box = rig.box
        shutil.copytree(FIXTURES / "agents-home/.codex", box.home / ".codex")
        (tmp_path / "bin/xdotool").symlink_to(shutil.which("xdotool"))
        given = {"PATH": f"{PROGRAMS}:{tmp_path / 'bin'}", "SHELL": "/bin/false"}
        box.environ |= rig.environ | given | {"LD_LIBRARY_PATH": "/the/users/own"}
        app = desktop.open()
        for view in VIEWS:
            call_owner(box.folder, "show", view=view)
            desktop.window(f"Okami · {ENTRIES[view].title}")

        order = "run", "--agent", "claude", "--dir", str(rig.project), "Hello"
        done = box.run(*order)
        assert done.returncode == 0 and done.stdout.strip(), done.stderr
        (agent, *_others) = (
            each
            for each in psutil.process_iter(["cwd", "cmdline"])
            if each.info["cwd"] == str(rig.project)
            and each.info["cmdline"]
            and each.info["cmdline"][0] == str(rig.program)
        )
        added = {name for name, value in agent.environ().items() if box.environ.get(name) != value}
        assert not [name for name in added if name.startswith(("LD_", "QT", "QML", "_PYI", "PYTH"))]
        wait_until(lambda: len(box.json("usage", "--by", "agent")["rows"]) == 2)

        listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        served = subprocess.run(
            [*OKAMI, "mcp"], input=listing, env=box.environ, capture_output=True, text=True
        )
        assert "spawn_agent" in [t["name"] for t in json.loads(served.stdout)["result"]["tools"]]
        app.terminate()
        assert app.wait(30) == 0
    assert (box.data / "okami.log").read_text() == ""
