"""The Usage page."""

import asyncio
from functools import partial
from operator import attrgetter

from msgspec.structs import replace
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from okami_desktop.domain import periods
from okami_desktop.domain.outlook import Outlook
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.usage import Grouping, RequestRow, Usage, UsageFilter, UsageRow
from okami_desktop.domain.usage_export import report_csv, requests_csv
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.exports import write_export
from okami_desktop.ui import formats
from okami_desktop.ui.chart import Bars, Series
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.dialogs import answer, choose_file
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.large_chart import LargeChart
from okami_desktop.ui.layout import (
    PAGE_MARGINS,
    SPACE,
    STRETCH,
    Card,
    Scrolling,
    Surface,
    clear,
    column,
    row,
)
from okami_desktop.ui.row_list import RowList
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.table import Table
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import agent_tone, lacking_words
from okami_desktop.views.base import Context, Place, SessionPlace, UsagePlace, View, header
from okami_desktop.views.usage.columns import group_columns, key_span, request_columns
from okami_desktop.views.usage.figures import MOST_REQUESTS, Figures, read_figures
from okami_desktop.views.usage.headline import Headline
from okami_desktop.views.usage.plans import Allowance, allowance_row, allowances
from okami_desktop.views.usage.range_bar import PRESETS, Range, RangeBar, preset_range, range_label
from okami_desktop.views.usage.record_dialog import RecordDialog, read_record

FILTERS = (
    Grouping.AGENT,
    Grouping.MODEL,
    Grouping.PROJECT,
    Grouping.BRANCH,
    Grouping.HOST,
    Grouping.SESSION,
)


