from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain import crontab
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.jobs import Draft, JobChangedError
from okami_desktop.runtime.cron.service import Jobs
from okami_desktop.runtime.cron.source import Machine
from tests.cron.schedulers import ScratchCrontab, jobs_on
from tests.ssh.server import SshServer

SECRET = "sk-ant-planted0123456789"
TABLE = (
    b"# m h  dom mon dow   command\n"
    b"@daily  backup   \n"
    b'MAILTO = "a b c d e f"\n'
    b"# 0 5 * * * switched off by hand\n\n"
    b"# Caf\xe9 report\n"
    b"  */5\t8-17 * jan-jun MON\tAPI_KEY=" + SECRET.encode() + b" report\n"
    b"CRON_TZ='Asia/Tokyo'\n"
    b"0 9 * * * twin\n"
    b"0 9 * * * twin\n"
    b"0 0 1 * * mail me%Hello"
)
OTHER_LINES = st.one_of(
    st.sampled_from(["", " \t", "A=1 2 3 4 5 6", "CRON_TZ=UTC", "#0 0 * * * off", "\r", "0 0 * *"]),
    st.text("#@* 0\t\r\x0c\u2028é\udce9%").map(lambda text: "#" + text),
)
GAPS = st.sampled_from([" ", "\t", "  \t"])
JOB_LINES = st.builds(
    lambda indent, schedule, gap, command, end: indent + gap.join([*schedule, command]) + end,
    st.sampled_from(["", " ", "\t"]),
    st.sampled_from([["@reboot"], ["*/5", "1-3", "*", "jan", "SUN"], ["0", "0", "1", "1", "*"]]),
    GAPS,
    st.sampled_from(["twin", "a  b # c", "date +\\%F", "cat%in", "x=\udce9\u2028y"]),
    st.sampled_from(["", " ", "\r"]),
)


@given(st.data(), st.lists(OTHER_LINES.map(lambda x: (x, 0)) | JOB_LINES.map(lambda x: (x, 1))))
def test_a_change_leaves_every_other_line_as_it_was(data, marked):
    lines = [line for line, _is_job in marked] + ["0 0 * * * last"]
    whole = "\n".join(lines) + "\n"
    text = data.draw(st.sampled_from([whole, whole[:-1]]))
    found = crontab.entries(text)
    assert [e.line for e in found[:-1]] == [i for i, (_line, is_job) in enumerate(marked) if is_job]
    entry = data.draw(st.sampled_from(found))
    index, others = found.index(entry), lines[: entry.line] + lines[entry.line + 1 :] + [""]

    assert crontab.edited(text, entry, entry.schedule, entry.command) == text
    paused = crontab.paused(text, entry, True)
    assert paused.split("\n")[entry.line].startswith("#")
    assert crontab.paused(paused, crontab.entries(paused)[index], False) == whole
    edited = crontab.edited(text, entry, "1 2 3 4 5", "new")
    now = crontab.entries(edited)[index]
    assert (now.schedule, now.command) == ("1 2 3 4 5", "new")
    assert [line for i, line in enumerate(edited.split("\n")) if i != entry.line] == others
    left = crontab.removed(text, entry).split("\n")
    if entry.comment and len(left) > len(others):
        assert left.pop(entry.line) == ""
    assert left == others
    assert crontab.added(text, "@daily", "new") == whole + "@daily new\n"


def test_a_name_never_passes_to_another_job():
    def names(text):
        return [entry.comment for entry in crontab.entries(text)]

    for below, expected in [("@daily b\n", [""]), ("# B\n@daily b\n", ["B"]), ("", [])]:
        text = "# A\n@daily a\n" + below
        left = crontab.removed(text, crontab.entries(text)[0])
        assert names(crontab.added(left, "@daily", "pasted\n")) == [*expected, ""]
    assert names("#DB_PW=hunter2\n@daily a\n") == [""]


def test_a_percent_sign_that_breaks_its_command_is_told_from_input():
    for command in ("tar cf $(date +%F)", "date +%s > x", 'echo "5% up"', "x `date -u +W%V`"):
        assert crontab.is_cut_short(command)
    for command in ("mail -s 'Hi' me%It's late", "x $(date +\\%F)", "expr 1 +"):
        assert not crontab.is_cut_short(command)


def test_a_bom_and_windows_line_ends_read_the_same():
    def read(text):
        return [(e.schedule, e.command, e.zone, e.comment) for e in crontab.entries(text)]

    text = TABLE.decode("latin-1").partition("\n")[2]
    assert read("\ufeff" + text.replace("\n", "\r\n")) == read(text)
    assert crontab.unread_lines("\ufeff" + text.replace("\n", "\r\n")) == []


