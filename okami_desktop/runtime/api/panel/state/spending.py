"""Tokens and their cost over the last 30 days, in the user's time zone."""

from functools import partial

from okami_desktop.domain import periods
from okami_desktop.domain.contract import Metric, Model, State, Subscription, TokenSeries
from okami_desktop.domain.contract_hermes import (
    Analytics,
    Bucket,
    Hermes,
    ModelUse,
    PlatformUse,
    ProfileUse,
    Range,
)
from okami_desktop.domain.periods import DAY_MS, HOUR_MS, QUARTER_MS, Zone, iso
from okami_desktop.domain.settings import Plan
from okami_desktop.domain.usage import Grouping, Usage, UsageFilter, total
from okami_desktop.i18n import _
from okami_desktop.runtime.api.panel.state.section import Build, Section, Sources
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.summaries import read_two_days
from okami_desktop.runtime.observable import first_of

SERIES_DAYS = 12
MOST_MODELS = 6


class Spending(Section):
    name, rest_s = "usage", 0.5

    def drifts(self) -> Sources:
        return self.runtime.follower.revision, self.runtime.minute, self.runtime.settings

    async def prepare(self) -> Build:
        runtime = self.runtime
        # A total of half of the history would be a wrong one.
        await first_of(runtime.follower.is_caught_up, runtime.follower.failure)
        if not runtime.follower.is_caught_up.value:
            return State
        return lambda: _Figures(runtime.history, runtime.zone).state(runtime.settings.value.plans)


