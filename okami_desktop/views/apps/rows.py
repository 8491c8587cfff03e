"""How an app, a provider and a result read in a list."""

from okami_desktop.domain.apps import (
    CERTIFICATE_WARNING_DAYS,
    Check,
    Endpoint,
    Environment,
    Provider,
)
from okami_desktop.domain.periods import DAY_MS, Zone, now_ms
from okami_desktop.i18n import N_, _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span

ENVIRONMENTS: dict[Environment, str] = {
    "production": N_("Production"),
    "staging": N_("Staging"),
    "private": N_("Private"),
}


def state_span(item: Endpoint | Provider, check: Check | None) -> Span:
    is_app = isinstance(item, Endpoint)
    if check is None:
        return Span(_("Not checked") if is_app else _("Not tested"), "mute", "small", "circle")
    if check.is_up:
        return Span(_("Up") if is_app else _("Works"), "success", "small", "circle-check")
    return Span(_("Down") if is_app else _("Failed"), "danger", "small", "circle-alert")


def key_words(provider: Provider) -> str:
    return provider.fingerprint or _("No key")


def last_check(item: Endpoint | Provider) -> Check | None:
    return item.checks[-1] if item.checks else None


def latency(check: Check | None) -> str:
    if check is None or check.latency_ms is None:
        return "—"
    return f"{formats.number(check.latency_ms, int(check.latency_ms < 10))} ms"


def certificate_span(check: Check | None) -> Span:
    if check is None or check.certificate_ms is None:
        return Span("—", "mute")
    if (days := (check.certificate_ms - now_ms()) // DAY_MS) < 0:
        return Span(_("Expired"), "danger")
    words = ngettext("{count} day left", "{count} days left", days).format(count=days)
    return Span(words, "warning" if days < CERTIFICATE_WARNING_DAYS else "text")


def describe(item: Endpoint | Provider, is_busy: bool, zone: Zone) -> Row:
    check, state = last_check(item), state_span(item, last_check(item))
    if is_busy:
        state = Span(_("Checking"), "mute", "small", "refresh-cw")
    kind = _(ENVIRONMENTS[item.environment]) if isinstance(item, Endpoint) else key_words(item)
    below = Span(item.url.partition("://")[2], "mute", "small")
    if check and check.cause:
        below = Span(check.cause, "danger", "small")
    elif (certificate := certificate_span(check)).tone in ("warning", "danger"):
        words = _("Certificate: {state}").format(state=certificate.text)
        below = Span(words, certificate.tone, "small", "triangle-alert")
    facts = []
    if check:
        facts = [Span(latency(check), "soft", "mono")] * (check.latency_ms is not None)
        facts.append(Span(formats.age(check.at_ms, zone), "mute", "small"))
    title = [Span(item.name, style="strong"), Span(kind, "mute", "small")]
    return Row([Line(title, [state]), Line([below], facts)])
