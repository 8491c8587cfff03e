"""What bubbles and hover summaries say."""

from collections import Counter
from collections.abc import Collection, Mapping

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.status import Status
from okami_desktop.domain.tasks import Column, column_label
from okami_desktop.i18n import N_, _
from okami_desktop.pixel_office.people import AT_REST, IN_TROUBLE, Doing, Person
from okami_desktop.runtime.agents import agent_name
from okami_desktop.ui import formats
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import outage_words, relative_path, status_span

_WORDS = {
    Doing.NEEDS_USER: N_("Waiting"),
    Doing.FAILED: N_("Failed"),
    Doing.RATE_LIMITED: N_("Rate limit"),
    Doing.DELEGATING: N_("Delegating"),
    Doing.THINKING: N_("Thinking"),
    Doing.UNKNOWN: N_("Status unknown"),
    Doing.FINISHED: N_("Finished"),
    Doing.IDLE: N_("Idle"),
}


def label_of(person: Person) -> str:
    return person.deed.label or _(_WORDS.get(person.deed.doing, N_("Working")))


def detail_of(person: Person) -> str:
    return relative_path(person.deed.detail, person.project)


def wordings(person: Person, *, is_singled_out: bool) -> list[tuple[str, str]]:
    """A heading and its detail for the bubble, in ever shorter forms. None for one with no news."""
    deed, label = person.deed, label_of(person)
    who = "@".join(filter(None, (one_line(person.name, 18), one_line(person.source, 18))))
    if is_singled_out:
        return [(who or one_line(person.title, 24), label), (label, "")]
    if deed.doing in AT_REST or (deed.doing is Doing.THINKING and not deed.label):
        return [(who, deed.label)] if who else []
    heading = f"{who} · {label}" if who else label
    if deed.doing is Doing.RATE_LIMITED:  # The server's words would only say it again.
        return list(dict.fromkeys([(heading, ""), (label, "")]))
    fullest = 21 if deed.doing in IN_TROUBLE else 18
    forms = [
        (heading, _short_detail(person, fullest)),
        (label, _short_detail(person, 14)),
        (label, ""),
    ]
    return list(dict.fromkeys(forms))


def _short_detail(person: Person, limit: int) -> str:
    """A file's name keeps its end, which tells it from its like."""
    name, end = person.deed.brief, limit // 2
    if len(name) > limit:
        return f"{name[: limit - end - 1]}…{name[-end:]}"
    return name or one_line(detail_of(person), limit)


def summary(person: Person, people: Mapping[str, Person]) -> str:
    facts = [agent_name(person.kind), base_name(person.project)]
    facts += [person.host] * (person.host != LOCAL)
    if person.session and person.session.usage.tokens:
        facts.append(formats.cost(person.session.usage))
    lines = [
        " · ".join(dict.fromkeys(filter(None, (person.name, person.title)))),
        ": ".join(filter(None, (label_of(person), detail_of(person)))),
        " · ".join(filter(None, facts)),
    ]
    if parent := people.get(person.parent):
        words = _("Subagent of {name}") if person.is_subagent else _("Works for {name}")
        lines.append(words.format(name=parent.name or parent.title))
    for path in person.clashes:
        others = (each.title for each in people.values() if path in each.clashes and each != person)
        words = _("{file} is also edited by {others}")
        lines.append(
            words.format(file=relative_path(path, person.project), others=", ".join(others))
        )
    if person.source:
        lines.append(_("Reported by {backend}").format(backend=person.source))
    return "\n".join(lines)


def count_spans(people: Collection[Person], *, with_waiting: bool) -> list[Span]:
    """As everywhere else, subagents are counted apart."""
    doings = Counter(each.deed.doing for each in people if not each.is_subagent)
    subagents = len(people) - doings.total()
    waiting, failed, resting, unknown = (
        sum(doings.pop(each, 0) for each in group)
        for group in ([Doing.NEEDS_USER], IN_TROUBLE, AT_REST, [Doing.UNKNOWN])
    )
    counted = (
        (waiting * with_waiting, status_span(Status.WAITING)),
        (failed, Span(_("Failed"), "danger", "small", "circle-alert")),
        (doings.total(), status_span(Status.WORKING)),
        (resting, status_span(Status.IDLE)),
        (unknown, Span(_("Status unknown"), "mute", "small", "circle-dashed")),
        (subagents, Span(_("Subagents"), "soft", "small", "bot", "violet")),
    )
    spans = [span._replace(text=f"{span.text} {count}") for count, span in counted if count]
    if shared := sorted({base_name(path) for each in people for path in each.clashes}):
        words = _("Same file: {name}").format(name=", ".join(shared))
        spans.append(Span(words, "orange", "small", "triangle-alert"))
    return spans


def rack_summary(state: HostState, zone: Zone) -> str:
    if state.link is not Link.UP:
        return "\n".join(filter(None, outage_words(state, zone)))
    words = _("{host} is up").format(host=host_label(state.name))
    return words + (f" · {formats.number(state.latency_ms)} ms" if state.latency_ms else "")


def board_summary(columns: Mapping[Column, int] | None) -> str:
    counts = [f"{column_label(each)}: {count}" for each, count in (columns or {}).items()]
    return "\n".join([_("Kanban"), *counts])
