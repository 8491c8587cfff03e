"""Desktop control: the grant, who holds the desktop, and what was done there."""

from okami_desktop.domain.desktop_control import Deed
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.desktop_control.service import DesktopControl
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import Card, Surface, column
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span
from okami_desktop.views.base import Context, View
from okami_desktop.views.integrations.parts import Standing, recent

ICONS = {"screenshot": "camera", "mouse": "mouse-pointer-click", "keyboard": "keyboard"}


class DesktopCard(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        control = self._control = self.runtime.service(DesktopControl)
        self._failure = ""
        self.allow = Button(_("Allow…"), lambda: self.runtime.background.start(self._ask()))
        self.stop = Button(_("Stop"), control.stop, "danger", icon_name="square")
        self.standing = Standing(self.allow, self.stop)
        rules = (
            _("A bar above all windows shows who is acting, and stops them at once."),
            _("One agent at a time. It lets go when its turn ends, or after a minute's rest."),
            _("Agents cannot use Okami's windows, or act while a request waits for you."),
            _("The permission ends when Okami closes."),
        )
        labels = (Label(each, "small", "soft", wrap=True) for each in rules)
        told = Surface(column(*labels, gap=6, margins=(14, 12, 14, 12)), sides="t")
        below, self.deeds = recent(_("Recent actions"), lambda deed: deed.number, self._describe)
        self.card = Card(_("Desktop control"), column(self.standing, told, (below, 1), gap=0))
        self.setLayout(column(self.card))
        self.follow(control.is_granted, self._refresh)
        self.follow(control.holder, self._refresh)
        self.follow(control.deeds, self._show_deeds)

    async def _ask(self) -> None:
        consequence = _(
            "Your team's agents, and programs with a key for tasks, will see your screen and use "
            "your mouse and keyboard without asking again. They can do whatever you can, also in "
            "a terminal or a browser. Screenshots go to the agent's model provider."
        )
        if await confirm(self, _("Allow desktop control?"), consequence, _("Allow")):
            try:
                self._failure = ""
                await self._control.grant()
            except OkamiError as error:
                self._failure = str(error)
                self._refresh()

    def _refresh(self, _value: object = None) -> None:
        control, say = self._control, self.standing.say
        is_on, holder = control.is_granted.value, control.holder.value
        if holder:
            using = _("{agent} is using this desktop").format(agent=holder.name)
            say(Span(_("In use"), "danger", icon="circle-dot"), using)
        elif is_on:
            say(Span(_("Allowed"), "warning", icon="circle-check"), _("No agent holds it now."))
        elif control.unsupported:
            say(Span(_("Not available"), "mute", icon="ban"), control.unsupported)
        else:
            what = _("Let agents take screenshots and use your mouse and keyboard.")
            tone = "danger" if self._failure else "soft"
            say(Span(_("Off"), "mute", icon="circle"), self._failure or what, tone)
        self.allow.setEnabled(not control.unsupported)
        self.allow.setVisible(not is_on)
        self.stop.setVisible(is_on)
        self.card.set_note("", "danger" if holder else "warning" * is_on)

    def _show_deeds(self, deeds: tuple[Deed, ...]) -> None:
        advice = _("Each action shows here, but never the text that was typed.")
        self.deeds.show_records(deeds, Message(_("No actions yet"), advice, "mouse-pointer-click"))

    def _describe(self, deed: Deed) -> Row:
        when = formats.moment(deed.at_ms, self.runtime.zone, seconds=True)
        who = [Span(deed.agent, "soft", "small"), Span(deed.refusal, "danger", "small")]
        lines = [Line([Span(deed.words)], [Span(when, "mute", "small")]), Line(who)]
        return Row(lines, "ban", "danger") if deed.refusal else Row(lines, ICONS[deed.kind])
