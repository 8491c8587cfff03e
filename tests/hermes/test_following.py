"""Hermes' profiles while Okami runs, here and on an SSH host."""

import shutil

import pytest

from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.ssh.helper.watching import Polled
from tests.hermes.conftest import EXPECTED, change
from tests.sandbox import FIXTURES, eventually
from tests.ssh.server import SshServer

CODER = FIXTURES / "hermes-home" / ".hermes" / "profiles" / "coder" / "state.db"
OUTPUT = EXPECTED["by_profile"]["coder"]["output"]


@pytest.mark.parametrize(
    ("is_remote", "has_profiles"), [(False, False), (False, True), (True, True)]
)
async def test_a_new_profile_is_read_and_followed(sandbox, tmp_path, is_remote, has_profiles):
    def output():
        return runtime.history.usage(UsageFilter(), Grouping.AGENT).totals.output

    with SshServer(tmp_path / "server") as server:
        server.add_to(sandbox)
        profiles = (server if is_remote else sandbox).home / ".hermes" / "profiles"
        if has_profiles:
            profiles.mkdir(parents=True)
        runtime = Runtime(sandbox.folder, LocalHost(sandbox.environ))
        runtime.start()
        try:
            await eventually(lambda: any(s.is_caught_up for s in runtime.syncs.value.values()))
            await eventually(lambda: runtime.follower.is_caught_up.value)
            (profiles / "new").mkdir(parents=True)
            shutil.copy(CODER, tmp_path)
            (tmp_path / "state.db").rename(profiles / "new" / "state.db")
            await eventually(lambda: output() == OUTPUT)
            change(
                profiles / "new" / "state.db",
                "UPDATE sessions SET output_tokens = output_tokens + 5 WHERE rowid = 1",
            )
            await eventually(lambda: output() == OUTPUT + 5)
        finally:
            await runtime.stop()


def test_a_host_without_inotify_sees_a_new_profile(tmp_path):
    polled = Polled()
    polled.follow([f"{tmp_path}/profiles/*"])
    (tmp_path / "profiles" / "new" / "logs").mkdir(parents=True)
    assert polled.changes() == {f"{tmp_path}/profiles/new"}
    (tmp_path / "profiles" / "new" / "logs" / "agent.log").touch()
    assert not polled.changes()
