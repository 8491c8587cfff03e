import json

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.usage import PlanLimit, UsageFilter
from tests.transcripts import SONNET, Claude, ms, put


def test_a_streamed_reply_counts_once_with_its_final_usage(sandbox, claude):
    claude.reply(1, id="m", input_tokens=7).reply(90, id="m", input_tokens=7)
    claude.reply(40, id="m", input_tokens=7)
    usage = sandbox.totals()
    assert (usage.requests, usage.input, usage.output) == (1, 7, 90)


def test_a_reply_that_grows_between_reads_counts_once(sandbox, claude):
    claude.reply(1, id="m")
    assert sandbox.outputs() == {claude.id: 1}
    claude.reply(5).reply(90, id="m")
    assert sandbox.outputs() == {claude.id: 95}


def test_a_missing_request_id_does_not_switch_off_deduplication(sandbox, claude):
    claude.reply(10, id="m")
    claude.add(claude.records()[0] | {"requestId": "req_1", "uuid": "another"})
    assert sandbox.outputs() == {claude.id: 10}


@pytest.mark.parametrize("read_between", [False, True])
def test_the_fast_tier_may_be_named_only_on_a_replys_last_line(sandbox, claude, read_between):
    claude.reply(1, id="m", model="claude-opus-4-8")
    if read_between:
        sandbox.current()
    claude.reply(1_000_000, id="m", model="claude-opus-4-8", speed="fast")
    assert sandbox.totals().cost_usd == pytest.approx(50)


def test_one_hour_cache_writes_cost_more_than_five_minute_ones(sandbox, claude):
    parts = {"ephemeral_5m_input_tokens": 10_000, "ephemeral_1h_input_tokens": 100_000}
    claude.reply(0, cache_creation_input_tokens=110_000, cache_creation=parts)
    assert sandbox.totals().cost_usd == pytest.approx(3 * (0.01 * 1.25 + 0.1 * 2))


def test_an_advisor_step_is_extra_and_has_its_own_model(sandbox, claude):
    steps = [
        {"type": "message", "output_tokens": 4},
        {"type": "advisor_message", "model": "claude-opus-4-6", "output_tokens": 500},
        {"type": "message", "output_tokens": 6},
    ]
    claude.reply(1, id="m").reply(10, id="m", iterations=steps).reply(10, id="m", iterations=steps)
    claude.fork()
    assert sandbox.outputs("model") == {SONNET: 10, "claude-opus-4-6": 500}


def test_failures_and_cumulative_summaries_are_not_requests(sandbox, claude):
    claude.reply(10).failure("Overloaded")
    claude.line("cost-state", totalCostUSD=9, modelUsage={SONNET: {"outputTokens": 999}})
    claude.prompt("ok", toolUseResult={"usage": {"output_tokens": 999}})
    assert (sandbox.outputs("model"), sandbox.totals().requests) == ({SONNET: 10}, 1)


def test_a_record_quoted_in_a_tool_call_is_not_taken_for_the_line_itself(sandbox, claude):
    block = {"type": "tool_use", "id": "t", "name": "x", "input": {"type": "user", "message": {}}}
    claude.prompt("Go").reply(10, block).prompt(claude.path.read_text())
    assert sandbox.outputs() == {claude.id: 10}


def test_forks_get_only_their_own_requests(sandbox, claude):
    fork = claude.prompt("Go").reply(1).fork().reply(20)
    second = fork.fork().reply(300)
    claude.reply(4000)
    assert sandbox.outputs() == {claude.id: 4001, fork.id: 20, second.id: 300}


def test_a_copy_counts_only_while_its_source_is_missing(sandbox, claude):
    fork = claude.reply(1).fork().reply(20)
    away = claude.path.rename(sandbox.home / "away")
    assert sandbox.outputs() == {fork.id: 21}
    away.rename(claude.path)
    assert sandbox.outputs() == {claude.id: 1, fork.id: 20}


@pytest.mark.parametrize("below", ["subagents", "subagents/workflows/wf_1", "subagents/a/b/c"])
def test_subagents_at_any_depth_count_under_their_parent(sandbox, claude, below):
    claude.reply(1).subagent(below).prompt("Find the walrus").reply(20)
    assert sandbox.outputs() == {claude.id: 21}
    assert sandbox.found() == sandbox.found("walrus") == {claude.id}


