"""Puts the app-server's requests to the user, and words the answers."""

from collections.abc import Awaitable, Callable
from pathlib import PurePath

from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.domain.driving import Ask, Option, Question, Reply, Request
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.codex.forms import form_content, form_questions
from okami_desktop.runtime.agents.codex.items import mcp_call, shell_call
from okami_desktop.runtime.agents.codex.transcript import Transcript
from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.driving.rpc import UNKNOWN_METHOD, RpcError
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import tool_call

Asker = Callable[[Request], Awaitable[Reply]]


async def answer(method: str, params: Json, ask: Asker, transcript: Transcript, cwd: str) -> Json:
    match method:
        case "item/commandExecution/requestApproval":
            return {"decision": _verdict(await ask(_command(params, cwd)))}
        case "item/fileChange/requestApproval":
            call = transcript.open_calls[params["threadId"], params["itemId"]]
            return {"decision": _verdict(await ask(_edit(params, call, cwd)))}
        case "item/permissions/requestApproval":
            wanted = _without_blanks(params["permissions"])
            call = tool_call(now_ms(), 0, params["itemId"], "request_permissions", wanted)
            reason = params.get("reason") or ""
            reply = await ask(Request(Ask.PERMISSION, call, reason, is_unusual=True))
            return {"permissions": wanted if reply.allowed else {}, "scope": "turn"}
        case "item/tool/requestUserInput":
            return await _questions(params, ask, transcript)
        case "mcpServer/elicitation/request":
            return await _elicitation(params, ask)
    raise RpcError(UNKNOWN_METHOD, f"Okami does not handle {method}")


def plan_request(item: Json) -> Request:
    call = Entry(Role.TOOL_CALL, now_ms(), 0, item["text"], item["id"], "plan", Action.ASK)
    return Request(Ask.PLAN, call)


def passing_questions(item: Json) -> Request:
    """Those in a message, which newer models ask without waiting for the answer."""
    questions = tuple(
        Question(each["title"], tuple(Option(text, text) for text in each.get("options") or ()))
        for each in item["questions"]
    )
    return Request(Ask.QUESTIONS, _question_call(item["id"], questions), questions=questions)


def answers_in_words(request: Request, reply: Reply) -> str:
    pairs = zip(request.questions, reply.answers, strict=False)
    return "\n\n".join(f"> {asked.text}\n{', '.join(said)}" for asked, said in pairs if said)


def _command(params: Json, cwd: str) -> Request:
    """A plain approval has no reason; one to leave the sandbox has the model's justification."""
    call = shell_call(now_ms(), params["itemId"], params.get("command") or "")
    reasons = [params.get("reason")]
    if network := params.get("networkApprovalContext"):
        reasons.append(_("It wants to connect to {host}.").format(host=network["host"]))
    if extra := _without_blanks(params.get("additionalPermissions") or {}):
        wanted = tool_call(0, 0, "", "", extra).text
        reasons.append(_("It wants more permissions: {list}").format(list=wanted))
    folder = params.get("cwd") or cwd
    is_unusual = any(reasons) or _is_outside(folder, cwd)
    if PurePath(folder) != PurePath(cwd):
        reasons.append(_("It runs in {folder}.").format(folder=folder))
    return Request(Ask.PERMISSION, call, text_of(reasons), is_unusual=is_unusual)


def _edit(params: Json, call: Entry, cwd: str) -> Request:
    reasons = [params.get("reason")]
    if root := params.get("grantRoot"):
        reasons.append(_("It wants to write anywhere in {folder}.").format(folder=root))
    is_unusual = any(reasons) or any(_is_outside(path, cwd) for path in call.files)
    return Request(Ask.PERMISSION, call, text_of(reasons), is_unusual=is_unusual)


def _is_outside(path: str, cwd: str) -> bool:
    whole = PurePath(cwd, path)
    return ".." in whole.parts or not whole.is_relative_to(cwd)


async def _questions(params: Json, ask: Asker, transcript: Transcript) -> Json:
    questions = tuple(map(_question, params["questions"]))
    call = _question_call(params["itemId"], questions)
    request = Request(Ask.QUESTIONS, call, questions=questions)
    reply = await ask(request)
    is_secret = any(each.get("isSecret") for each in params["questions"])
    transcript.record(
        call, "" if is_secret else answers_in_words(request, reply), not reply.allowed
    )
    pairs = zip(params["questions"], reply.answers if reply.allowed else (), strict=False)
    return {"answers": {asked["id"]: {"answers": said} for asked, said in pairs}}


def _question(asked: Json) -> Question:
    options = tuple(
        Option(each["label"], each["label"], each.get("description") or "")
        for each in asked.get("options") or ()
    )
    takes_text = asked.get("isOther") or not options
    return Question(asked["question"], options, asked["header"], takes_text=takes_text)


def _question_call(ref: str, questions: tuple[Question, ...]) -> Entry:
    asked = [{"question": q.text, "options": [o.label for o in q.options]} for q in questions]
    return tool_call(now_ms(), 0, ref, "request_user_input", {"questions": asked})


async def _elicitation(params: Json, ask: Asker) -> Json:
    """Codex's own question before an MCP tool runs, or one from the MCP server."""
    server, message, meta = params["serverName"], params["message"], params.get("_meta") or {}
    if meta.get("codex_approval_kind") == "mcp_tool_call":
        name = meta.get("tool_name") or message
        tool = {"server": server, "tool": name, "arguments": meta.get("tool_params")}
        request = Request(Ask.PERMISSION, mcp_call(now_ms(), 0, "", tool), message)
        return {"action": _verdict(await ask(request)), "content": {}}
    text = text_of([message, params.get("url")])
    call = Entry(Role.TOOL_CALL, now_ms(), 0, text, name=server, action=Action.ASK)
    fields = (params.get("requestedSchema") or {}).get("properties")
    if not fields:
        reply = await ask(Request(Ask.PERMISSION, call, is_unusual=True))
        return {"action": _verdict(reply), "content": {}}
    request = Request(Ask.QUESTIONS, call, message, form_questions(fields))
    while (reply := await ask(request)).allowed:
        try:
            return {"action": "accept", "content": form_content(fields, reply.answers)}
        except ValueError as error:
            request = replace(request, reason=f"{message}\n{error}")
    return {"action": "decline"}


def _verdict(reply: Reply) -> str:
    return "accept" if reply.allowed else "decline"


def _without_blanks(permissions: Json) -> Json:
    return {name: value for name, value in permissions.items() if value}
