"""Slack: the state of the connection, its set-up, and what passed lately."""

from okami_desktop.domain.slack import Connection, Link, Traffic, member_ids
from okami_desktop.i18n import _
from okami_desktop.runtime.slack.service import INSTALL, Slack
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Card, column
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span
from okami_desktop.views.base import Context, View
from okami_desktop.views.integrations.parts import Standing, recent
from okami_desktop.views.integrations.slack_steps import SlackSteps


class SlackCard(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        slack = self._slack = self.runtime.service(Slack)
        self.steps = SlackSteps(context)
        self.switch = Button(_("Connect"), lambda: self.steps.save(enabled=True), "primary")
        self.off = Button(_("Disconnect"), self._disconnect)
        self.install = Button(
            _("Copy the command"), lambda: self.copy(INSTALL, _("Copied")), icon_name="copy"
        )
        self.standing = Standing(self.install, self.off, self.switch)
        below, self.traffic = recent(_("Recent activity"), lambda t: t.number, self._describe)
        self.card = Card("Slack", column(self.standing, self.steps, (below, 1), gap=0))
        self.setLayout(column(self.card))
        self.follow(slack.connection, self._refresh)
        self.follow(self.runtime.settings, self._refresh)
        self.follow(self.steps.obstacle, self._refresh)
        self.follow(slack.journal, self._show_traffic)

    def _disconnect(self) -> None:
        self.runtime.background.start(self._slack.configure(enabled=False))

    def _refresh(self, _value: object) -> None:
        now, obstacle = self._slack.connection.value, self.steps.obstacle.value
        is_on = self.runtime.settings.value.slack.enabled
        word = {
            Link.OFF: Span(_("Off"), "mute", icon="circle"),
            Link.CONNECTING: Span(_("Connecting…"), "soft", icon="circle-dashed"),
            Link.CONNECTED: Span(_("Connected"), "success", icon="circle-check"),
            Link.RETRYING: Span(_("Reconnecting…"), "warning", icon="refresh-cw"),
            Link.STOPPED: Span(_("Stopped"), "danger", icon="circle-alert"),
        }[now.link]
        if obstacle:
            self.standing.say(Span(_("Not available"), "mute", icon="ban"), obstacle)
        else:
            self.standing.say(word, *self._detail(now, word.tone))
        self.switch.set_title(_("Try again") if now.link is Link.STOPPED else _("Connect"))
        self.switch.setVisible(not is_on or now.link is Link.STOPPED)
        self.switch.setEnabled(not obstacle)
        self.off.setVisible(is_on)
        self.install.setVisible(INSTALL in obstacle)
        self.card.set_note("", word.tone if now.cause else "")

    def _detail(self, now: Connection, tone: str) -> tuple[str, str]:
        if now.cause:
            return now.cause, tone
        if now.link is not Link.CONNECTED:
            return _("Give the assistant work from Slack, and answer its requests there."), "soft"
        if not member_ids(self.runtime.settings.value.slack.allowed_users):
            return _("Nobody is allowed yet, so every message is ignored. See step 3."), "warning"
        if now.is_shared:
            return _("Another program uses this Slack app, and gets some messages."), "warning"
        words = _("In {workspace}, mention @{bot} or send it a direct message.")
        return words.format(workspace=now.workspace, bot=now.bot), "soft"

    def _show_traffic(self, traffic: tuple[Traffic, ...]) -> None:
        advice = _("Messages, answers and failures show here.")
        self.traffic.show_records(traffic, Message(_("Nothing yet"), advice, "message-square"))

    def _describe(self, entry: Traffic) -> Row:
        title, icon, tone = {
            "in": (_("From {who}"), "message-square", "cyan"),
            "out": (_("Reply in {who}"), "send-horizontal", "mute"),
            "asked": (_("Request in {who}"), "shield-alert", "warning"),
            "answered": (_("From {who}"), "check", "success"),
            "ignored": (_("Ignored {who}"), "ban", "warning"),
            "failed": (_("Failed: {who}"), "circle-alert", "danger"),
        }[entry.kind]
        when = formats.moment(entry.at_ms, self.runtime.zone, seconds=True)
        heading = Line([Span(title.format(who=entry.who))], [Span(when, "mute", "small")])
        return Row([heading, Line([Span(entry.text, "soft", "small")])], icon, tone)
