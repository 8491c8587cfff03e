"""How each kind of record reads in Overview's lists."""

from msgspec.structs import replace

from okami_desktop.domain.alerts import limit_label, need_label
from okami_desktop.domain.health import SourceHealth, Sync
from okami_desktop.domain.hosts import HostState, Link
from okami_desktop.domain.periods import Zone, now_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import FRESH_MS, Attention, LiveAgent, Need, Status
from okami_desktop.domain.usage import PlanLimit, Usage, UsageRow
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import Line, Row, meter_tone
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import (
    NEED_LOOKS,
    STATUS_LOOKS,
    agent_span,
    agent_tone,
    outage_words,
    place_spans,
    status_span,
    step_spans,
)


def need_row(attention: Attention, zone: Zone) -> Row:
    icon, tone = NEED_LOOKS[attention.need]
    detail = Span(
        attention.detail, "soft", "mono" if attention.need is Need.PERMISSION else "small"
    )
    lines = [
        Line(
            [Span(attention.session.name, style="strong")],
            [Span(need_label(attention.need), tone, "small")],
        ),
        Line([detail]),
        Line(
            place_spans(attention.session),
            [Span(formats.age(attention.at_ms, zone), "mute", "small")],
        ),
    ]
    return Row(lines, icon, tone)


def agent_row(agent: LiveAgent) -> Row:
    session, status = agent.session, status_span(agent.status, with_icon=False)
    hint, facts = "", [Span(formats.cost(session.usage), "soft", "mono")]
    if agent.presence.guessed:
        status = status._replace(text=_("{status} (guess)").format(status=status.text))
        hint = _(
            "This CLI does not record its status. It is inferred from its process and its last "
            "write."
        )
    if count := agent.busy_subagents:
        facts.insert(0, Span(str(count), "soft", "small", "bot", "violet"))
        hint = hint or ngettext(
            "{count} subagent is working", "{count} subagents are working", count
        ).format(count=count)
    quiet_ms = now_ms() - session.updated_ms
    quiet = _("quiet for {time}").format(time=formats.duration(quiet_ms))
    is_quiet = agent.status is Status.WORKING and quiet_ms > FRESH_MS
    doing = (
        step_spans(agent.step, session.project)
        if agent.step
        else [Span(_("No prompt yet"), "mute", "small")]
    )
    lines = [
        Line(
            [Span(session.name if agent.has_transcript else _("New session"), style="strong")],
            [status],
        ),
        Line(doing, [Span(quiet, "warning", "small")] * is_quiet),
        Line(place_spans(session), facts),
    ]
    return Row(lines, *STATUS_LOOKS[agent.status], hint=hint)


def recent_row(session: Session, zone: Zone) -> Row:
    return Row(
        [
            Line([Span(session.name)], [Span(formats.cost(session.usage), "soft", "mono")]),
            Line(
                place_spans(replace(session, branch="")),
                [Span(formats.age(session.updated_ms, zone), "mute", "small")],
            ),
        ]
    )


def limit_row(limit: PlanLimit, zone: Zone) -> Row:
    name = [agent_span(limit.agent, "text"), Span(limit_label(limit), "mute", "small")]
    hint = _("As the CLI recorded it on {time}.").format(
        time=formats.moment(limit.seen_at_ms, zone)
    )
    if not limit.is_current(now_ms()):
        return Row([Line(name, [Span(_("has reset"), "mute", "small")])], meter=0, hint=hint)
    share = limit.used_percent / 100
    figures = [Span(formats.percent(share), meter_tone(share, "text"), "mono")]
    if limit.resets_at_ms:
        figures.insert(
            0, Span(formats.duration(limit.resets_at_ms - now_ms()), "mute", "small", "refresh-cw")
        )
        hint += " " + _("It resets on {time}.").format(
            time=formats.moment(limit.resets_at_ms, zone)
        )
    return Row(
        [Line(name, figures)],
        tone=meter_tone(share, agent_tone(limit.agent)),
        meter=share,
        hint=hint,
    )


def model_row(model: tuple[UsageRow, Usage]) -> Row:
    row, totals = model
    share = row.usage.tokens / (totals.tokens or 1)
    figures = [
        Span(formats.compact(row.usage.tokens), "mute", "mono"),
        Span(formats.percent(share).rjust(4), "text", "mono"),
    ]
    unpriced = [Span(_("unpriced"), "warning", "small")] * row.usage.is_unpriced
    return Row(
        [Line([Span(row.key or _("(none)"), style="small"), *unpriced], figures)],
        tone="soft",
        meter=share,
    )


def host_row(host: tuple[HostState, Sync | None], zone: Zone) -> Row:
    state, sync = host
    icon, tone, words, detail = "circle-check", "success", _("Up"), state.target
    if state.link is Link.DOWN:
        icon, tone, detail = "circle-alert", "danger", state.cause
        age = formats.age(state.seen_ms, zone)
        words = _("Down · last seen {time}").format(time=age) if state.seen_ms else _("Down")
    elif state.link is Link.CONNECTING:
        icon, tone, words = "refresh-cw", "mute", _("Connecting")
    elif sync and sync.failure:
        icon, tone, words, detail = "triangle-alert", "warning", _("Not updated"), sync.failure
    elif state.latency_ms is not None:
        words = _("Up · {ms} ms").format(ms=formats.number(round(state.latency_ms)))
    lines = [
        Line([Span(state.name)], [Span(words, tone, "small", icon)]),
        Line([Span(detail, "mute", "small")]),
    ]
    return Row(lines, hint=outage_words(state, zone)[1] or detail)


def source_row(source: SourceHealth) -> Row:
    if count := source.unreadable:
        words = ngettext("{count} unreadable", "{count} unreadable", count)
        state = Span(words.format(count=count), "danger", "small", "circle-alert")
    elif count := source.skipped_lines:
        words = ngettext("{count} line skipped", "{count} lines skipped", count)
        state = Span(
            words.format(count=formats.number(count)), "warning", "small", "triangle-alert"
        )
    elif count := source.sessions:
        words = ngettext("{count} session", "{count} sessions", count)
        state = Span(words.format(count=formats.number(count)), "soft", "small", "check", "success")
    else:
        state = Span(_("no history"), "mute", "small")
    return Row([Line([agent_span(source.agent, "text")], [state])], hint="".join(source.paths[:1]))
