import subprocess

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.jobs import Draft, JobChangedError, Outcome
from okami_desktop.domain.periods import iso
from tests.cron.schedulers import ScratchSystemd, jobs_on, needs_analyze, script

pytestmark = needs_analyze


@pytest.fixture
def systemd(tmp_path):
    return ScratchSystemd(tmp_path / "systemd")


@pytest.fixture
def jobs(sandbox, systemd):
    return jobs_on(sandbox.environ | systemd.environ)


def test_a_schedule_is_changed_by_a_drop_in_that_keeps_the_other_triggers(systemd, jobs):
    systemd.install("user", "sync", "OnBootSec=5min\nOnCalendar=weekly")
    units = systemd.folder / "user"
    (units / "sync.timer.more").write_text("LastTriggerUSec=Wed 2024-02-28 10:47:43 UTC")
    (units / "sync.service.more").write_text("Result=exit-code\nExecMainStatus=3")
    own_file = (units / "sync.timer").read_bytes()
    [job] = jobs.read("local").jobs
    assert job.schedule == "Mon *-*-* 00:00:00; OnBootSec=5min"
    assert (job.outcome, job.failure) == (Outcome.FAILED, "exit status 3")
    assert iso(job.last_ms) == "2024-02-28T10:47:43.000Z"

    jobs.edit(job, Draft("mon..fri 8:30; OnBootSec=5min", ""))
    assert (units / "sync.timer").read_bytes() == own_file
    with pytest.raises(JobChangedError):
        jobs.edit(job, Draft("daily", ""))
    [job] = jobs.read("local").jobs
    assert job.schedule == "Mon..Fri *-*-* 08:30:00; OnBootSec=5min"

    drop_in = (units / "sync.timer.d" / "zz-okami.conf").read_bytes()
    (units / "sync.timer.d" / "zzz.conf").write_text(drop_in.decode())
    with pytest.raises(OkamiError, match="did not take"):
        jobs.edit(job, Draft("daily", ""))
    assert (units / "sync.timer.d" / "zz-okami.conf").read_bytes() == drop_in
    with pytest.raises(OkamiError, match="only the timers that it made"):
        jobs.delete(job)


def test_a_new_timer_is_valid_and_can_be_paused_and_deleted(sandbox, systemd, jobs):
    target = next(each for each in jobs.read("local").targets if each.source == "timer")
    name = "100% “Café” $(x)"
    assert (
        jobs.add(target, Draft("hourly", 'echo "$HOME" 5%', name)) == "okami-job-100-cafe-x.timer"
    )
    units = sorted((systemd.folder / "user").glob("*[er]"))
    assert r'ExecStart=/bin/sh -c "echo \"$$HOME\" 5%%"' in units[0].read_text()
    (systemd.folder / "sysinit.target").write_text("[Unit]\nDefaultDependencies=no\n")
    checked = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", *units],
        env=sandbox.environ
        | {"SYSTEMD_UNIT_PATH": str(systemd.folder)},  # Not the machine's units.
        capture_output=True,
        text=True,
    )
    assert (checked.returncode, checked.stderr) == (0, "")
    [job] = jobs.read("local").jobs
    assert (job.name, job.is_paused) == (name, False)
    jobs.set_paused(job, True)
    [job] = jobs.read("local").jobs
    assert job.is_paused
    jobs.delete(job)
    assert not any(unit.exists() for unit in units)


def test_system_timers_need_root(systemd, jobs):
    systemd.install("system", "logrotate", "OnCalendar=daily")
    [job] = jobs.read("local").jobs
    with pytest.raises(OkamiError, match="Only root"):
        jobs.set_paused(job, True)
    assert "disable" not in (systemd.folder / "calls").read_text()
    script(systemd.folder / "id", "echo 0")
    jobs.set_paused(jobs.read("local").jobs[0], True)
    assert not (systemd.folder / "system" / "logrotate.timer.on").exists()


def test_a_host_without_systemd_is_no_problem_but_a_failure_is(systemd, jobs):
    program = systemd.folder / "systemctl"
    script(program, "echo System has not been booted with systemd as init system >&2; exit 1")
    assert jobs.read("local").problems == []
    script(program, "echo Failed to connect to bus >&2; exit 1")
    assert "connect to bus" in jobs.read("local").problems[0]


def test_a_pasted_mask_is_not_saved_as_a_password(jobs):
    [target] = [each for each in jobs.read("local").targets if each.source == "timer"]
    with pytest.raises(OkamiError, match="no secret of this job"):
        jobs.add(target, Draft("daily", "dump --token ghp_••••••", "Dump"))