def test_a_compaction_takes_its_model_from_its_own_chain(sandbox, claude):
    log = claude.reply(1).subagent()
    log.path = log.path.parent / "model-calls/calls.jsonl.record"

    def call(uuid, parent, **attachment):
        head = {"type": "attachment", "uuid": uuid, "parentUuid": parent, "timestamp": log.tick()}
        log.add(head | {"attachment": {"type": "model_call", **attachment}})
        sandbox.current()

    call("a", None, sent={"model": "first"})
    call("b", None, sent={"model": "second"})
    call("c", "a")
    call("d", "c", came={"requestId": "r1", "usage": {"output_tokens": 20}})
    call("e", "b", came={"requestId": "r2", "usage": {"output_tokens": 300}})
    assert sandbox.outputs("model") == {SONNET: 1, "first": 20, "second": 300}
    assert sandbox.outputs() == {claude.id: 321}


def test_a_line_cut_inside_an_emoji_still_counts(sandbox, claude):
    claude.prompt("half \ud83d").reply(10, "walrus \ud83d")
    assert (sandbox.outputs(), sandbox.skipped()) == ({claude.id: 10}, 0)
    assert sandbox.found("walrus") == {claude.id}


def test_only_what_the_user_typed_is_a_prompt(sandbox, claude):
    claude.prompt("caveat", isMeta=True).prompt("<command-name>/clear</command-name>")
    claude.prompt("<local-command-stdout>ok</local-command-stdout>").prompt("First")
    claude.call("Bash", command="ls").result().prompt("summary", isCompactSummary=True)
    claude.line("attachment", attachment={"type": "queued_command", "prompt": "Queued"})
    claude.prompt("[Request interrupted by user]").prompt("<system-reminder>x</system-reminder>")
    claude.prompt("<system-reminder>In a worktree</system-reminder>\nAfter a reminder")
    transcript = sandbox.current().sessions.transcript(claude.id)
    prompts = [step.entry.text for step in transcript.steps if step.entry.role is Role.PROMPT]
    assert prompts == ["First", "Queued", "After a reminder"]
    assert transcript.session.title == "First"


def test_the_name_that_the_user_chose_outranks_a_generated_one(sandbox, claude):
    claude.prompt("First").add({"type": "custom-title", "customTitle": "Mine"})
    sandbox.current()
    claude.add({"type": "ai-title", "aiTitle": "Generated"})
    assert sandbox.current().sessions.find(claude.id).title == "Mine"


@pytest.mark.parametrize("cwd", ["/home/dev/my-app/项目 café", r"C:\Users\dev\my-app"])
def test_the_project_is_the_recorded_folder_even_when_not_on_line_one(sandbox, cwd):
    log = Claude(sandbox.home, cwd=cwd).add({"type": "mode"}).reply(1)
    log.cwd = "/resumed/elsewhere"
    log.reply(20)
    assert sandbox.outputs("project") == {cwd: 21}


def test_each_request_counts_under_the_branch_it_was_made_on(sandbox, claude):
    claude.reply(1).branch = "feature"
    claude.reply(20)
    assert sandbox.outputs("branch") == {"main": 1, "feature": 20}


def test_a_request_leads_to_its_line(sandbox, claude):
    claude.prompt("Go").reply(1).prompt("More").reply(20)
    rows = sandbox.current().requests(UsageFilter())
    assert [sandbox.history.record(row.origin).line for row in rows] == [2, 4]


def test_plan_limits_come_from_the_account_file(sandbox):
    window = {"utilization": 42, "resets_at": "2026-06-01T15:00:00+00:00"}
    cached = {"fetchedAtMs": 5, "utilization": {"five_hour": window, "seven_day": None}}
    put(sandbox.home / ".claude.json", json.dumps({"cachedUsageUtilization": cached}))
    limit = PlanLimit("claude", "", 300, 42, ms("2026-06-01T15:00Z"), 5)
    assert sandbox.current().plan_limits() == [limit]
    put(sandbox.home / ".claude.json", '{"half')
    assert (sandbox.current().plan_limits(), sandbox.history.problems()) == ([limit], [])
