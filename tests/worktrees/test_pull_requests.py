"""The real gh, which its own setting sends to a socket of ours, and a real bare remote."""

import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from okami_desktop.domain.errors import OkamiError

SITE = "github.localhost"
URL = f"http://{SITE}/ana/shop/pull/1"


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        opened = self.server.opened
        repository = {
            "id": "R1",
            "name": "shop",
            "owner": {"login": "ana"},
            "defaultBranchRef": {"name": "main"},
            "viewerPermission": "WRITE",
        }
        if "createPullRequest" in asked["query"]:
            opened.append(asked["variables"]["input"])
            data = {"createPullRequest": {"pullRequest": {"id": "P1", "url": URL}}}
        elif "pullRequests" in asked["query"]:
            names = "headRefName", "baseRefName"
            nodes = [{"url": URL, "state": "OPEN"} | {n: each[n] for n in names} for each in opened]
            data = {"repository": {"pullRequests": {"nodes": nodes}}}
        elif "repo_000" in asked["query"]:
            data = {"viewer": {"login": "ana"}, "repo_000": repository}
        else:
            data = {"repository": repository}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def opened(sandbox):
    """The pull requests that gh has asked for."""
    with (
        tempfile.TemporaryDirectory() as folder,  # A socket's path has to be short.
        socketserver.UnixStreamServer(f"{folder}/api", GitHub) as server,
    ):
        server.opened = []
        (sandbox.home / ".config/gh").mkdir(parents=True)
        (sandbox.home / ".config/gh/config.yml").write_text(f"http_unix_socket: {folder}/api\n")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.opened
        server.shutdown()


@pytest.fixture
def remote(main, sandbox):
    path = sandbox.home / "remote.git"
    main.git("clone", "--bare", "--single-branch", ".", path)
    main.git("remote", "add", "origin", f"http://{SITE}/ana/shop.git")
    main.git("remote", "set-url", "--push", "origin", path)
    return lambda *arguments: main.git("-C", path, *arguments)


@pytest.fixture
def publish(make_service, tree, agent, opened):
    agent.write("one.txt", "1")

    def run(**options):
        service = make_service(**{"GH_HOST": SITE, "GH_TOKEN": "dummy"} | options)
        return service.open_pull_request(tree, "--Fix it", "Why\né", service.changes(tree).stamp)

    return run


def test_opened_once_and_then_pushed_to(service, tree, agent, remote, opened, publish):
    assert publish() == URL
    agent.write("one.txt", "2")
    assert publish() == URL
    fields = "title", "body", "baseRefName", "headRefName"
    assert [[each[name] for name in fields] for each in opened] == [
        ["--Fix it", "Why\né", "main", tree.branch]
    ]
    assert remote("show", f"{tree.branch}:one.txt") == "2"
    assert not service.leftovers(tree)


def test_with_a_second_remote(main, tree, remote, opened, publish):
    main.git("remote", "add", "backup", "/nowhere")
    assert publish() == URL
    assert opened[0]["headRefName"] == tree.branch


def test_a_push_is_never_forced(tree, agent, remote, publish):
    publish()
    pushed = remote("rev-parse", tree.branch)
    agent.git("commit", "--amend", "-m", "Rewritten")
    with pytest.raises(OkamiError, match=r"(?s)Could not push.*rejected"):
        publish()
    assert remote("rev-parse", tree.branch) == pushed


def test_no_remote(publish):
    with pytest.raises(OkamiError, match="no remote"):
        publish()


def test_gh_is_missing_or_logged_out(tree, remote, publish):
    with pytest.raises(OkamiError, match="gh is not installed"):
        publish(missing="gh")
    assert tree.branch not in remote("branch")
    with pytest.raises(OkamiError, match=r"not logged in\. Run gh auth login"):
        publish(GH_TOKEN="", GH_HOST="")
