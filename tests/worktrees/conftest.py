import shutil
import subprocess
from pathlib import Path

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.worktrees.service import Worktrees

POEM = "".join(f"line {number}\n" for number in range(1, 21))


class Checkout:
    """A folder that the user, or an agent, works in with the real git."""

    def __init__(self, path, environ):
        self.path, self.environ = Path(path), environ

    def git(self, *arguments, check=True):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.path,
            env=self.environ,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.rstrip()

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, name, content, subject="Work"):
        self.write(name, content)
        self.git("add", "--all")
        self.git("commit", "-m", subject)

    def hook(self, name, script):
        self.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def state(self):
        """Its commit, index and files."""
        files = {
            path: path.read_bytes()
            for path in self.path.rglob("*")
            if path.is_file() and ".git" not in path.relative_to(self.path).parts
        }
        own = Path(self.git("rev-parse", "--absolute-git-dir"))
        merging = (own / "MERGE_HEAD").exists()
        return self.git("rev-parse", "HEAD"), (own / "index").read_bytes(), merging, files


@pytest.fixture
def main(sandbox):
    (sandbox.home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    checkout = Checkout(sandbox.home / "my shop", sandbox.environ | {"GIT_CONFIG_NOSYSTEM": "1"})
    checkout.write("src/app.py", "print('hello')\n")
    checkout.write(".gitignore", "*.log\n")
    checkout.git("init", "--initial-branch=main")
    checkout.commit("poem.txt", POEM, "Begin")
    return checkout


@pytest.fixture
def make_service(sandbox, main):
    def make(missing="", **environ):
        def programs(name):
            if name == missing:
                raise OkamiError(f"{name} is not installed.")
            return shutil.which(name)

        host = LocalHost(main.environ | environ)
        return Worktrees(host, str(sandbox.data / "worktrees"), programs)

    return make


@pytest.fixture
def service(make_service):
    return make_service()


@pytest.fixture
def tree(service, main):
    return service.create(str(main.path), "Fix the poem", "k1")


@pytest.fixture
def agent(tree, main):
    return Checkout(tree.path, main.environ)


@pytest.fixture
def merge(service, tree):
    """Review and merge."""
    return lambda each=tree: service.merge(each, "Fix the poem", service.changes(each).stamp)
