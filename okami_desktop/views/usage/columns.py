"""The columns of Usage's two tables."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.usage import Grouping, RequestRow, UsageRow
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.table import Column
from okami_desktop.ui.text import SWATCH, Span
from okami_desktop.ui.vocabulary import agent_span, agent_tone


def key_span(row: UsageRow, by: Grouping) -> Span:
    if by.is_period:
        return Span(formats.period(row.key, by))
    if by is Grouping.AGENT:
        return agent_span(row.key, "text", "body")
    if by is Grouping.SESSION:
        return Span(
            row.title or _("Untitled session"), icon=SWATCH, icon_tone=agent_tone(row.agent)
        )
    if by is Grouping.HOST:
        return Span(host_label(row.key), icon="server", icon_tone="mute")
    if not row.key:
        return Span(_("(none)"), "mute")
    if by is Grouping.PROJECT:
        return Span(row.key, icon="folder", icon_tone="mute", is_path=True)
    return Span(row.key, icon="git-branch" * (by is Grouping.BRANCH), icon_tone="mute")


def group_columns(
    by: Callable[[], Grouping], share: Callable[[UsageRow], float]
) -> list[Column[UsageRow]]:
    def order(row: UsageRow) -> str:
        return row.key if by().is_period else key_span(row, by()).text.lower()

    return [
        Column(
            _("Name"),
            lambda row: key_span(row, by()),
            order,
            hint=lambda row: f"{row.title}\n{row.key}".strip(),
        ),
        _count(_("Requests"), "requests", formats.number),
        *_token_columns(formats.compact),
        _cost(2),
        Column("", share, width=140, is_optional=True),
    ]


def request_columns(zone: Zone) -> list[Column[RequestRow]]:
    def source(row: RequestRow) -> Span:
        if row.origin is None:
            return Span(_("file is gone"), "mute", "small")
        return Span(base_name(row.origin.path), "mute", "small", "file-text", is_path=True)

    return [
        Column(
            _("Time"),
            lambda row: Span(formats.moment(row.at_ms, zone, seconds=True)),
            attrgetter("at_ms"),
            200,
        ),
        Column(_("Model"), lambda row: Span(row.model, "soft"), attrgetter("model")),
        *_token_columns(formats.number),
        _cost(4),
        Column(
            _("Source"),
            source,
            width=170,
            is_optional=True,
            hint=lambda row: row.origin.path if row.origin else "",
        ),
    ]


def _token_columns(text: Callable[[float], str]) -> list[Column[Any]]:
    return [
        _count(_("Input"), "input", text),
        _count(_("Output"), "output", text),
        _count(_("Cache read"), "cache_read", text),
        _count(_("Cache write"), "cache_write", text),
    ]


def _count(title: str, field: str, text: Callable[[float], str]) -> Column[Any]:
    value = attrgetter(f"usage.{field}")
    return Column(
        title,
        lambda row: Span(text(value(row)), "soft" if value(row) else "mute", "mono"),
        value,
        max(96, Span(title, style="caption", icon="arrow-up").width() + 16),
        is_number=True,
        is_optional=field == "requests",
        hint=lambda row: formats.number(value(row)),
    )


def _cost(decimals: int) -> Column[Any]:
    return Column(
        _("Cost"),
        lambda row: Span(
            formats.cost(row.usage, decimals),
            "warning" if row.usage.unpriced_tokens else "text",
            "mono",
        ),
        attrgetter("usage.cost_usd"),
        112,
        is_number=True,
        hint=lambda row: formats.cost_note(row.usage),
    )
