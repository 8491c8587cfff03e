"""Carries a skill's folder as a tar archive, which keeps modes and follows no link. Blocks."""

import io
import posixpath
import tarfile
from collections.abc import Sequence

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files import BACKUP_ENDING
from okami_desktop.domain.skills import SKILL_FILE, SkillExistsError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host, Output

TIMEOUT_S = 120
LARGEST_BYTES = 50_000_000
TAKEN = 17
_ENVIRON = {"TAR_OPTIONS": None, "COPYFILE_DISABLE": "1"}
# It is unpacked out of the agents' sight, so they see the old skill or the whole new one.
_UNPACK = f"""
mkdir -p "$1" && work=$(mktemp -d "$1/.okami.XXXXXX") || exit
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
mkdir "$work/new" && tar -xopf - -C "$work/new" || exit
if [ -e "$1/$2" ] || [ -L "$1/$2" ]; then
    [ "$3" ] || exit {TAKEN}
    mv "$1/$2" "$work/old" || exit
fi
mv "$work/new" "$1/$2" || {{ mv "$work/old" "$1/$2"; exit 1; }}
"""


def pack(host: Host, folder: str) -> bytes:
    packed = _run(host, ["tar", "-cf", "-", "-C", folder, "."])
    if packed.code:
        raise _failure(folder, packed)
    return packed.data


def self_contained(host: Host, folder: str, archive: bytes) -> tuple[bytes, list[str]]:
    """Without what leads out of the folder, and the names of that."""
    if len(archive) > LARGEST_BYTES:
        raise OkamiError(_("{path} holds more than 50 MB. Copy it by hand.").format(path=folder))
    kept, left_out, top = io.BytesIO(), [], host.real_path(folder)
    with (
        tarfile.open(fileobj=io.BytesIO(archive)) as source,
        tarfile.open(fileobj=kept, mode="w", format=tarfile.GNU_FORMAT) as target,
    ):
        for member in source:
            if member.name.endswith(BACKUP_ENDING):  # It holds what the user has taken out.
                continue
            if _belongs(host, top, member):
                member.mode &= 0o777
                target.addfile(member, source.extractfile(member) if member.isreg() else None)
            else:
                left_out.append(posixpath.normpath(member.name))
    if SKILL_FILE in left_out:
        message = _("Its {name} is a link to another folder. Copy the skill from there.")
        raise OkamiError(message.format(name=SKILL_FILE))
    return kept.getvalue(), sorted(left_out)


def unpack(host: Host, shelf: str, name: str, archive: bytes, *, replaces: bool) -> None:
    done = _run(host, ["sh", "-c", _UNPACK, "sh", shelf, name, "yes" * replaces], archive)
    if done.code == TAKEN:
        raise taken(host.join(shelf, name))
    if done.code:
        raise _failure(host.join(shelf, name), done)


def taken(folder: str) -> SkillExistsError:
    return SkillExistsError(_("{path} exists already.").format(path=folder))


def _belongs(host: Host, top: str, member: tarfile.TarInfo) -> bool:
    if not _stays(member.name):
        return False
    if member.issym():
        written = posixpath.join(posixpath.dirname(member.name), member.linkname)
        return _stays(written) and host.contains(top, host.real_path(host.join(top, member.name)))
    return member.isreg() or member.isdir() or (member.islnk() and _stays(member.linkname))


def _stays(path: str) -> bool:
    return posixpath.normpath(path).split("/")[0] not in ("", "..")


def _run(host: Host, argv: Sequence[str], stdin: bytes = b"") -> Output:
    if (program := host.which(argv[0])) is None:
        message = _("Copying a skill needs {program}, which was not found. Install it.")
        raise OkamiError(message.format(program=argv[0]))
    return host.run([program, *argv[1:]], TIMEOUT_S, environ=_ENVIRON, stdin=stdin)


def _failure(folder: str, output: Output) -> OkamiError:
    message = _("Nothing was copied. Fix this in {path} and try again: {cause}")
    return OkamiError(message.format(path=folder, cause=one_line(output.errors, 300)))
