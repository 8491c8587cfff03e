"""Claude Code's `can_use_tool` requests, which also carry its plans and its questions."""

from contextlib import suppress

from okami_desktop.domain.conversation import printable
from okami_desktop.domain.driving import Ask, Option, Question, Reply, Request
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.tool_calls import diff, tool_call
from okami_desktop.runtime.hosts.base import Host

ASKING, PLANNING = "default", "plan"
LARGEST_COMPARED_BYTES = 1_000_000

_USUAL_REASONS = (None, "other", "subcommandResults")
_WARNINGS = ("matched_ask_rule", "default_to_no", "requires_user_interaction")


def to_request(host: Host, cwd: str, asked: Json) -> Request:
    """Blocks."""
    name, arguments = asked["tool_name"], asked["input"]
    call = tool_call(now_ms(), 0, asked.get("tool_use_id", ""), name, arguments)
    if name == "ExitPlanMode":
        call.text, call.target = arguments.get("plan", ""), ""
        return Request(Ask.PLAN, call)
    if name == "AskUserQuestion":
        return Request(Ask.QUESTIONS, call, questions=tuple(map(_question, arguments["questions"])))
    reasons = [printable(asked.get("decision_reason", ""))]
    if arguments.get("replace_all"):
        reasons.append(_("The change is made wherever the text occurs in the file."))
    if name == "Write":
        # The request looks the same whether or not there is a file to lose.
        with suppress(OSError):
            if found := host.stat(arguments["file_path"]):
                reasons.append(_("This replaces a file that exists."))
                if 0 < found.size <= LARGEST_COMPARED_BYTES:
                    old = host.read(found.path).decode(errors="replace")
                    call.text = diff(old, arguments["content"])
    path = asked.get("blocked_path")
    is_outside = bool(path) and not host.contains(host.real_path(cwd), host.real_path(str(path)))
    if is_outside:
        reasons.append(_("{path} is outside the working folder.").format(path=path))
    reason = " ".join(filter(None, reasons))
    return Request(Ask.PERMISSION, call, reason, is_unusual=is_outside or _is_flagged(asked))


def to_decision(asked: Json, request: Request, reply: Reply) -> Json:
    if not reply.allowed:
        refusal = {
            Ask.PERMISSION: "The user refused this tool call.",
            Ask.PLAN: "The user did not approve the plan. Stay in plan mode.",
            Ask.QUESTIONS: "The user chose not to answer.",
        }[request.kind]
        note = f" They said: {reply.note}" if reply.note else ""
        return {"behavior": "deny", "message": refusal + note}
    decision = {"behavior": "allow", "updatedInput": asked["input"]}
    if request.kind is Ask.QUESTIONS:
        pairs = zip(request.questions, reply.answers, strict=False)
        answers = {question.text: ", ".join(chosen) for question, chosen in pairs if chosen}
        decision["updatedInput"] = asked["input"] | {"answers": answers}
    elif request.kind is Ask.PLAN:
        mode = {"type": "setMode", "mode": ASKING, "destination": "session"}
        decision["updatedPermissions"] = [mode]
    return decision


def _is_flagged(asked: Json) -> bool:
    why = asked.get("decision_reason_type")
    return (
        why not in _USUAL_REASONS
        or any(map(asked.get, _WARNINGS))
        or "classifier_approvable" in asked  # True or false, a safety check was set off.
        # A compound command hides its parts' reasons. With an ask rule or a write outside the
        # folder among them, the CLI suggests no rule that would allow it.
        or (why == "subcommandResults" and not asked.get("permission_suggestions"))
    )


def _question(asked: Json) -> Question:
    options = (
        Option(each["label"], each["label"], each.get("description", ""))
        for each in asked["options"]
    )
    return Question(
        asked["question"], tuple(options), asked.get("header", ""), bool(asked.get("multiSelect"))
    )