class _Figures:
    def __init__(self, history: History, zone: Zone) -> None:
        self._history, self._zone, self._now_ms = history, zone, periods.now_ms()
        self._month = periods.last_days_ms(30, zone)

    def state(self, plans: tuple[Plan, ...]) -> State:
        days = self._series(Grouping.DAY, *self._month)
        report = self._history.usage(UsageFilter(*self._month), Grouping.MODEL)
        models = sorted((r for r in report.rows if r.usage.tokens), key=lambda r: -r.usage.tokens)
        shares = (
            Model(r.key, round(100 * r.usage.tokens / report.totals.tokens, 1)) for r in models
        )
        last, ranges = list(days.values())[-SERIES_DAYS:], self._ranges(days)
        return State(
            metrics=self._metrics(report.totals),
            token_series=TokenSeries(
                tuple(each.input / 1000 for each in last),
                tuple(each.output / 1000 for each in last),
            ),
            models=tuple(shares)[:MOST_MODELS],
            subscriptions=tuple(map(partial(self._subscription, plans), _agents_of(plans))),
            hermes=Hermes(
                analytics=Analytics(
                    hours=ranges["24h"].points,
                    days=ranges["30d"].points,
                    ranges=ranges,
                    model_days={row.key: self._model_days(row.key) for row in models[:MOST_MODELS]},
                    profiles=tuple(map(_profile, self._by(Grouping.HOST).items())),
                    models=tuple(ModelUse(row.key, tokens=row.usage.tokens) for row in models),
                    platforms=tuple(
                        PlatformUse(agent, tokens=used.tokens)
                        for agent, used in self._by(Grouping.AGENT).items()
                    ),
                )
            ),
        )

    def _metrics(self, month: Usage) -> tuple[Metric, ...]:
        days = read_two_days(self._history, self._zone, self._now_ms)
        today, before = days.today, days.yesterday_so_far
        return (
            Metric(_("Tokens today"), _compact(today.tokens), _delta(today.tokens, before.tokens)),
            Metric(_("Cost today"), _cost(today), _delta(today.cost_usd, before.cost_usd)),
            Metric(_("Cost in 30 days"), _cost(month)),
        )

    def _ranges(self, days: dict[str, Usage]) -> dict[str, Range]:
        """Each ends with the step that is under way."""
        end_ms = self._now_ms // QUARTER_MS * QUARTER_MS + QUARTER_MS
        quarters = {
            iso(at_ms): self._total(at_ms, at_ms + QUARTER_MS)
            for at_ms in range(end_ms - HOUR_MS, end_ms, QUARTER_MS)
        }
        day_start_ms = self._now_ms // HOUR_MS * HOUR_MS + HOUR_MS - DAY_MS
        by_hour = self._series(Grouping.HOUR, day_start_ms, day_start_ms + DAY_MS)
        hours = {f"{key}:00:00.000Z": used for key, used in by_hour.items()}
        week_start_ms = periods.last_days_ms(7, self._zone)[0]
        return {
            "1h": self._range("1h", HOUR_MS, end_ms - HOUR_MS, quarters),
            "24h": self._range("24h", DAY_MS, day_start_ms, hours),
            "7d": self._range("7d", 7 * DAY_MS, week_start_ms, dict(list(days.items())[-7:])),
            "30d": self._range("30d", 30 * DAY_MS, self._month[0], days),
        }

    def _range(self, key: str, length_ms: int, start_ms: int, points: dict[str, Usage]) -> Range:
        used = total(points.values())
        sessions = self._history.usage(UsageFilter(start_ms, self._month[1]), Grouping.SESSION).rows
        counts = used.input, used.output, used.tokens, len(sessions)
        return Range(key, key, length_ms // 1000, *counts, tuple(map(self._bucket, points.items())))

    def _bucket(self, point: tuple[str, Usage]) -> Bucket:
        key, used = point
        label = key[5:]
        if "T" in key:
            label = f"{periods.period_start(key).astimezone(self._zone):%H:%M}"
        return Bucket(key, label, used.input, used.output, used.tokens)

    def _model_days(self, model: str) -> tuple[Bucket, ...]:
        days = self._series(Grouping.DAY, *self._month, model=model)
        return tuple(self._bucket(day) for day in days.items() if day[1].tokens)

    def _subscription(self, plans: tuple[Plan, ...], agent: str) -> Subscription:
        """History does not say which of two plans for one agent paid, so they count as one."""
        own = [plan for plan in plans if plan.agent == agent]
        days = list(self._series(Grouping.DAY, *self._month, agent=agent).values())
        month, price_usd, name = total(days), sum(p.monthly_usd for p in own), own[0].name
        is_priced = not month.unpriced_tokens
        costs = tuple(round(each.cost_usd, 4) for each in days[-7:]) if is_priced else ()
        return Subscription(
            id=agent,
            name=name,
            plan=" + ".join(plan.name for plan in own),
            monthly_cost=price_usd,
            daily_used=costs[-1] if costs else None,
            weekly_used=round(sum(costs), 4) if costs else None,
            utilization=round(100 * month.cost_usd / price_usd) if costs and price_usd else None,
            daily_series=costs,
            token_raw=month.tokens,
            token_units=month.tokens / 1000,
            token_volume=_compact(month.tokens),
            daily_token_series=tuple(each.tokens for each in days[-7:]),
        )

    def _series(self, by: Grouping, start_ms: int, end_ms: int, **only: str) -> dict[str, Usage]:
        """With the empty periods. Hours are named in UTC, where none repeats."""
        zone = periods.find_zone("UTC") if by is Grouping.HOUR else self._zone
        rows = self._history.usage(UsageFilter(start_ms, end_ms, **only), by, zone).rows
        used = {row.key: row.usage for row in rows}
        return {k: used.get(k, Usage()) for k in periods.period_keys(start_ms, end_ms, by, zone)}

    def _by(self, by: Grouping) -> dict[str, Usage]:
        return {r.key: r.usage for r in self._history.usage(UsageFilter(*self._month), by).rows}

    def _total(self, start_ms: int, end_ms: int) -> Usage:
        return self._history.usage(UsageFilter(start_ms, end_ms), Grouping.MODEL).totals


def _agents_of(plans: tuple[Plan, ...]) -> list[str]:
    return list(dict.fromkeys(plan.agent for plan in plans))


def _profile(host: tuple[str, Usage]) -> ProfileUse:
    name, used = host
    return ProfileUse(
        name,
        tokens=used.tokens,
        input_tokens=used.input,
        output_tokens=used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
    )


def _compact(tokens: int) -> str:
    for size, unit in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if tokens >= size * 0.99995:
            return f"{tokens / size:.1f}{unit}"
    return str(tokens)


def _cost(usage: Usage) -> str:
    if usage.is_unpriced:
        return _("Unknown")
    if 0 < usage.cost_usd < 0.005 and not usage.unpriced_tokens:
        return "<$0.01"
    return f"{'≥ ' * bool(usage.unpriced_tokens)}${usage.cost_usd:,.2f}"


def _delta(now: float, before: float) -> str:
    """Against yesterday up to the same time."""
    return f"{now / before - 1:+.0%}" if before else ""
