"""The bundled table, against the library that it is an extract of."""

from datetime import UTC, datetime
from pathlib import Path

import genai_prices
import pytest
from genai_prices.data import providers
from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.assets import asset_path
from okami_desktop.domain.pricing import Rates
from okami_desktop.domain.usage import Request
from okami_desktop.runtime.history.prices import Prices
from tests.transcripts import SONNET, START_MS, ms
from tools.update_prices import build

PRICES = Prices({}).list
MODELS = [
    (provider.id, model.id)
    for provider in providers
    if provider.id in ("anthropic", "openai", "google", "deepseek", "x-ai", "moonshotai")
    for model in provider.models
    if model.match.is_match(model.id.lower())
]


def request(model, input=0, output=0, read=0, written=0, hour=0, at_ms=START_MS, **fields):
    return Request(0, at_ms, 0, model, input, output, read, written, hour, **fields)


def oracle(each: Request) -> float:
    usage = genai_prices.Usage(
        input_tokens=each.input + each.cache_read + each.cache_write,
        output_tokens=each.output,
        cache_read_tokens=each.cache_read,
        cache_write_tokens=each.cache_write,
        cache_write_1h_tokens=each.cache_write_1h,
    )
    tier = "speed" if each.model.startswith("claude") else "service_tier"
    price = genai_prices.calc_price(
        usage,
        each.model,
        provider_id=each.provider or None,
        genai_request_timestamp=datetime.fromtimestamp(each.at_ms / 1000, UTC),
        price_context={tier: each.service_tier} if each.service_tier else None,
    )
    return float(price.total_price)


def assert_agrees(each):
    assert PRICES.price([each]).cost_usd == pytest.approx(oracle(each)), each


def test_the_bundled_table_is_what_the_tool_builds():
    assert Path(asset_path("prices.json")).read_bytes() == build()


@pytest.mark.parametrize("tier", ["", "fast", "priority", "flex"])
@pytest.mark.parametrize("context", [10, 300_000])
def test_every_model_costs_what_the_library_says(tier, context):
    for provider, model in MODELS:
        if tier in ("", "fast") or provider == "openai":
            each = request(
                model, context, 700, 5000, 900, 400, provider=provider, service_tier=tier
            )
            assert_agrees(each)


@settings(max_examples=400)
@given(
    st.sampled_from(MODELS),
    st.lists(st.integers(0, 150_000), min_size=4, max_size=4),
    st.integers(ms("2025-01-01T00:00Z"), ms("2027-06-01T00:00Z")),
)
def test_any_request_at_any_time_costs_what_the_library_says(named, counts, at_ms):
    assert_agrees(request(named[1], *counts, counts[3] // 3, at_ms, provider=named[0]))


@pytest.mark.parametrize("moment", ["2026-03-12T23:59:59Z", "2026-03-13T00:00:00Z"])
def test_each_request_of_a_batch_has_its_own_context_tier_on_its_own_date(moment):
    batch = [request(SONNET, size, 1000, at_ms=ms(moment)) for size in (5, 200_000, 200_001)]
    assert PRICES.price(batch).cost_usd == pytest.approx(sum(map(oracle, batch)))


@pytest.mark.parametrize(
    "name",
    ["Claude-Sonnet-4-6", f"anthropic/{SONNET}", f"us.anthropic.{SONNET}-v1:0", f"{SONNET}[1m]"],
)
def test_a_gateways_name_for_a_model_has_the_makers_price(name):
    assert PRICES.price([request(name, output=1_000_000)]).cost_usd == pytest.approx(15)


@pytest.mark.parametrize("name", ["my-local-model", "", "claude-unheard-of"])
def test_an_unknown_model_is_unpriced_and_not_free(name):
    usage = PRICES.price([request(name, 1, 20, 300, 4000)])
    assert (usage.cost_usd, usage.unpriced_tokens, usage.is_unpriced) == (0, 4321, True)


def test_an_override_without_cache_rates_charges_them_as_input():
    prices = Prices({"Mine": Rates(input=2, output=10)}).list
    assert prices.price([request("mine", *[1_000_000] * 4)]).cost_usd == pytest.approx(16)


def test_cache_savings_are_net_of_what_writing_cost():
    usage = PRICES.price([request(SONNET, read=100_000, written=10_000)])
    assert usage.saved_usd == pytest.approx(0.1 * (3 - 0.3) - 0.01 * (3.75 - 3))
