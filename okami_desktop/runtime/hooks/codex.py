"""Codex runs PermissionRequest hooks, once the user has trusted them. It reports no answer."""

import tomllib
from contextlib import suppress
from typing import Any

from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.agents.tool_calls import tool_call
from okami_desktop.runtime.hooks.command_hook import CommandHook
from okami_desktop.runtime.hooks.signals import Request
from okami_desktop.runtime.hosts.base import Host


class CodexHook(CommandHook):
    kind = "codex"
    file = "hooks.json"
    event = "PermissionRequest"
    options = {"timeout": 10, "async": True}
    allows_comments = False
    caveat = N_("Codex will ask you to trust the hook when it next starts.")

    def folder(self, host: Host) -> str:
        return host.setting("CODEX_HOME", ".codex")

    def obstacle(self, host: Host) -> str:
        """Trust is the user's to give, in Codex; we only look whether they have."""
        place = self.places(self.settings(host))[0]
        folders = self.folder(host), host.real_path(self.folder(host))
        keys = [
            f"{host.join(f, self.file)}:permission_request:{place[2]}:{place[4]}" for f in folders
        ]
        with suppress(OSError, *BAD_RECORD):
            text = host.read(host.join(self.folder(host), "config.toml")).decode("utf-8-sig")
            config = tomllib.loads(text)
            if config.get("features", {}).get("hooks") is False:
                return _("Hooks are off in Codex. Run `codex features enable hooks`.")
            states = config["hooks"]["state"]
            for state in (states[key] for key in keys if key in states):
                if state.get("enabled") is False:
                    return _("The hook is disabled in Codex. Enable it there with /hooks.")
                if state.get("trusted_hash"):
                    return ""
        return _(self.caveat)

    def read(self, event: dict[str, Any]) -> Request:
        name, arguments = event["tool_name"], event["tool_input"]
        if name == "apply_patch":
            arguments = arguments["command"]
        session = event.get("agent_id") or event["session_id"]
        return Request(session, tool_call(0, 0, "", name, arguments), event["cwd"])
