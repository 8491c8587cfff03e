"""The Integrations tab of Apps."""

from okami_desktop.ui.layout import Scrolling, column, row
from okami_desktop.views.base import Context, View
from okami_desktop.views.integrations.desktop_card import DesktopCard
from okami_desktop.views.integrations.slack_card import SlackCard


class IntegrationsPage(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        # The frame comes first, since Qt styles a widget anew for each parent that it gets.
        self.setLayout(column(Scrolling(cards := row(gap=12, margins=(20, 16, 20, 16)))))
        self.slack, self.desktop = SlackCard(context), DesktopCard(context)
        cards.addWidget(self.slack, 3)
        cards.addWidget(self.desktop, 2)
        self.setFocusProxy(self.slack.switch)
