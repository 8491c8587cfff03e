"""OpenCode loads each file in its plugins folder, and tells it of every request and answer."""

import json
from typing import Any

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.tool_calls import tool_call
from okami_desktop.runtime.files.safe_edit import SafeEdit
from okami_desktop.runtime.hooks.hook import Call, Hook, State, script
from okami_desktop.runtime.hooks.signals import Answer, Request
from okami_desktop.runtime.hosts.base import Host

MARK = "export const OkamiSignal"


class OpenCodeHook(Hook):
    kind = "opencode"

    def path(self, host: Host) -> str:
        config = host.setting("XDG_CONFIG_HOME", ".config")
        return host.join(config, "opencode", "plugins", "okami-signal.js")

    def state(self, host: Host, call: Call) -> State:
        text = self._plugin(host).text
        return State.OFF if text is None else State.ON if text == _text(call) else State.STALE

    def install(self, host: Host, call: Call) -> None:
        self._plugin(host).save(_text(call), backs_up=False)

    def remove(self, host: Host) -> None:
        self._plugin(host).save(None, backs_up=False)

    def read(self, event: dict[str, Any]) -> Request | Answer:
        if "answered" in event:
            return Answer(event["answered"])
        if "questions" in event:
            call = tool_call(0, 0, "", "question", event)
        else:
            details = event.get("metadata") or {}
            path = details.get("filepath") or " ".join(event["patterns"])
            given = {"command": command} if (command := details.get("command")) else {"path": path}
            call = tool_call(0, 0, "", event["permission"], given)
        return Request(event["sessionID"], call, ref=event["id"])

    def _plugin(self, host: Host) -> SafeEdit:
        plugin = SafeEdit(host, self.path(host))
        if plugin.text and MARK not in plugin.text:
            message = _("{path} is not Okami's plugin. Rename it, then try again.")
            raise OkamiError(message.format(path=plugin.path))
        return plugin


def _text(call: Call) -> str:
    return script("opencode.js", json.dumps(call._asdict()))
