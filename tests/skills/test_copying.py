import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.skills import SkillExistsError
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings
from tests.skills.shelf import by_name, contents, put, service, shelf_at
from tests.ssh.server import SshServer

ODD = "it's $(touch x) é"


def rich(home):
    folder = put(home / ".claude/skills", ODD, "---\nname: rich\ndescription: Rich.\n---\n")
    (folder / "scripts/empty").mkdir(parents=True)
    (folder / "scripts/run.sh").write_bytes(b"#!/bin/sh\r\n\xff")
    (folder / "scripts/run.sh").chmod(0o750)
    (folder / "run").symlink_to("scripts/run.sh")
    return folder


def test_a_copy_has_all_files_and_modes_and_nothing_from_outside(sandbox):
    folder, shelf = rich(sandbox.home), sandbox.home / ".gemini/skills"
    expected = contents(folder)
    (sandbox.home / "secret").write_text("hidden")
    (folder / "SKILL.md.okami-backup").write_text("a password that was since removed")
    (folder / "far").symlink_to(sandbox.home / "secret")
    (folder / "up").symlink_to("../../../secret")
    skills = service(sandbox)
    copied = skills.copy(by_name(skills)["rich"], shelf_at(skills, shelf))
    assert copied == (str(shelf / ODD), ["far", "up"], "")
    assert contents(shelf / ODD) == expected
    assert [each.name for each in shelf.iterdir()] == [ODD]


def test_replacing_takes_the_users_word_and_leaves_a_backup(sandbox):
    folder, shelf = rich(sandbox.home), sandbox.home / ".gemini/skills"
    old = put(shelf, ODD)
    (old / "notes.md").write_text("mine")
    before, skills = contents(old), service(sandbox)
    asked = by_name(skills)["rich"], shelf_at(skills, shelf)
    with pytest.raises(SkillExistsError):
        skills.copy(*asked)
    assert contents(old) == before
    with tarfile.open(skills.copy(*asked, replaces=True).backup) as backup:
        assert backup.extractfile("./notes.md").read() == b"mine"
    assert contents(old) == contents(folder)


def test_a_dead_link_is_replaced_but_never_a_folder_of_other_skills(sandbox):
    folder, shelf = rich(sandbox.home), sandbox.home / ".gemini/skills"
    inner, skills = put(shelf / ODD, "inner"), service(sandbox)
    asked = by_name(skills)["rich"], shelf_at(skills, shelf)
    with pytest.raises(InvalidInputError, match="exists already"):
        skills.copy(*asked, replaces=True)
    assert inner.exists()
    (shelf / ODD).rename(shelf / "moved")
    (shelf / ODD).symlink_to("gone")
    skills.copy(*asked, replaces=True)
    assert contents(shelf / ODD) == contents(folder)


def test_a_copy_onto_itself_or_into_a_file_changes_nothing(sandbox):
    folder, skills = rich(sandbox.home), service(sandbox)
    before, skill = contents(folder), by_name(skills)["rich"]
    with pytest.raises(InvalidInputError, match="there already"):
        skills.copy(skill, shelf_at(skills, folder.parent), replaces=True)
    (sandbox.home / ".gemini").write_text("")
    with pytest.raises(OkamiError, match="Nothing was copied"):
        skills.copy(skill, shelf_at(skills, sandbox.home / ".gemini/skills"))
    assert contents(folder) == before


def test_a_new_skill_reads_back_and_never_replaces_one(sandbox):
    skills, words = service(sandbox), 'Use: when "x" # isn\'t ✓'
    shelf = shelf_at(skills, sandbox.home / ".claude/skills")
    skills.create(shelf, "no", words)
    with pytest.raises(SkillExistsError):
        skills.create(shelf, "no", "Other")
    for name, description in (("../up", "x"), ("Big", "x"), ("", "x"), ("fine", " ")):
        with pytest.raises(InvalidInputError):
            skills.create(shelf, name, description)
    assert {name: each.description for name, each in by_name(skills).items()} == {"no": words}


def test_skills_go_to_a_host_and_back_and_not_while_it_is_down(sandbox, tmp_path):
    folder = rich(sandbox.home)
    with SshServer(tmp_path / "server") as server:
        server.add_to(sandbox)
        settings = load_settings(sandbox.folder.settings)
        hosts = Hosts(sandbox.folder, LocalHost(sandbox.environ), Observable(settings))
        with closing(hosts):
            hosts.connect_all(20)
            skills = service(sandbox, settings, hosts)
            there = shelf_at(skills, server.home / ".agents/skills", "box")
            skills.copy(by_name(skills)["rich"], there)
            afar = by_name(skills, "box")["rich"]
            assert skills.files(afar)[0] == f"{there.path}/{ODD}/SKILL.md"
            back = skills.copy(afar, shelf_at(skills, sandbox.home / ".gemini/skills"))
            assert contents(Path(back.folder)) == contents(folder)
            server.stop()
            with pytest.raises(HostDownError):
                skills.copy(by_name(skills)["rich"], there, replaces=True)
    assert contents(Path(afar.folder)) == contents(folder)
