"""Puts tasks and terminal agents into one tree, with the health and the cost of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from okami_desktop.domain import terminals
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.faults import fault_label
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Card, Phase
from okami_desktop.domain.team import ASSISTANT, TERMINAL, Health, Member, Spending
from okami_desktop.domain.terminals import LAST_OUTPUT_LENGTH, Terminal
from okami_desktop.domain.usage import Usage, total

SHOWN_OF_TASK = 2000


def read_members(
    cards: Sequence[Card], shells: Iterable[Terminal], is_silent: Callable[[str], bool]
) -> dict[str, Member]:
    """The cards are all that have a name, of those who left too. `is_silent` takes a task id."""
    by_id = {card.id: card for card in cards}
    usages = _subtree_usages(by_id)
    found: dict[str, Member] = {}
    for card in cards:
        if card.task.is_member:
            parent = by_id.get(card.task.parent)
            member = _of_task(card, is_silent(card.id), usages.get(card.id))
            found[member.name] = replace(member, parent=parent.task.name if parent else "")
    for shell in sorted(shells, key=lambda each: each.created_ms):
        # A later member with the name of its parent is another.
        above = found.get(shell.parent)
        has_parent = above is not None and above.created_ms <= shell.created_ms
        found.setdefault(shell.name, _of_terminal(shell, shell.parent if has_parent else ""))
    return _linked(found)


def read_spending(cards: Iterable[Card], cap_usd: float) -> Spending:
    counted = [(card.usage, card.task.uncounted_usd) for card in cards if card.usage]
    spent_usd = sum(max(usage.cost_usd - before_usd, 0) for usage, before_usd in counted)
    return Spending(spent_usd, cap_usd, sum(usage.unpriced_tokens for usage, _usd in counted))


def _subtree_usages(cards: Mapping[str, Card]) -> dict[str, Usage]:
    parts: dict[str, list[Usage]] = {}
    for _id, card in sorted(cards.items()):  # Summed in one order, it is the same after a restart.
        each: Card | None = card
        while each and card.usage:
            parts.setdefault(each.id, []).append(card.usage)
            each = cards.get(each.task.parent)
    return {task_id: total(usages) for task_id, usages in parts.items()}


def _linked(found: Mapping[str, Member]) -> dict[str, Member]:
    children: dict[str, list[str]] = {}
    for member in sorted(found.values(), key=lambda each: each.created_ms):
        children.setdefault(member.parent if member.parent in found else "", []).append(member.name)
    linked = {}

    def link(name: str, parent: str, depth: int) -> None:
        own = tuple(children.get(name, ()))
        linked[name] = replace(found[name], parent=parent, children=own, depth=depth)
        for child in own:
            link(child, name, depth + 1)

    for root in children.get("", ()):
        link(root, "", int(root != ASSISTANT))
    return linked


def _of_task(card: Card, is_silent: bool, subtree_usage: Usage | None) -> Member:
    task, step = card.task, card.live.step
    failure = None if card.live.is_running else task.failure
    latest = step.entry.headline if step else task.summary
    return Member(
        name=task.name,
        task_id=task.id,
        agent=task.agent,
        host=task.host,
        folder=task.cwd,
        task=_shown(task.brief.text),
        mode=task.choices.mode,
        project_id=task.project_id,
        created_ms=task.created_ms,
        health=_health(card, is_silent),
        cause=f"{fault_label(failure.fault)}: {one_line(failure.cause)}" if failure else "",
        status_text=task.status_text,
        last_output=one_line(latest, LAST_OUTPUT_LENGTH),
        usage=card.usage,
        subtree_usage=subtree_usage,
    )


def _health(card: Card, is_silent: bool) -> Health:
    match card.live.phase:
        case Phase.IDLE:
            return Health.ERROR if card.task.failure else Health.IDLE
        case Phase.HELD:
            return Health.QUEUED
        case Phase.WAITING:
            return Health.WAITING
    return Health.STUCK if is_silent else Health.RUNNING


def _of_terminal(shell: Terminal, parent: str) -> Member:
    health = Health.ERROR if shell.health is terminals.Health.LOST else Health(shell.health)
    return Member(
        name=shell.name,
        parent=parent,
        agent=TERMINAL,
        host=shell.host,
        folder=shell.cwd,
        task=shell.command,
        created_ms=shell.created_ms,
        health=Health.ERROR if shell.has_failed else health,
        cause=shell.cause or shell.error_hint,
        last_output=shell.last_output,
    )


@lru_cache(maxsize=64)
def _shown(text: str) -> str:
    return mask(text[: 2 * SHOWN_OF_TASK])[:SHOWN_OF_TASK].strip()
