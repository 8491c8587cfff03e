"""Files that go with a prompt. We keep a copy, so a draft or a queue outlives the original."""

import base64
import codecs
import os
import re
from collections.abc import Container, Iterable
from contextlib import suppress

from okami_desktop.domain.driving import Image, Input
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.periods import DAY_MS, now_ms
from okami_desktop.domain.tasks import Attachment, Prompt, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host

LARGEST_TEXT_BYTES = 250_000
LARGEST_IMAGE_BYTES = 3_750_000  # Model APIs take 5 MB, counted as Base64.
MOST_ATTACHMENTS = 20
_IMAGES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S*[^\s.,;:!?)]))')


class Attachments:
    """Every method blocks."""

    def __init__(self, host: Host, folder: str) -> None:
        self._host, self._folder = host, folder

    def from_file(self, path: str) -> Attachment:
        name = os.path.basename(path.rstrip("/\\"))
        if os.path.exists(path) and not os.path.isfile(path):
            raise _refusal(name, _("It is not a file. Name it with @ instead."))
        try:
            with open(path, "rb") as file:
                return self.from_bytes(name, file.read(LARGEST_IMAGE_BYTES + 1))
        except OSError as error:
            raise _refusal(name, f"{error.strerror}.") from error

    def from_bytes(self, name: str, data: bytes) -> Attachment:
        media_type = next((t for t, sign in _IMAGES.items() if re.match(sign, data, re.DOTALL)), "")
        if media_type and len(data) > LARGEST_IMAGE_BYTES:
            raise _refusal(name, _("An image may have up to 3.75 MB. Attach a smaller copy."))
        if not media_type and not _is_text(data[:LARGEST_TEXT_BYTES]):
            cause = _("It is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image.")
            raise _refusal(name, cause + " " + _("Give its path in the message instead."))
        if not media_type and len(data) > LARGEST_TEXT_BYTES:
            cause = _("A text file may have up to 250 kB.")
            raise _refusal(name, cause + " " + _("Give its path in the message instead."))
        path = os.path.join(self._folder, new_id())
        self._host.write(path, data)
        name = name.encode(errors="replace").decode()
        return Attachment(name, path, len(data), media_type)

    def to_input(self, prompt: Prompt, host: Host, cwd: str) -> Input:
        """Our copies are on this machine. What the text names with @ is on the task's host."""
        parts, images = [prompt.text.strip() or "Look at the attached files."], []
        for each in prompt.attachments:
            try:
                data = self._host.read(each.path)
            except OSError as error:
                message = _("The attachment {name} is gone. Attach it again.")
                raise OkamiError(message.format(name=each.name)) from error
            if each.media_type:
                images.append(Image(each.media_type, base64.b64encode(data).decode()))
            else:
                text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip("\n")
                fence = "`" * (max(map(len, re.findall("`+", text + " ``"))) + 1)
                parts.append(f"Attached file {each.name}:\n{fence}\n{text}\n{fence}")
        return Input("\n\n".join(parts), tuple(images), self._mentioned(prompt.text, host, cwd))

    def sweep(self, in_use: Container[str], dropped: Iterable[Attachment] = ()) -> None:
        """A young copy may belong to a message that is being written."""
        paths = {each.path for each in dropped}
        for file in self._host.walk(self._folder, ("",)):
            is_old = now_ms() - file.mtime_ns // 1_000_000 > DAY_MS
            if file.path not in in_use and (is_old or file.path in paths):
                with suppress(OSError):
                    self._host.remove(file.path)

    def _mentioned(self, text: str, host: Host, cwd: str) -> tuple[str, ...]:
        paths = []
        for quoted, bare in _MENTION.findall(text)[:MOST_ATTACHMENTS]:
            with suppress(OSError, ValueError):
                path = host.resolve(host.join(cwd, quoted or bare))
                if host.contains(cwd, path) and host.stat(path):
                    paths.append(path)
        return tuple(dict.fromkeys(paths))


def _is_text(start: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start, final=len(start) < LARGEST_TEXT_BYTES)
    except UnicodeDecodeError:
        return False
    return b"\0" not in start


def _refusal(name: str, cause: str) -> InvalidInputError:
    return InvalidInputError(_("{name} was not attached. {cause}").format(name=name, cause=cause))
