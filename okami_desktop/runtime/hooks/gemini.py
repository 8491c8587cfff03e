"""Gemini CLI runs Notification hooks before each of its prompts. It reports no answer."""

from contextlib import suppress
from typing import Any

from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.agents.tool_calls import tool_call
from okami_desktop.runtime.hooks.command_hook import CommandHook
from okami_desktop.runtime.hooks.signals import Request
from okami_desktop.runtime.hosts.base import Host

NAME = "okami-signal"
TOOLS = {"exec": "Shell", "edit": "Edit", "ask_user": "ask_user", "exit_plan_mode": "ExitPlanMode"}


class GeminiHook(CommandHook):
    kind = "gemini"
    file = "settings.json"
    event = "Notification"
    options = {"name": NAME, "timeout": 10_000}
    allows_comments = True
    caveat = N_("Gemini CLI runs hooks only in folders that you trust.")

    def folder(self, host: Host) -> str:
        return host.join(host.setting("GEMINI_CLI_HOME"), ".gemini")

    def obstacle(self, host: Host) -> str:
        with suppress(*BAD_RECORD):
            config = self.settings(host).value["hooksConfig"]
            if config.get("enabled") is False:
                return _("Hooks are off in Gemini CLI. Set hooksConfig.enabled in its settings.")
            if NAME in config["disabled"]:
                return _("The hook is disabled in Gemini CLI. Enable it there with /hooks.")
        return ""

    def read(self, event: dict[str, Any]) -> Request:
        if event["notification_type"] != "ToolPermission":
            raise ValueError("not a prompt")
        details = event["details"]
        name = TOOLS.get(details["type"]) or details.get("toolName") or details["title"]
        given = {key: details[key] for key in ("command", "filePath") if key in details}
        if urls := details.get("urls"):
            given["url"] = " ".join(urls)
        return Request(event["session_id"], tool_call(0, 0, "", name, given), event["cwd"])
