"""A hook that is an entry in a CLI's JSON settings, which runs a shell script beside them.

The entry names only the script, so a CLI that trusts it goes on doing so when Okami moves.
"""

import json
import shlex
from abc import abstractmethod
from contextlib import suppress
from typing import Any

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.files.json_text import JsonText
from okami_desktop.runtime.files.safe_edit import SafeEdit, backup_path
from okami_desktop.runtime.hooks.hook import Call, Hook, State, script
from okami_desktop.runtime.hosts.base import Host

SCRIPT = "okami-signal.sh"
Place = tuple[str, str, int, str, int]


class CommandHook(Hook):
    merges = True
    file: str
    event: str
    options: dict[str, Any]  # Of the entry, besides its command.
    allows_comments: bool

    @abstractmethod
    def folder(self, host: Host) -> str: ...

    def path(self, host: Host) -> str:
        return host.join(self.folder(host), self.file)

    def state(self, host: Host, call: Call) -> State:
        document = self.settings(host)
        if not self.places(document):
            return State.OFF
        is_current = self._with_entry(host, document.text) == document.text
        return State.ON if is_current and self._script(host).text == _text(call) else State.STALE

    def install(self, host: Host, call: Call) -> None:
        settings = SafeEdit(host, self.path(host))
        merged = self._with_entry(host, settings.text)
        self._script(host).save(_text(call), backs_up=False)
        settings.save(merged)

    def remove(self, host: Host) -> None:
        settings = SafeEdit(host, self.path(host))
        if self.places(self._parse(host, settings.text)):
            settings.save(self._without_entry(host, settings.text))
        self._script(host).save(None, backs_up=False)

    def settings(self, host: Host) -> JsonText:
        return self._parse(host, SafeEdit(host, self.path(host)).text)

    def places(self, document: JsonText) -> list[Place]:
        """Where our entries are."""
        return [
            ("hooks", self.event, group_index, "hooks", index)
            for group_index, group in enumerate(document.value.get("hooks", {}).get(self.event, ()))
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for index, entry in enumerate(group["hooks"])
            if isinstance(entry, dict) and SCRIPT in str(entry.get("command"))
        ]

    def _script(self, host: Host) -> SafeEdit:
        return SafeEdit(host, host.join(self.folder(host), SCRIPT))

    def _entry(self, host: Host) -> dict[str, Any]:
        # Gemini CLI expands $NAME in its settings, whatever the quotes around it.
        path = shlex.quote(host.join(self.folder(host), SCRIPT)).replace("$", "$''")
        command = f"test -r {path} && exec sh {path} || cat >/dev/null"
        return {"type": "command", "command": command, **self.options}

    def _with_entry(self, host: Host, text: str | None) -> str:
        """Ours goes last or stays in place, since Codex trusts each hook by its position."""
        document, entry = self._parse(host, text), self._entry(host)
        hooks, group = document.value.get("hooks"), {"hooks": [entry]}
        if places := self.places(document):
            first, *copies = places
            found = hooks[self.event][first[2]]["hooks"][first[4]]
            if found["command"] != entry["command"]:
                document = document.replace((*first, "command"), entry["command"])
            return _drop(document, copies).text
        if hooks is None:
            return document.add((), "hooks", {self.event: [group]}).text
        if self.event not in hooks:
            return document.add(("hooks",), self.event, [group]).text
        return document.add(("hooks", self.event), None, group).text

    def _without_entry(self, host: Host, text: str | None) -> str | None:
        """Only the backup knows whether what is now left empty was there before."""
        with suppress(OkamiError):
            for original in (SafeEdit(host, backup_path(self.path(host))).text, None):
                was_ours = self.places(self._parse(host, original))
                if not was_ours and self._with_entry(host, original) == text:
                    return original
        document = self._parse(host, text)
        return _drop(document, self.places(document)).text

    def _parse(self, host: Host, text: str | None) -> JsonText:
        text = text or ""
        if not text.lstrip("\ufeff").strip():
            text += "{}\n"
        try:
            document = JsonText(text, self.allows_comments)
        except json.JSONDecodeError as error:
            raise _invalid(self.path(host), error.lineno, error.msg) from error
        value, path = document.value, ("hooks", self.event)
        for depth, (shape, sign) in enumerate(((dict, "{"), (dict, "{"), (list, "["))):
            if depth:
                value = value.get(path[depth - 1], shape())
            if not isinstance(value, shape):
                cause = _("Expecting '{sign}'").format(sign=sign)
                raise _invalid(self.path(host), document.line_of(path[:depth]), cause)
        return document


def _text(call: Call) -> str:
    variables = [f"{name}={shlex.quote(value)}" for name, value in call.environ.items()]
    return script("signal.sh", " ".join([*variables, shlex.join(call.argv)]))


def _drop(document: JsonText, places: list[Place]) -> JsonText:
    """Each entry, and what held nothing else."""
    for place in reversed(places):
        document = document.remove(place)
        for emptied, holder in ((4, 3), (2, 2), (1, 1)):
            if not document.is_empty(place[:emptied]):
                break
            document = document.remove(place[:holder])
    return document


def _invalid(path: str, line: int, cause: str) -> OkamiError:
    message = _("Line {line} of {path} is not valid: {cause}. Correct it, then try again.")
    return OkamiError(message.format(line=line, path=path, cause=cause))
