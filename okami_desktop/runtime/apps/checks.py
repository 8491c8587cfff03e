"""An app's health check and a provider's test call. They block, and give failures as results."""

from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from msgspec import DecodeError, json

from okami_desktop.domain.apps import PRESETS, Check, Provider, clean_base_url
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import MASK, learn, mask
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.apps.fetch import Reply, fetch

TIMEOUT_S = 10.0
MOST_REDIRECTS = 5
MOST_ANSWER_BYTES = 4_000_000
KEPT_ANSWER = 600


def check_endpoint(url: str) -> Check:
    at_ms, latency_ms, expiries = now_ms(), 0.0, []
    for _hop in range(MOST_REDIRECTS + 1):
        try:
            reply = fetch(url, {}, 0, TIMEOUT_S)
            url = urljoin(url, reply.location)
        except (InvalidInputError, ValueError):
            return Check(at_ms, _("It leads to something other than a web address"))
        except OkamiError as error:
            return Check(at_ms, mask(str(error)))
        latency_ms += reply.latency_ms
        expiries += [reply.certificate_ms] if reply.certificate_ms else []
        if not (300 <= reply.status < 400 and reply.location):
            cause = mask(_status(reply))[:200] if reply.status >= 400 else ""
            return Check(at_ms, cause, reply.status, latency_ms, min(expiries, default=None))
    return Check(at_ms, _("It redirects again and again"), reply.status)


def try_key(provider: Provider, key: str) -> Check:
    learn([key])
    preset, at_ms = PRESETS[provider.dialect], now_ms()
    headers = {preset.key_header: f"Bearer {key}" if preset.key_header == "Authorization" else key}
    if provider.dialect == "anthropic":
        headers["anthropic-version"] = "2023-06-01"

    def hide(text: str) -> str:
        """Also a key that is too plain to be masked everywhere."""
        return mask(text.replace(key, MASK))[:KEPT_ANSWER]

    try:
        url = clean_base_url(provider.url) + preset.test_path
        reply = fetch(url, headers, MOST_ANSWER_BYTES, TIMEOUT_S)
    except OkamiError as error:
        return Check(at_ms, hide(str(error)))
    cause, answer = map(hide, _judge(reply))
    return Check(at_ms, cause, reply.status, reply.latency_ms, reply.certificate_ms, answer)


def _judge(reply: Reply) -> tuple[str, str]:
    """What is wrong, if anything, and what the provider said."""
    if 300 <= reply.status < 400:
        return _("It redirects, and the key is not sent on. Correct the address."), reply.location
    fields: dict[str, Any] = {}
    with suppress(DecodeError, ValueError, RecursionError):
        fields = json.decode(reply.body, type=dict[str, Any])
    error = fields.get("error")
    said = error.get("message") if isinstance(error, dict) else error
    said = said if isinstance(said, str) else reply.body[:20_000].decode(errors="replace")
    if reply.status in (401, 403):
        return _("The key was refused ({status})").format(status=_status(reply)), said
    if reply.status >= 400:
        return _status(reply), said
    match fields.get("data", fields.get("models")):
        case list(models):
            names = [str(m.get("id", m.get("name", ""))) for m in models if isinstance(m, dict)]
            words = ngettext("{count} model: {names}", "{count} models: {names}", len(models))
            return "", words.format(count=len(models), names=", ".join(names[:50]))
        case dict():
            return "", _("The key is known.")
    return _("The answer is not a list of models. Check the address."), said


def _status(reply: Reply) -> str:
    return f"HTTP {reply.status} {reply.reason}".strip()
