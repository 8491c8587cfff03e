import json
import shutil
import time

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.jobs import Draft, Outcome
from okami_desktop.domain.periods import iso
from tests.cron.schedulers import jobs_on, script
from tests.sandbox import FIXTURES, ROOT

HERMES = ROOT / ".agents" / "hermes" / "bin" / "hermes"


@pytest.fixture
def root(sandbox):
    shutil.copytree(FIXTURES / "hermes-home", sandbox.home, dirs_exist_ok=True)
    (sandbox.home / ".hermes" / "cron" / "ticker_heartbeat").unlink(missing_ok=True)
    return sandbox.home / ".hermes"


def test_the_jobs_of_all_profiles(sandbox, root):
    with (root / "profiles" / "coder" / "config.yaml").open("a") as file:
        file.write("timezone: 'America/Sao_Paulo'\n")
    jobs = jobs_on(sandbox.environ)
    digest, notes, tests = jobs.read("local").jobs
    assert (digest.schedule, digest.outcome) == ("every 360m", Outcome.OK)
    assert iso(digest.due_ms) == "2027-01-02T14:49:23.170Z" and "No gateway" in digest.warning
    assert notes.is_paused and not notes.warning
    assert (tests.scope, tests.zone.key) == ("coder", "America/Sao_Paulo")

    (root / "cron" / "ticker_heartbeat").touch()
    path = root / "cron" / "jobs.json"
    path.write_text(json.dumps({"jobs": [7, *json.loads(path.read_text())["jobs"]]}), "utf-8-sig")
    (root / "profiles" / "coder" / "cron" / "jobs.json").write_text("{")
    listing = jobs.read("local")
    assert [job.warning for job in listing.jobs] == ["", ""] and len(listing.problems) == 2


def test_a_failure_that_exits_with_zero_is_reported(sandbox, root, tmp_path):
    program = script(tmp_path / "hermes", "echo Job is locked")
    jobs = jobs_on(sandbox.environ | {"OKAMI_HERMES_COMMAND": program})
    with pytest.raises(OkamiError, match="Job is locked"):
        jobs.set_paused(jobs.read("local").jobs[0], True)


@pytest.mark.skipif(not HERMES.exists(), reason="needs Hermes under .agents")
def test_real_hermes_adds_edits_pauses_and_deletes(sandbox, root):
    (root / "active_profile").write_text("coder")
    quiet = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
    (root / ".update_check").write_text(json.dumps(quiet))
    jobs = jobs_on(sandbox.environ | {"OKAMI_HERMES_COMMAND": str(HERMES)})
    target = next(each for each in jobs.read("local").targets if each.scope == "default")
    prompt = "--profile=x $(id) ghp_planted0123456789\nsecond line"
    job_id = jobs.add(target, Draft("0 9 * * 1", prompt, "-p it's"))

    def current():
        return next((job for job in jobs.read("local").jobs if job.id == job_id), None)

    job = current()
    assert (job.scope, job.name) == ("default", "-p it's") and "planted" not in job.command
    jobs.edit(job, Draft("every 2h", job.command + "!", job.name))
    stored = json.loads((root / "cron" / "jobs.json").read_text())["jobs"][-1]
    assert (stored["prompt"], stored["schedule"]["minutes"]) == (prompt + "!", 120)
    jobs.set_paused(current(), True)
    assert current().is_paused
    jobs.delete(current())
    assert current() is None
