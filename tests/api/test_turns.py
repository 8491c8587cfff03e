from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.tasks import Task
from okami_desktop.runtime.api.turns import TurnReader
from okami_desktop.runtime.store.tasks import Batch, Run, TaskStore


def test_answers_from_the_moment_of_a_prompt_go_by_their_order(tmp_path):
    store, task = TaskStore(str(tmp_path / "state.db")), Task(agent="a", project="/", id="t")
    runs = {str(at): Run(str(at), "t", "a", "", at, Outcome.COMPLETED) for at in (1, 5)}
    said = [(Role.PROMPT, 1), (Role.ANSWER, 5), (Role.PROMPT, 5), (Role.ANSWER, 5)]
    entries = [Entry(role, at, 0, str(n), str(n)) for n, (role, at) in enumerate(said)]
    store.write(Batch(runs=runs, messages={("t", each.ref): each for each in entries}))
    turns = TurnReader(store).read(task)
    store.close()
    assert [(turn.prompt.text, turn.text) for turn in turns] == [("0", "1"), ("2", "3")]