class UsageView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.figures: Figures | None = None
        self._place = UsagePlace(
            UsageFilter(*preset_range("thirty", self.runtime.zone)), Grouping.DAY
        )
        self._trail: list[UsagePlace] = []
        self._is_untouched, self._dearest_usd = True, 0.0
        self._loader = self.loader()
        self.headline = Headline(self._regroup, lambda: self._open_preset("month", None))
        self.ranges = RangeBar(self.runtime.background, self._choose_range)
        self._period = TextLine()
        zone = Button(
            self.runtime.settings.value.timezone or _("Local time"),
            self.shell.open_settings,
            "ghost",
            icon_name="globe",
            hint=_("Change the time zone"),
        )
        self.export = Button(
            _("Export CSV"),
            lambda: self.runtime.background.start(self._export()),
            icon_name="download",
        )
        top = row((self._build_chart(), 1), self._build_plans(), gap=SPACE)
        self.lacking = Banner("warning", "triangle-alert")
        page = column(
            self.lacking,
            self.headline.tiles,
            (top, 4),
            (self._build_breakdown(), 5),
            gap=SPACE,
            margins=PAGE_MARGINS,
        )
        self.setLayout(
            column(
                header(_("Usage"), (self._period, 1), zone, self.ranges, self.export),
                (Scrolling(page), 1),
                gap=0,
            )
        )
        QShortcut(QKeySequence.StandardKey.Back, self, self._go_back)
        self._show_place()
        self.follow(self.runtime.hosts.states, lambda _states: self._show_period())
        self.follow(self.runtime.minute, self._follow_calendar)
        self.follow(self.runtime.follower.revision, self._load)
        self.follow(self.runtime.monitor.outlook, self._show_outlook)
        self.follow(
            self.runtime.settings,
            lambda _settings: self._show_outlook(self.runtime.monitor.outlook.value),
        )

    def _build_chart(self) -> Card:
        self.chart = LargeChart(_("Usage over time"), self.runtime.background)
        self.chart.opened.connect(self._open_bar)
        self.measure = Segments(
            [("cost_usd", _("Cost")), ("tokens", _("Tokens"))], lambda _metric: self._show_chart()
        )
        return Card(_("Over time"), self.chart, self.measure)

    def _build_plans(self) -> Card:
        self.plans = RowList[Allowance](
            _("Plans and budgets"), attrgetter("name"), allowance_row, 62, ruled=False
        )
        self.plans.opened.connect(lambda each: self._open_preset(each.preset, each.agent))
        edit = Button(
            _("Edit"), lambda: self.shell.open_settings("spending"), "ghost", icon_name="pencil"
        )
        card = Card(_("Plans and budgets"), self.plans, edit)
        card.setFixedWidth(320)
        return card

    def _build_breakdown(self) -> Surface:
        titles: dict[Grouping | None, str] = {
            Grouping.DAY: _("Day"),
            Grouping.WEEK: _("Week"),
            Grouping.MONTH: _("Month"),
            Grouping.AGENT: _("Agent"),
            Grouping.MODEL: _("Model"),
            Grouping.PROJECT: _("Project"),
            Grouping.BRANCH: _("Branch"),
            Grouping.HOST: _("Host"),
            Grouping.SESSION: _("Session"),
            None: _("Requests"),
        }
        self.groupings = Segments(titles.items(), self._regroup)
        self.back = Button(_("Back"), self._go_back, "ghost", icon_name="arrow-left")
        self.chips = row(gap=6)
        self.groups = Table(
            _("Usage by group"), group_columns(self._shown_grouping, self._share), attrgetter("key")
        )
        self.requests = Table(_("Requests"), request_columns(self.runtime.zone), attrgetter("key"))
        self.groups.opened.connect(lambda group: self._drill(self._shown_grouping(), group.key))
        self.requests.opened.connect(
            lambda request: self.runtime.background.start(self._open_request(request))
        )
        self._tables = QStackedWidget()
        self._tables.addWidget(self.groups)
        self._tables.addWidget(self.requests)
        self._filters = Surface(row(self.back, self.chips, STRETCH, margins=(8, 0, 8, 6)))
        bar = row(self.groupings, STRETCH, margins=(12, 10, 12, 8))
        card = Surface(
            column(bar, self._filters, (self._tables, 1), gap=0, margins=(1, 1, 1, 1)),
            "card",
            "ltrb",
        )
        card.setMinimumHeight(240)
        return card

    def go_to(self, place: Place) -> None:
        if isinstance(place, UsagePlace):
            self._trail.clear()
            self._move(place)

    def inputs(self) -> list[Input]:
        return [self.measure]

    def place(self) -> Place:
        return self._place

    def _move(self, place: UsagePlace, *, remember: bool = False) -> None:
        if remember and place != self._place:
            self._trail.append(self._place)
        self._place, self._is_untouched = place, False
        self._show_place()
        self._loader.drop()
        self._load()

    def _go_back(self) -> None:
        if self._trail:
            self._move(self._trail.pop())

    def _regroup(self, by: Grouping | None) -> None:
        self._move(UsagePlace(self._place.where, by))

    def _choose_range(self, chosen: Range) -> None:
        self._trail.clear()
        self._move(
            UsagePlace(
                replace(self._place.where, start_ms=chosen[0], end_ms=chosen[1]), self._place.by
            )
        )

    def _follow_calendar(self, _minute: int) -> None:
        """After midnight, “Today” and “30 days” are other days."""
        where, preset = self._place.where, self.ranges.value
        if preset in PRESETS and (days := preset_range(preset, self.runtime.zone)) != (
            where.start_ms,
            where.end_ms,
        ):
            self._choose_range(days)

    def _open_preset(self, preset: str, agent: str | None) -> None:
        self._move(
            UsagePlace(UsageFilter(*preset_range(preset, self.runtime.zone), agent=agent)),
            remember=True,
        )

    def _open_bar(self, index: int) -> None:
        if self.figures:
            self._drill(self.figures.step, self.figures.keys[index])

    def _drill(self, by: Grouping, key: str) -> None:
        """Any group leads to its sessions, and a session to its requests."""
        where = self._place.where
        where = (
            where.within(*periods.period_ms(key, by, self.runtime.zone))
            if by.is_period
            else replace(where, **{by.value: key})
        )
        self._move(UsagePlace(where, None if where.session else Grouping.SESSION), remember=True)

    def _drop_filter(self, name: Grouping) -> None:
        by = Grouping.SESSION if name is Grouping.SESSION else self._place.by
        self._move(UsagePlace(replace(self._place.where, **{name.value: None}), by), remember=True)

    def _load(self, _revision: int = 0) -> None:
        self._loader.load(
            partial(read_figures, self.runtime.history, self._place, self.runtime.zone), self._show
        )

    def _show_place(self) -> None:
        where, zone = self._place.where, self.runtime.zone
        self.ranges.show_range((where.start_ms, where.end_ms), zone)
        self._show_period()
        self.groupings.select(self._place.by)

    def _show_period(self) -> None:
        where, zone = self._place.where, self.runtime.zone
        self._period.show_spans([Span(range_label(where.start_ms, where.end_ms, zone), "mute")])
        counted = [each for each in self.runtime.outages if where.host in (None, each.name)]
        self.lacking.say(lacking_words(counted))

    def _show(self, figures: Figures) -> None:
        is_new_place = self.figures is None or self.figures.place != figures.place
        if self._is_untouched and not figures.totals.requests and self.runtime.follower.has_totals:
            self._choose_range((None, None))  # Older history is a better first sight than none.
            return
        self.figures = figures
        self._dearest_usd = max((group.usage.cost_usd for group in figures.rows), default=0.0)
        self.headline.show_totals(figures.totals)
        self._show_chart()
        table = self.groups if figures.place.by else self.requests
        self._tables.setCurrentWidget(table)
        advice = _("Choose a longer range, or remove a filter.")
        if figures.place.where == UsageFilter():
            advice = _("Run an agent CLI in any terminal and it shows up here.")
        empty = Message(_("No usage here"), advice, "chart-column")
        if is_new_place:
            self._show_filters(figures)
            table.order = None
            table.show_records([], empty)
        if figures.place.by:
            self.groups.show_records(figures.rows, empty)
        elif figures.requests is None:
            advice = _("Up to {count} are listed. Choose a day or a session first.").format(
                count=formats.number(MOST_REQUESTS)
            )
            self.requests.show_records([], Message(_("Too many requests to list"), advice))
        else:
            self.requests.show_records(figures.requests, empty)
        self.groups.viewport().update()

    def _show_filters(self, figures: Figures) -> None:
        clear(self.chips)
        for name in FILTERS:
            if (key := getattr(figures.place.where, name.value)) is not None:
                text = key_span(UsageRow(key, Usage(), figures.session_title), name).text
                text = base_name(text) if name is Grouping.PROJECT else text
                chip = Button(
                    text[:32] + "…" * (len(text) > 32),
                    partial(self._drop_filter, name),
                    "chip",
                    icon_name="x",
                    hint=_("Remove this filter"),
                )
                self.chips.addWidget(chip)
        self.back.setVisible(bool(self._trail))
        self._filters.setVisible(bool(self._trail or self.chips.count()))

    def _show_chart(self) -> None:
        if (figures := self.figures) is None:
            return
        value, is_cost = attrgetter(self.measure.value), self.measure.value == "cost_usd"
        agents = sorted(figures.series, key=lambda agent: [*KINDS, agent].index(agent))
        bars = Bars(
            [formats.period(key, figures.step, short=True) for key in figures.keys],
            [formats.period(key, figures.step) for key in figures.keys],
            [
                Series(
                    agent_name(agent),
                    agent_tone(agent),
                    [value(figures.series[agent].get(key, Usage())) for key in figures.keys],
                )
                for agent in agents
            ],
            *(
                (formats.money, formats.money_tick)
                if is_cost
                else (formats.compact, formats.compact)
            ),
        )
        advice = (
            _("These models have no known price. Switch to tokens.")
            if figures.totals.tokens
            else ""
        )
        self.chart.show_bars(bars, Message(_("Nothing to chart"), advice, "chart-column"))

    def _show_outlook(self, outlook: Outlook | None) -> None:
        if outlook:
            self.headline.show_outlook(outlook)
            advice = _(
                "Add your subscriptions to see what they are worth, or a budget to be told as it "
                "nears."
            )
            rows = list(allowances(self.runtime.settings.value, outlook))
            self.plans.show_records(rows, Message(_("No plans or budgets"), advice, "gauge"))

    def _shown_grouping(self) -> Grouping:
        return (self.figures and self.figures.place.by) or Grouping.SESSION

    def _share(self, group: UsageRow) -> float:
        return group.usage.cost_usd / self._dearest_usd if self._dearest_usd else 0.0

    async def _open_request(self, request: RequestRow) -> None:
        record = await asyncio.to_thread(read_record, self.runtime.history, request)
        if await answer(RecordDialog(self, request, record, self.runtime.zone)):
            self.shell.open_view("sessions", SessionPlace(request.session, request.at_ms))

    async def _export(self) -> None:
        (where, by), history, zone = self._place, self.runtime.history, self.runtime.zone

        def table() -> str:
            return (
                report_csv(history.usage(where, by, zone))
                if by
                else requests_csv(history.requests(where))
            )

        if path := await choose_file(
            self, _("Export CSV"), f"okami-usage-by-{by or 'request'}.csv"
        ):
            await asyncio.to_thread(lambda: write_export(path, [table()]))
            self.shell.toast(_("Saved {path}").format(path=path))
