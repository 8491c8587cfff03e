import random

from okami_desktop.domain.search import parse_query
from okami_desktop.ui.transcript.blocks import Kind
from okami_desktop.ui.transcript.edition import load


def shape(edition):
    blocks = [(b.key, b.kind, b.text, b.step, b.is_open) for b in edition.sheet.blocks]
    return blocks, edition.sheet.index_of, edition.sheet.starts, edition.matches


def test_following_a_session_gives_what_opening_it_afresh_does(sandbox, claude):
    rng, terms, opened, earlier = random.Random(1), parse_query("kiln"), frozenset(), None
    writers = [claude]
    claude.prompt("Start the kiln")
    for _ in range(60):
        writer = rng.choice(writers)
        roll = rng.randrange(6)
        if roll == 0:
            writer.prompt("And the kiln?")
        elif roll == 1:
            writer.reply(said="The kiln is hot.\n\n" * rng.choice([1, 400]))
        elif roll == 2:
            writer.failure("Overloaded")
        elif roll == 3:
            writers.append(claude.subagent())
            writers[-1].prompt("Check the kiln")
        else:
            writer.call("Bash", command="fire kiln")
            earlier = load(
                sandbox.current().sessions, claude.id, opened, terms, None, earlier
            ).edition
            writer.result()
        followed = load(sandbox.current().sessions, claude.id, opened, terms, None, earlier).edition
        afresh = load(sandbox.history.sessions, claude.id, opened, terms, None, None).edition
        assert shape(followed) == shape(afresh)
        folds = [b.key for b in followed.sheet.blocks if b.kind in (Kind.FOLD, Kind.SUBAGENT)]
        if folds and rng.random() < 0.2:
            opened ^= {rng.choice(folds)}
        earlier = followed
    assert {block.depth for block in earlier.sheet.blocks} == {0, 1}
