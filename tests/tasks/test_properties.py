"""Seeded: any cutting of an agent's output, and any order of the user's moves."""

import asyncio
import random
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Outcome, Reply
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Column, Phase, Prompt
from okami_desktop.runtime.agents.driving.wire import split_lines
from tests.sandbox import eventually
from tests.tasks.owner import configure, owning, running_in

CHUNKS = st.lists(st.text("ab \r\né", min_size=1).map(str.encode))


@given(CHUNKS, st.integers(1, 30))
def test_lines_do_not_depend_on_how_the_output_was_cut(chunks, longest):
    whole = [line[:longest] for line in b"".join(chunks).split(b"\n")]
    found = [line for lines in split_lines(chunks, longest) for line in lines]
    assert found == [line for line in whole if line.strip()]


@pytest.mark.parametrize("seed", range(3))
async def test_no_order_of_moves_loses_a_prompt_or_strands_a_card(sandbox, seed):
    configure(sandbox, "tasks.parallel_runs = 2")
    chance = random.Random(seed)
    async with owning(sandbox.environ) as owner:
        tasks = owner.tasks
        owed = {owner.add("say brief", start=False): {"say brief"} for _ in range(3)}

        def send(task_id):
            text = chance.choice(["say", "say", "run", "die"]) + f" {chance.random()}"
            tasks.send(task_id, Prompt(text))
            owed[task_id].add(text)

        def unqueue(task_id):
            for prompt in tasks.book[task_id].task.queue[-1:]:
                tasks.unqueue(task_id, prompt.id)
                owed[task_id].discard(prompt.text)

        def answer(task_id):
            for pending in tasks.book[task_id].live.requests:
                tasks.approvals.answer(task_id, pending.id, Reply(True))

        def move(task_id):
            tasks.move(task_id, chance.choice(list(Column)))

        def is_at_rest():
            for task_id in owed:
                with suppress(OkamiError):
                    answer(task_id)
            return all(card.live.phase is Phase.IDLE for card in tasks.book.cards.values())

        moves = [send, send, unqueue, answer, move, tasks.start, tasks.stop, tasks.archive]
        for _ in range(150):
            with suppress(OkamiError):
                chance.choice(moves)(chance.choice(list(owed)))
            assert len(tasks.crew.running) <= 2
            if chance.random() < 0.4:
                await tasks.book.saved()
            if chance.random() < 0.08:
                await eventually(is_at_rest)
                assert all(c.task.column != "in_progress" for c in tasks.book.cards.values())
            await asyncio.sleep(0)
        await eventually(is_at_rest)
        await tasks.book.saved()

        for task_id, texts in owed.items():
            task, runs = tasks.cards[task_id].task, tasks.book.store.runs(task_id)
            waiting = [each.text for each in (*task.queue, task.brief)]
            assert texts <= {*owner.said(task_id, Role.PROMPT), *waiting}
            assert len({each.id for each in task.queue}) == len(task.queue)
            assert not task.is_due
            assert runs
            assert Outcome.RUNNING not in owner.outcomes(task_id)
            spans = sorted((run.started_ms, run.ended_ms) for run in runs)
            assert all(first[1] <= second[0] for first, second in pairwise(spans))
        assert {task.id: task for task in tasks.book.store.load().tasks} == {
            task_id: card.task for task_id, card in tasks.cards.items()
        }
    assert not owner.failures
    await eventually(lambda: not running_in(sandbox.home))