def test_a_line_that_cron_cannot_read_is_named():
    assert crontab.unread_lines("A=1\n@daily\xa0x\n0 0 * *\n# old Mac\r@daily x\n") == [2, 3, 4]


@pytest.fixture
def table(tmp_path):
    return ScratchCrontab(tmp_path / "cron", TABLE)


@pytest.fixture
def jobs(sandbox, table):
    return jobs_on(sandbox.environ | table.environ)


def test_reading_and_editing_around_a_secret(sandbox, table, jobs):
    listing = jobs.read("local")
    backup, report, twin, second_twin, mail = listing.jobs
    assert (backup.title, backup.schedule) == ("backup", "@daily")
    assert (report.name, report.schedule) == ("Caf\ufffd report", "*/5 8-17 * jan-jun MON")
    assert twin.zone.key == "Asia/Tokyo" and twin.id != second_twin.id
    assert listing.targets[0].zone.key == "Asia/Tokyo"
    assert "first %" in mail.notes[-1] and "planted" not in repr(listing)

    jobs.edit(report, Draft(report.schedule, report.command))
    assert table.file.read_bytes() == TABLE
    jobs.edit(report, Draft(report.schedule, f"nice env {report.command} --all"))
    expected = TABLE.replace(b"\tAPI", b"\tnice env API").replace(
        b" report\nC", b" report --all\nC"
    )
    assert table.file.read_bytes() == expected + b"\n"
    [kept] = Path(sandbox.home, ".local/state/okami/crontab").iterdir()
    assert kept.read_bytes() == TABLE and kept.stat().st_mode & 0o077 == 0

    jobs.set_paused(second_twin, True)
    assert b"0 9 * * * twin\n#okami-paused# 0 9 * * * twin\n" in table.file.read_bytes()


def test_bad_input_changes_nothing(table, jobs):
    listing = jobs.read("local")
    for schedule, command, cause in [
        ("61 * * * *", "true", "minute"),
        ("@daily", " ", "Write the command"),
        ("@daily", "a\n* * * * * b", "one line"),
        ("@daily", "date +%F", "percent sign"),
        ("@daily", listing.jobs[1].command, "no secret of this job"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            jobs.add(listing.targets[0], Draft(schedule, command))
    assert table.file.read_bytes() == TABLE


def test_changes_made_elsewhere_are_kept(table, jobs):
    backup, report, *_rest = jobs.read("local").jobs
    theirs = b"@hourly theirs\n" + TABLE.replace(b"backup", b"backup -v") + b"\n"
    table.file.write_bytes(theirs)
    with pytest.raises(JobChangedError):
        jobs.delete(backup)
    jobs.set_paused(report, True)
    assert table.file.read_bytes() == theirs.replace(b"  */5", b"#okami-paused#   */5")

    report = jobs.read("local").jobs[2]
    table.first_do('echo "@hourly racing" >> "$spool/root"')
    with pytest.raises(OkamiError, match="changed meanwhile"):
        jobs.delete(report)
    assert SECRET.encode() in table.file.read_bytes()


def test_a_twin_is_not_taken_for_the_one_that_went(table, jobs):
    table.file.write_text("# A\n@daily x\n# B\n@daily x\n")
    first = jobs.read("local").jobs[0]
    table.file.write_text("# B\n@daily x\n")
    with pytest.raises(JobChangedError):
        jobs.delete(first)


def test_a_failed_listing_is_not_an_empty_crontab(table, jobs):
    target = jobs.read("local").targets[0]
    table.first_do('[ "$1" = -l ] && { echo "crontab: Permission denied" >&2; exit 1; }')
    listing = jobs.read("local")
    assert "Permission denied" in listing.problems[0]
    assert "crontab" not in [each.source for each in listing.targets]
    with pytest.raises(OkamiError, match="Permission denied"):
        jobs.add(target, Draft("@daily", "true"))
    assert table.file.read_bytes() == TABLE


def test_the_first_job_on_an_ssh_host_and_that_host_down(tmp_path):
    table = ScratchCrontab(tmp_path / "it's $(here)")
    with SshServer(tmp_path / "server", environ=table.environ) as server:
        host = server.connect()
        jobs = Jobs(lambda _name: Machine(host, {}))
        listing = jobs.read("box")
        assert (listing.jobs, listing.problems) == ([], [])
        command = """echo "$(date +\\%F)" 'a b' """.strip()
        job_id = jobs.add(listing.targets[0], Draft("0 9 * * 1", command))
        assert table.file.read_text() == f"0 9 * * 1 {command}\n"
        [job] = jobs.read("box").jobs
        assert (job.id, job.host) == (job_id, "box")
    with pytest.raises(HostDownError):
        jobs.read("box")
    with pytest.raises(HostDownError):
        jobs.delete(job)
