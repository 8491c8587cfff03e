"""Skills on disk, and the service over them."""

from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.skills.service import Skills


def put(shelf, name, text=None):
    folder = shelf / name
    folder.mkdir(parents=True)
    usual = f"---\nname: {folder.name}\ndescription: About {folder.name}.\n---\nBe tidy.\n"
    (folder / "SKILL.md").write_bytes((usual if text is None else text).encode())
    return folder


def service(box, settings=None, hosts=None):
    observed = Observable(settings or Settings())
    hosts = hosts or Hosts(box.folder, LocalHost(box.environ), observed)
    return Skills(hosts, box.current(), box.folder, observed)


def listed(skills, host="local"):
    return skills.counted(host, skills.stock(host).skills)


def by_name(skills, host="local"):
    return {skill.name: skill for skill in listed(skills, host)}


def shelf_at(skills, path, host="local"):
    return next(each for each in skills.stock(host).shelves if each.path == str(path))


def contents(folder):
    """Each entry's mode, with its bytes or where it leads."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }
