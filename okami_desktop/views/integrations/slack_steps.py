"""The three steps that set Slack up: the app, its tokens, and who may use it."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QLayout, QLineEdit
from shiboken6 import isValid

from okami_desktop.assets import asset_path
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.slack import Tokens, checked_member_ids, member_ids
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.slack.service import Slack, Source
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import STRETCH, Part, Surface, column, row
from okami_desktop.ui.text import Label, breakable
from okami_desktop.views.base import Context, View

NEW_APP_URL = "https://api.slack.com/apps?new_app=1"


class SlackSteps(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._slack, self._loader = self.runtime.service(Slack), self.loader()
        self.obstacle = Observable("")
        self.bot, self.app = Field(_("Bot token")), Field(_("App token"))
        self.people = Field(_("Member ids"), placeholder="U012AB3CDE, U045FG6HIJ")
        self.whereabouts, self.problem = _advice(""), Label("", "small", "danger", wrap=True)
        self.keep = Button(_("Save"), self.save)
        self.forget = Button(_("Forget the tokens"), self._start_forgetting, "ghost")
        for field in (self.bot, self.app):
            field.setEchoMode(QLineEdit.EchoMode.Password)
        for field in (self.bot, self.app, self.people):
            field.returnPressed.connect(self.save)
            field.textChanged.connect(self._offer_saving)
        self.setLayout(column(Surface(self._steps(), sides="t")))
        self.problem.hide()
        self.forget.hide()
        self._saved_people = ""
        self.follow(self.runtime.settings, self._show_people)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look()

    def save(self, **fields: object) -> None:
        """What is typed, together with these settings."""
        if not self.runtime.is_demo:
            self.runtime.background.start(self._save(fields))

    def _steps(self) -> QLayout:
        manifest = Button(_("Copy the manifest"), self._copy_manifest, icon_name="copy")
        browse = Button(_("Open Slack"), self._browse, icon_name="external-link")
        browse.setEnabled(not self.runtime.is_demo)
        app = _("Create an app from this manifest, and install it in your workspace.")
        tokens = _(
            "The bot token is under OAuth & Permissions. Make the app token under Basic "
            "Information, with the scope connections:write."
        )
        people = _(
            "They can give work and allow commands on this computer. In Slack, open a profile "
            "and choose Copy member ID."
        )
        where = row((self.whereabouts, 1), self.forget)
        return column(
            _step(1, _("Create the app"), app, row(manifest, browse, STRETCH)),
            _step(2, _("Paste its tokens"), tokens, row(self.bot, self.app), where),
            _step(
                3, _("Say who may use it"), people, row((self.people, 1), self.keep), self.problem
            ),
            gap=14,
            margins=(14, 14, 14, 14),
        )

    def _browse(self) -> None:
        QDesktopServices.openUrl(QUrl(NEW_APP_URL))

    def _copy_manifest(self) -> None:
        path = Path(asset_path("slack-manifest.json"))
        self.loader().load(path.read_text, lambda text: self.copy(text, _("Copied")))

    def _look(self) -> None:
        def look() -> tuple[str, Source, str]:
            slack = self._slack
            if self.runtime.is_demo:
                return slack.obstacle, "", ""
            return slack.obstacle, slack.tokens()[1], slack.vault.whereabouts

        self._loader.load(look, lambda found: self._show_tokens(*found))

    def _show_tokens(self, obstacle: str, source: Source, whereabouts: str) -> None:
        self.obstacle.set(obstacle)
        for field, prefix in ((self.bot, "xoxb-…"), (self.app, "xapp-…")):
            hint = _("stored") if source == "vault" else prefix
            field.setPlaceholderText(f"{field.accessibleName()}: {hint}")
        if source == "environment":
            whereabouts = _("SLACK_BOT_TOKEN and SLACK_APP_TOKEN are used unless you paste others.")
        self.whereabouts.setText(breakable(whereabouts))
        self.forget.setVisible(source == "vault")
        for field in (self.bot, self.app, self.people):
            field.setEnabled(not self.runtime.is_demo)

    def _show_people(self, settings: Settings) -> None:
        saved = ", ".join(member_ids(settings.slack.allowed_users))
        is_untouched, self._saved_people = self.people.text() == self._saved_people, saved
        if is_untouched and self.people.text() != saved:
            self.people.setText(saved)
        self._offer_saving()

    def _offer_saving(self) -> None:
        is_changed = self.people.text() != self._saved_people
        self.keep.setEnabled(bool(is_changed or self.bot.text() or self.app.text()))

    async def _save(self, fields: dict[str, object]) -> None:
        tokens, typed, problem = Tokens(self.bot.text(), self.app.text()), self.people.text(), ""
        try:
            if typed != self._saved_people:
                fields["allowed_users"] = checked_member_ids(typed)
            if tokens != Tokens():
                await self._slack.save_tokens(tokens)
            elif fields.get("enabled"):
                await asyncio.to_thread(self._slack.usable_tokens)
                self._slack.reconnect()
            await self._slack.configure(**fields)
        except OkamiError as error:
            problem = str(error)
        if not isValid(self):
            return
        self.problem.setText(breakable(problem))
        self.problem.setVisible(bool(problem))
        if not problem:
            self.bot.setText("")  # Unlike clear(), this cannot be undone.
            self.app.setText("")
            if self.people.text() == typed:
                self.people.setText(self._saved_people)
            self._look()

    def _start_forgetting(self) -> None:
        self.runtime.background.start(self._forget())

    async def _forget(self) -> None:
        consequence = _("Okami disconnects. The tokens stay valid until you revoke them in Slack.")
        if await confirm(self, _("Forget the Slack tokens?"), consequence, _("Forget")):
            await self._slack.configure(enabled=False)
            await self._slack.save_tokens(None)
            self._look()


def _advice(text: str) -> Label:
    return Label(text, "small", "mute", wrap=True)


def _step(number: int, title: str, advice: str, *parts: Part) -> QLayout:
    mark = Label(str(number), "mono", "orange")
    mark.setFixedSize(14, 18)
    words = column(Label(title, "strong"), Label(advice, "small", "soft", wrap=True), gap=2)
    box = row(mark, (column(words, *parts, gap=6), 1))
    box.setAlignment(mark, Qt.AlignmentFlag.AlignTop)
    return box
