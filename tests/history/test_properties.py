"""However the files arrive, the store ends as one cold read of them leaves it."""

from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.domain.usage import UsageFilter
from okami_desktop.runtime.agents import lines
from okami_desktop.runtime.history import chunks, pages
from tests.sandbox import Sandbox
from tests.transcripts import Claude, Codex, new_id, put

WORDS = ("walrus", "café", "灯塔", "foo_bar")
KINDS = (Claude, partial(Codex, version="0.177.4"), partial(Codex, records=False))
stories = st.lists(
    st.tuples(
        st.sampled_from(["turn", "turn", "fork", "subagent", "new", "repeat"]),
        st.integers(0, 11),
        st.sampled_from(WORDS),
    ),
    min_size=4,
    max_size=14,
)
arrivals = st.lists(st.tuples(st.integers(0, 20), st.floats(0, 1)), min_size=3, max_size=14)


def play(home, story):
    """Write the story, and return the logs and the output that each top-level session made."""
    logs, tops, made = [KINDS[story[0][1] % 3](home)], {}, {}
    for number, (action, pick, word) in enumerate(story):
        log = logs[pick % len(logs)].at(max(each.at_ms for each in logs))
        if action == "new":
            logs.append(log := KINDS[pick % 3](home))
        elif action == "subagent" and log.path.exists():
            child = log.subagent(inherits=True) if isinstance(log, Codex) else log.subagent()
            tops[child.id] = tops.get(log.id, log.id)
            logs.append(log := child)
        elif action == "fork" and log.path.exists() and log.id not in tops:
            logs.append(log := log.fork())
        log.prompt(f"{word} {number}")
        if action == "repeat" and isinstance(log, Claude):
            log.reply(0, id=(id := new_id())).reply(2**number, word, id=id)
        else:
            (log.counters() if action == "repeat" else log).reply(2**number, word)
        top = tops.get(log.id, log.id)
        made[top] = made.get(top, 0) + 2**number
    return [log for log in logs if log.path.exists()], made


def snapshot(box):
    ids = box.found()
    requests = box.history.requests(UsageFilter())
    return (
        sorted((row.key, row.at_ms, row.session, row.model, row.usage) for row in requests),
        {id: (box.history.sessions.find(id).title, box.said(id)) for id in ids},
        {word: box.found(word) for word in WORDS},
        box.skipped(),
    )


def assert_index_is_sound(box):
    """The index keeps no text, so compare it with one built afresh from the stored chunks."""
    with box.history.connection() as db:
        db.execute("INSERT INTO chunk_index (chunk_index) VALUES ('integrity-check')")
        db.executescript(
            """CREATE VIRTUAL TABLE temp.fresh USING fts5(
                   conversation, detail_text, tokenize = 'unicode61 remove_diacritics 2');
               CREATE VIRTUAL TABLE temp.expected USING fts5vocab(temp, fresh, instance);
               CREATE VIRTUAL TABLE temp.actual USING fts5vocab(main, chunk_index, instance)"""
        )
        for row, data in db.execute("SELECT id, data FROM chunk").fetchall():
            document = chunks._document(chunks.unpack_entries(data))
            sql = "INSERT INTO fresh (rowid, conversation, detail_text) VALUES (?, ?, ?)"
            db.execute(sql, (row, *document))
        actual, expected = (set(db.execute(f"SELECT * FROM {t}")) for t in ("actual", "expected"))
        assert actual == expected


@settings(max_examples=60)
@given(stories, arrivals, st.booleans())
def test_any_order_of_appends_and_truncations_ends_like_one_cold_read(story, arrival, shrinks):
    with (
        TemporaryDirectory() as folder,
        closing(Sandbox(Path(folder, "cold"))) as cold,
        closing(Sandbox(Path(folder, "warm"))) as warm,
    ):
        logs, made = play(cold.home, story)
        assert cold.outputs() == made
        files = [(warm.home / g.path.relative_to(cold.home), g.path.read_bytes()) for g in logs]
        # Small limits, so that a short story crosses every boundary.
        with (
            patch.multiple(lines, PIECE_BYTES=900, BLOCK_BYTES=700),
            patch.object(chunks, "CHUNK_CHARACTERS", 70),
            patch.object(pages, "SMALL_PAGE", 2),
        ):
            for pick, share in [*arrival, *((pick, 1) for pick in range(len(files)))]:
                path, data = files[pick % len(files)]
                size = path.stat().st_size if path.exists() else 0
                end = int(len(data) * share)
                if shrinks and end < size:
                    put(path, data[:end])
                else:
                    put(path, data[size:end], "ab")
                warm.current()
        assert snapshot(warm) == snapshot(cold)
        assert_index_is_sound(warm)
