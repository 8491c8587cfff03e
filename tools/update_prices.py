"""Write resources/prices.json from the installed genai-prices release.

Importing that library takes a quarter of a second, a third of a whole first run, so the app reads
this extract instead. To update: raise the pin in pyproject.toml, then run `make prices`.
"""

import dataclasses
from datetime import UTC, datetime
from pathlib import Path

import genai_prices
import msgspec
from genai_prices import types
from genai_prices.data import providers

from okami_desktop.assets import asset_path
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.pricing import Model, Price, PriceTable, Provider

RATES = {
    "input_mtok": "input",
    "output_mtok": "output",
    "cache_read_mtok": "cache_read",
    "cache_write_mtok": "cache_write",
    "cache_write_1h_mtok": "cache_write_1h",
    "web_searches_kcount": "web_searches",
}


def clause(logic):
    if logic is None:
        return None
    (field,) = dataclasses.fields(logic)
    value = getattr(logic, field.name)
    if isinstance(value, list):
        return field.name.rstrip("_"), [clause(inner) for inner in value]
    return field.name, value if field.name == "regex" else value.lower()


def steps(rate):
    if isinstance(rate, types.TieredPrices):
        return [(0, float(rate.base)), *((tier.start, float(tier.price)) for tier in rate.tiers)]
    return [(0, float(rate))]


def price(prices, constraint=None, service_tier=""):
    rates = {ours: getattr(prices, theirs) for theirs, ours in RATES.items()}
    result = Price({name: steps(rate) for name, rate in rates.items() if rate is not None})
    result.service_tier = service_tier
    if isinstance(constraint, types.StartDateConstraint):
        result.since_ms = to_ms(datetime(*constraint.start_date.timetuple()[:3], tzinfo=UTC))
    elif constraint:
        result.daily = tuple(
            (at.hour * 60 + at.minute - int(at.utcoffset().total_seconds()) // 60) % 1440
            for at in (constraint.start_time, constraint.end_time)
        )
    return result


def model(info):
    listed = isinstance(info.prices, list)
    prices = (
        [price(p.prices, p.constraint) for p in info.prices] if listed else [price(info.prices)]
    )
    variants = [
        price(variant.prices, variant.constraint, *variant.when.values())
        for variant in info.price_variants or ()
        if list(variant.when) in (["service_tier"], ["speed"])
    ]
    return Model(clause(info.match), prices, variants)


def build() -> bytes:
    extract = [
        Provider(
            provider.id,
            msgspec.Raw(
                b"[\n%s]" % b",\n".join(msgspec.json.encode(model(m)) for m in provider.models)
            ),
            clause(provider.provider_match),
            clause(provider.model_match),
            provider.fallback_model_providers or [],
        )
        for provider in providers
    ]
    table = PriceTable(f"genai-prices {genai_prices.__version__}", extract)
    return msgspec.json.encode(table) + b"\n"


if __name__ == "__main__":
    Path(asset_path("prices.json")).write_bytes(build())
