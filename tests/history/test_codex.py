import pytest
import zstandard

from okami_desktop.domain.periods import DAY_MS
from okami_desktop.domain.usage import UsageFilter
from tests.sandbox import tokens
from tests.transcripts import GPT, START_MS, Codex, put


@pytest.fixture(params=[True, False], ids=["usage records", "counters only"])
def codex(sandbox, request):
    return Codex(sandbox.home, records=request.param)


def test_cached_tokens_are_not_input_and_reasoning_is_charged_once(sandbox, codex):
    codex.request(
        50, cached_input_tokens=60, cache_write_input_tokens=10, reasoning_output_tokens=9
    )
    assert tokens(sandbox.totals()) == {
        "input": 30,
        "output": 50,
        "cache_read": 60,
        "cache_write": 10,
    }


def test_a_repeated_running_total_adds_nothing(sandbox, codex):
    codex.counters().request(10).counters()
    sandbox.current()
    codex.counters().request(10).counters()
    assert (sandbox.outputs(), sandbox.totals().requests) == ({codex.id: 20}, 2)


def test_the_estimate_after_a_compaction_is_no_request(sandbox, codex):
    codex.request(10).info["last_token_usage"] = {"input_tokens": 0, "total_tokens": 5000}
    codex.counters().request(200)
    assert (sandbox.outputs(), sandbox.totals().requests) == ({codex.id: 210}, 2)


def test_each_request_has_the_model_of_its_turn(sandbox, codex):
    codex.request(1).line("turn_context", model="gpt-5.2")
    sandbox.current()
    codex.request(20)
    assert sandbox.outputs("model") == {GPT: 1, "gpt-5.2": 20}


@pytest.mark.parametrize("copies", [True, False], ids=["legacy", "paginated"])
def test_inherited_usage_stays_with_the_parent_through_forks_of_forks(sandbox, codex, copies):
    fork = codex.reply(1).at(START_MS + DAY_MS).fork(copies).counters().reply(20)
    second = fork.fork(copies).counters().reply(300)
    codex.reply(4000)
    assert sandbox.outputs() == {codex.id: 4001, fork.id: 20, second.id: 300}
    assert sandbox.outputs("day")["2026-06-01"] == 1


def test_forks_of_a_missing_source_count_its_history_once(sandbox, codex):
    first = codex.reply(1).fork().reply(20)
    second = codex.at(first.at_ms).fork().reply(300)
    codex.path.unlink()
    assert sandbox.outputs() == {first.id: 21, second.id: 300}


def test_a_fork_adds_nothing_of_a_source_that_was_read_and_then_deleted(sandbox, codex):
    fork = codex.reply(1).fork().reply(20)
    sandbox.current()
    second = fork.fork().reply(300)
    codex.path.unlink()
    fork.path.unlink()
    assert sandbox.outputs() == {codex.id: 1, fork.id: 20, second.id: 300}


@pytest.mark.parametrize("inherits", [True, False])
def test_subagents_add_only_their_own_requests_to_the_parent(sandbox, codex, inherits):
    codex.reply(1).subagent(inherits).reply(20).subagent(inherits).reply(300)
    assert sandbox.outputs() == {codex.id: 321}
    assert sandbox.found() == {codex.id}


def test_a_forks_subagent_does_not_count_the_fork_again(sandbox, codex):
    fork = codex.reply(1).fork().reply(20)
    fork.subagent(inherits=True).reply(300)
    assert sandbox.outputs() == {codex.id: 1, fork.id: 320}


@pytest.mark.parametrize(
    "descend", [lambda log: log.subagent(inherits=True), lambda log: log.fork(copies=False)]
)
def test_inherited_counters_add_nothing_after_their_source_was_deleted(sandbox, descend):
    codex = Codex(sandbox.home, version="0.177.4").reply(1)
    sandbox.current()
    descend(codex).counters().reply(20)
    codex.path.unlink()
    assert sandbox.totals().output == 21


def test_a_reverted_thread_is_one_session_and_keeps_what_was_spent(sandbox, codex):
    kept = codex.prompt("One").reply(1, "A").info
    codex.prompt("Two").reply(20, "B").info = kept
    codex.revert().counters().prompt("Three").reply(300, "C")
    assert sandbox.outputs() == {codex.id: 321}
    assert sandbox.said(codex.id) == ["One", "A", "Two", "B", "Three", "C"]
    assert sandbox.history.sessions.find(codex.id).title == "One"


def test_unrelated_threads_with_identical_counters_both_count(sandbox, codex):
    other = Codex(sandbox.home, records=codex.writes_records).reply(10)
    codex.reply(10)
    assert sandbox.outputs() == {codex.id: 10, other.id: 10}


def test_an_old_thread_resumed_by_a_new_version_counts_both_parts(sandbox):
    codex = Codex(sandbox.home, records=False).reply(1)
    codex.writes_records = True
    fork = codex.counters().reply(20).fork().reply(300)
    codex.subagent(inherits=True).reply(4000)
    assert sandbox.outputs() == {codex.id: 4021, fork.id: 300}


def test_an_append_to_an_old_fork_does_not_read_its_source_again(sandbox, monkeypatch):
    fork = Codex(sandbox.home, records=False).reply(1).fork().reply(20)
    host, opened = sandbox.current().host, set()
    monkeypatch.setattr(host, "open", lambda path: opened.add(path) or open(path, "rb"))  # noqa: SIM115
    fork.reply(300)
    assert sandbox.outputs()[fork.id] == 320
    assert opened == {str(fork.path)}


def archive(log):
    return put(log.home / ".codex/archived_sessions" / log.path.name, log.path.read_bytes())


def compress(log):
    """Without a recorded size, as the CLI does it, and in two frames."""
    pack, data = zstandard.ZstdCompressor(write_content_size=False).compress, log.path.read_bytes()
    return put(log.path.with_suffix(".jsonl.zst"), pack(data[:500]) + pack(data[500:]))


@pytest.mark.parametrize("move", [archive, compress])
def test_archiving_or_compressing_a_rollout_changes_nothing(sandbox, codex, move):
    codex.prompt("One").reply(1, "A")
    sandbox.current()
    moved = move(codex.prompt("Two").reply(20, "B"))
    codex.path.unlink()
    assert sandbox.outputs() == {codex.id: 21}
    assert sandbox.said(codex.id) == ["One", "A", "Two", "B"]
    assert {row.origin.path for row in sandbox.history.requests(UsageFilter())} == {str(moved)}


@pytest.mark.parametrize("damage", [lambda data: b"not zstd", lambda data: data[:-20]])
def test_a_damaged_archive_is_reported_until_it_is_repaired(sandbox, damage):
    codex = Codex(sandbox.home).reply(1)
    packed = compress(codex)
    whole = packed.read_bytes()
    codex.path.unlink()
    put(packed, damage(whole))
    assert [source.path for source in sandbox.current().damaged()] == [str(packed)]
    put(packed, whole)
    assert (sandbox.outputs(), sandbox.history.damaged()) == ({codex.id: 1}, [])


def test_the_newest_plan_limits_win_whichever_file_is_read_last(sandbox):
    for at_ms, used in ((START_MS + DAY_MS, 80), (START_MS, 10)):
        window = {"used_percent": used, "window_minutes": 300, "resets_at": 1_800_000_000}
        Codex(sandbox.home, at_ms).counters(rate_limits={"primary": window}).counters()
        (limit,) = sandbox.current().plan_limits()
        assert (limit.used_percent, limit.resets_at_ms) == (80, 1_800_000_000_000)
