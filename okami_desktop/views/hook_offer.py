"""A strip that offers the hook for an agent whose permission prompts Okami cannot see."""

import asyncio
from functools import partial

from PySide6.QtGui import QShowEvent
from shiboken6 import isValid

from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.hooks.hook import State
from okami_desktop.runtime.hooks.setup import HOOKS, HookSetup, HookStatus
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import column
from okami_desktop.ui.states import Banner
from okami_desktop.ui.text import tooltip
from okami_desktop.views.base import Context, View


class HookView(View):
    """A view that shows the state of hooks, and changes it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._setup = HookSetup(self.runtime.host, self.runtime.folder)
        self._loader = self.loader()

    def reload(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.reload()

    def _switch(self, kind: str, is_on: bool, button: Button) -> None:
        button.setEnabled(False)
        self.runtime.background.start(self._change(kind, is_on, button))

    async def _change(self, kind: str, is_on: bool, button: Button) -> None:
        change = self._setup.install if is_on else self._setup.remove
        try:
            self.shell.toast(_outcome(await asyncio.to_thread(change, kind)))
        finally:
            if isValid(self):
                button.setEnabled(True)
                self.reload()


class HookOffer(HookView):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._kind = ""
        self.install = Button(
            _("Install hook"), lambda: self._switch(self._kind, True, self.install), "chip"
        )
        self.banner = Banner("cyan", "zap", self.install)
        self.setLayout(column(self.banner))
        self.hide()

    def show_for(self, kind: str) -> None:
        if kind != self._kind:
            self._kind = kind
            self._loader.drop()
            self.hide()
        self.reload()

    def reload(self) -> None:
        if self._kind in HOOKS:
            self._loader.load(partial(self._setup.status, self._kind), self._show)

    def _show(self, status: HookStatus) -> None:
        why = _("Okami cannot see when {agent} waits for you.").format(
            agent=agent_name(status.kind)
        )
        self.banner.say(why)
        hint = tooltip("\n".join(filter(None, (why, *files_changed(status), status.note))))
        self.banner.setToolTip(hint)
        self.install.setToolTip(hint)
        self.setVisible(status.state not in (State.ON, State.HELD))


def files_changed(status: HookStatus) -> list[str]:
    lines = [_("File: {path}").format(path=status.path)]
    return lines + [_("Backup: {path}").format(path=status.backup)] * bool(status.backup)


def _outcome(status: HookStatus) -> str:
    if status.state is State.OFF:
        return _("Hook removed: {path}").format(path=status.path)
    step = status.note or _("Restart {agent} to use it.").format(agent=agent_name(status.kind))
    return "\n".join([f"{_('Hook installed.')} {step}", *files_changed(status)])
