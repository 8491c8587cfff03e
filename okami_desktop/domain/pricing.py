"""API list prices: by model, date, service tier, cache duration and context size."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, json

from okami_desktop.domain.periods import DAY_MS, MINUTE_MS, QUARTER_MS
from okami_desktop.domain.usage import Request, Usage, total

Dollars = Annotated[float, Meta(ge=0, le=1e9)]
Clause = tuple[str, Any]  # ("equals", "gpt-5"), ("or", [clause, …]) and so on.
Steps = list[tuple[int, float]]  # The rate that applies above each context size.


class Rates(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Dollars per million tokens. A missing cache rate is that of the next simpler kind."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None
    web_searches: Dollars = 0.0  # Per thousand.

    def per_token(self) -> tuple[float, float, float, float, float]:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        hour = write if self.cache_write_1h is None else self.cache_write_1h
        return self.input / 1e6, self.output / 1e6, read / 1e6, write / 1e6, hour / 1e6


class Price(Struct, omit_defaults=True):
    rates: dict[str, Steps]
    since_ms: int = 0
    daily: tuple[int, int] | None = None  # From and to, in minutes after UTC midnight.
    service_tier: str = ""

    def applies(self, at_ms: int) -> bool:
        if self.daily:
            start, end = self.daily
            return (at_ms % DAY_MS // MINUTE_MS - start) % 1440 < (end - start) % 1440
        return at_ms >= self.since_ms


class Model(Struct, omit_defaults=True):
    match: Clause
    prices: list[Price]  # The last that applies wins.
    variants: list[Price] = []  # The first that applies wins, rate by rate.

    def tiers(self, at_ms: int, service_tier: str) -> list[tuple[int, Rates]]:
        """The rates above each context size, largest size first."""
        standard = next((p for p in reversed(self.prices) if p.applies(at_ms)), self.prices[0])
        steps = dict(standard.rates)
        for variant in reversed(self.variants):
            if variant.service_tier == service_tier and variant.applies(at_ms):
                steps |= variant.rates
        tiers = []
        for size in sorted({0, *(size for rate in steps.values() for size, _ in rate)})[::-1]:
            rates = {name: max(s for s in rate if s[0] <= size)[1] for name, rate in steps.items()}
            tiers.append((size, Rates(**{"input": 0.0, "output": 0.0, **rates})))
        return tiers


class Provider(Struct, omit_defaults=True):
    id: str
    models: Raw  # A list of Model, decoded when first needed.
    match: Clause | None = None
    model_match: Clause | None = None
    fallbacks: list[str] = []


class PriceTable(Struct):
    source: str
    providers: list[Provider]


def matches(clause: Clause | None, name: str) -> bool:
    match clause:
        case ("equals", text):
            return bool(name == text)
        case ("starts_with", text):
            return name.startswith(text)
        case ("ends_with", text):
            return name.endswith(text)
        case ("contains", text):
            return text in name
        case ("regex", pattern):
            return re.search(pattern, name) is not None
        case ("or", clauses):
            return any(matches(inner, name) for inner in clauses)
        case ("and", clauses):
            return all(matches(inner, name) for inner in clauses)
    return False


class PriceList:
    def __init__(self, table: bytes, overrides: Mapping[str, Rates]) -> None:
        decoded = json.decode(table, type=PriceTable)
        self.source = decoded.source
        self._providers = {provider.id: provider for provider in decoded.providers}
        self._overrides = {name.lower(): rates for name, rates in overrides.items()}
        self._decoded: dict[str, list[Model]] = {}
        self._found: dict[tuple[str, str], Model | None] = {}
        self._tiers: dict[tuple[str, str, str, int], list[tuple[int, Rates]]] = {}

    def price(self, requests: list[Request]) -> Usage:
        """Total requests that share a model, provider, service tier and quarter of an hour."""
        tiers = self._tiers_for(requests[0])
        if not tiers:
            return _sum(requests, None)
        if len(tiers) == 1 or max(map(_context, requests)) <= tiers[-2][0]:
            return _sum(requests, tiers[-1][1])
        by_rates: dict[Rates, list[Request]] = {}
        for request in requests:
            rates = next((r for size, r in tiers if _context(request) > size), tiers[-1][1])
            by_rates.setdefault(rates, []).append(request)
        return total(_sum(group, rates) for rates, group in by_rates.items())

    def _tiers_for(self, request: Request) -> list[tuple[int, Rates]]:
        name = request.model.lower()
        if override := self._overrides.get(name):
            return [(0, override)]
        if (name, request.provider) not in self._found:
            self._found[name, request.provider] = self._find(name, request.provider.lower())
        model = self._found[name, request.provider]
        if model is None:
            return []
        step_ms = QUARTER_MS if any(price.daily for price in model.prices) else DAY_MS
        key = (name, request.provider, request.service_tier, request.at_ms // step_ms)
        if key not in self._tiers:
            self._tiers[key] = model.tiers(request.at_ms, request.service_tier)
        return self._tiers[key]

    def _find(self, name: str, provider: str) -> Model | None:
        """The named provider's price if it has one, else that of the model's maker."""
        known = self._providers.values()
        if provider:
            named = self._providers.get(provider)
            named = named or next((p for p in known if matches(p.match, provider)), None)
            if named and (model := self._find_at(named, name)):
                return model
        # Gateways and clouds put a prefix before the maker's name for a model.
        bare = re.sub(r"^.*(/|\banthropic\.)|\[1m\]$", "", name)
        maker = next((p for p in known if matches(p.model_match, bare)), None)
        return self._find_at(maker, bare) if maker else None

    def _find_at(self, provider: Provider, name: str) -> Model | None:
        dashed = re.sub(r"-(20\d\d)(\d\d)(\d\d)$", r"-\1-\2-\3", name)
        for spelling in (name, dashed):
            for source in (provider.id, *provider.fallbacks):
                for model in self._models(source):
                    if matches(model.match, spelling):
                        return model
        return None

    def _models(self, provider: str) -> Iterable[Model]:
        if provider not in self._decoded:
            raw = self._providers[provider].models
            self._decoded[provider] = json.decode(raw, type=list[Model])
        return self._decoded[provider]


def _context(request: Request) -> int:
    return request.input + request.cache_read + request.cache_write


def _sum(requests: list[Request], rates: Rates | None) -> Usage:
    plain = output = read = written = hour = searches = 0
    for request in requests:
        plain += request.input
        output += request.output
        read += request.cache_read
        written += request.cache_write
        hour += request.cache_write_1h
        searches += request.web_searches
    if rates is None:
        estimate = sum((request.estimate_usd for request in requests), 0.0)
        unpriced = sum(_context(each) + each.output for each in requests if not each.estimate_usd)
        return Usage(plain, output, read, written, estimate, unpriced, len(requests))
    per_input, per_output, per_read, per_write, per_hour = rates.per_token()
    cached = read * per_read + (written - hour) * per_write + hour * per_hour
    cost = plain * per_input + output * per_output + cached + searches * rates.web_searches / 1000
    saved = (read + written) * per_input - cached
    return Usage(plain, output, read, written, cost, 0, len(requests), saved)
