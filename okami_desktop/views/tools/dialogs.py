"""Sets a program's path, and registers another runtime."""

from msgspec.structs import replace

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.health import Tool
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.settings import OtherRuntime
from okami_desktop.i18n import _
from okami_desktop.runtime.api.panel.runtimes import Runtimes, slug
from okami_desktop.runtime.settings import check_agent_names
from okami_desktop.runtime.tools import SUPPORTING
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import Dialog, answer, choose_file
from okami_desktop.ui.layout import column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea
from okami_desktop.views.base import View


class PathDialog(Dialog):
    def __init__(self, view: View, tool: Tool, chosen: str, host: str) -> None:
        super().__init__(view, _("Path of {name}").format(name=tool.name), 560)
        self.path = Field(_("Path"), chosen, tool.path)
        browse = Button(_("Browse…"), lambda: view.runtime.background.start(self._browse()))
        browse.setEnabled(host == LOCAL)
        advice = _(
            "Leave it empty to look where your terminal would, and in the usual install folders."
        )
        buttons = [self.cancel_button(), self.accept_button(_("Save"))]
        if not tool.path:
            copied = _("Copied: {text}").format(text=tool.install)
            buttons.insert(
                0,
                Button(
                    _("Copy how to install"),
                    lambda: view.copy(tool.install, copied),
                    icon_name="copy",
                ),
            )
        self.fill(
            column(row((self.path, 1), browse), Label(advice, "small", "mute", wrap=True)), *buttons
        )

    async def _browse(self) -> None:
        if path := await choose_file(self, self.windowTitle()):
            self.path.setText(path)


class RuntimeDialog(Dialog):
    def __init__(self, view: View, name: str, asked: OtherRuntime | None = None) -> None:
        """`asked` is what a caller of the API wants registered."""
        super().__init__(view, name or _("Register a runtime"), 560)
        self.runtimes = dict(view.runtime.settings.value.runtimes)
        self.saved: dict[str, OtherRuntime] = {}
        old = self.runtimes.pop(name, asked or OtherRuntime("", ""))
        self.name, self.command = (
            Field(_("Name"), name, "OpenClaw"),
            Field(_("Program"), old.command, "openclaw"),
        )
        self.name.setEnabled(asked is None)
        self.home = Field(_("Home folder"), old.home, "~/.openclaw")
        self.configs = TextArea(_("Config files"), "\n".join(old.configs), (2, 5), "openclaw.json")
        self.problem = Label("", "small", "danger", wrap=True)
        advice = _(
            "One config file a line, from its home folder. On every host, Okami then shows these, "
            "its Markdown files, skills and logs, and lets you change them."
        )
        body = column(gap=6)
        for field in (self.name, self.command, self.home, self.configs):
            title = field.accessibleName() or _("Config files")
            body.addLayout(
                column(Label(title, "caption", "mute"), field, gap=4, margins=(0, 0, 0, 6))
            )
        body.addWidget(Label(advice, "small", "mute", wrap=True))
        body.addWidget(self.problem)
        save = Button(_("Register") if asked else _("Save"), self._save, "primary")
        save.setDefault(asked is None)
        remove = [Button(_("Decline") if asked else _("Remove"), self.accept)] if name else []
        self.fill(body, *remove, self.cancel_button(), save)

    def _save(self) -> None:
        name, home = self.name.text().strip(), self.home.text().strip()
        configs = tuple(filter(None, map(str.strip, self.configs.text().splitlines())))
        try:
            if not (name and self.command.text().strip() and home.startswith(("~/", "/"))):
                raise InvalidInputError(
                    _("Give a name, a program, and a folder that begins with ~/ or /.")
                )
            check_agent_names([*(row[0] for row in SUPPORTING), *self.runtimes, name])
        except OkamiError as error:
            self.problem.setText(str(error))
            return
        self.saved[name] = OtherRuntime(self.command.text().strip(), home, configs)
        self.accept()


async def set_path(view: View, tool: Tool, host: str) -> None:
    runtime = view.runtime
    chosen = runtime.settings.value.commands_on(host).get(tool.id, "")
    dialog = PathDialog(view, tool, chosen, host)
    if not await answer(dialog):
        return
    settings = runtime.settings.value
    wanted = settings.commands_on(host) | {tool.id: dialog.path.text().strip()}
    commands = {name: path for name, path in wanted.items() if path}
    if host == LOCAL:
        await runtime.change_settings(replace(settings, commands=commands))
    elif host in settings.hosts:
        changed = {host: replace(settings.hosts[host], commands=commands)}
        await runtime.change_settings(replace(settings, hosts=settings.hosts | changed))


async def edit_runtime(view: View, name: str = "", asked: OtherRuntime | None = None) -> None:
    """One that is removed or declined loses its API key too."""
    dialog, runtime = RuntimeDialog(view, name, asked), view.runtime
    if await answer(dialog):
        settings = runtime.settings.value  # The API may have changed the others meanwhile.
        others = {key: each for key, each in settings.runtimes.items() if key != name}
        await runtime.change_settings(replace(settings, runtimes=others | dialog.saved))
        if name and not dialog.saved:
            await runtime.open_tasks()
            await runtime.service(Runtimes).delete(slug(name))
