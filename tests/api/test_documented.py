"""Runs what docs/api.md shows."""

import re
import shutil
import socket
import subprocess
from contextlib import closing, contextmanager

from tests.api.served import TOKEN, client, served, serving, without_agents
from tests.api.test_tasks import has_ended, has_text, new_task, send, told
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig
from tests.sandbox import NO_SCHEDULERS, ROOT, wait_until
from tests.tasks.owner import configure

PAGE = (ROOT / "docs" / "api.md").read_text()
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path tmp;
    proxy_temp_path tmp;
    fastcgi_temp_path tmp;
    uwsgi_temp_path tmp;
    scgi_temp_path tmp;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}
"""


def blocks(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_curl_examples_work_with_the_real_claude_code(tmp_path):
    with (
        closing(Rig(tmp_path, CLIS["claude"])) as rig,
        serving(NO_SCHEDULERS | rig.environ) as server,
    ):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", blocks("sh")],
            env={"PATH": "/usr/bin:/bin", "OKAMI": server.url, "TOKEN": TOKEN},
            cwd=rig.project,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
    assert (done.returncode, done.stderr) == (0, "")
    cost, found, healthy, token, pending, *rest = done.stdout.splitlines()
    assert (float(cost), found, healthy, pending) == (0, "0", "true", "true")
    assert token.startswith("okami_key_")
    assert '"content":"Say hello"' in done.stdout and '"status":"completed"' in done.stdout
    answer = next(line for line in rest if not re.match(r"(event|id|data): |$", line))
    assert f'"content":"{answer}"' in done.stdout


@contextmanager
def nginx(folder, upstream):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = blocks("nginx").replace("http://127.0.0.1:3001", upstream)
    (folder / "nginx.conf").write_text(NGINX.format(port=port, location=location))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: (folder / "nginx.pid").exists())
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


async def test_both_streams_arrive_unbuffered_through_nginx(sandbox, tmp_path):
    configure(sandbox, text='[api]\nallowed_hosts = ["okami.example"]')
    public = {"Host": "okami.example"}
    async with served(without_agents(sandbox)) as direct:
        with nginx(tmp_path, direct.url) as url:
            async with client(url, direct.token) as api:
                task = await new_task(api, sandbox.home, title="Through the proxy")
                async with api.stream("/api/mission-control/stream", headers=public) as state:
                    assert "Through the proxy" in str(await state.next())
                    await api("PATCH", task, {"title": "Renamed"})
                    await state.until(lambda frame: "Renamed" in str(frame.data))
                async with api.stream(f"{task}/events", headers=public) as events:
                    await send(api, task, f"say One\nuntil {tmp_path}/go\nsay  two")
                    seen = (await events.until(has_text))[-1]
                (tmp_path / "go").touch()
                async with api.stream(f"{task}/events", headers={"Last-Event-ID": seen.id}) as rest:
                    assert told(await rest.until(has_ended))[-2] == ("message", "One two")
                other = await api("GET", "/api/tasks", headers={"Host": "other.example"})
                assert other.problem == (403, "FORBIDDEN_HOST")
