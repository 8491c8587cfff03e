#!/usr/bin/env python3
"""A scripted loopback model server that lets the real agent CLIs run offline.

Start: `fake_model.py --port 0 --log usage.jsonl` (prints PORT). Speaks Anthropic Messages, OpenAI
Responses and Chat Completions, and the Gemini API. Request n always reports the same usage, and no
two requests report the same. The log has one line per request; `complete: false` means the client
hung up or got an error. Responses does not work unstreamed.

Keywords in the last user prompt run in order, one per request; without one the reply is plain text.
  FAKE_WRITE[:path]  create a file (hello.txt)
  FAKE_SHELL         run `touch ran.txt && echo shell-ok`
  FAKE_SLEEP         run a 30 s shell command
  FAKE_AGENT[:fork]  spawn a subagent (:fork makes a Codex child inherit the history)
  FAKE_WAIT          have Codex wait for its subagent, as the others do unasked
  FAKE_SLOW          stream for 30 s
  FAKE_TICKS:n       stream n pieces, 50 a second, each with the time at which it was sent
  FAKE_CALL:hex      call any tool; the hex is the JSON {"name": ..., "args": ...}
  FAKE_OKAMI:hex     the same for a tool of `okami mcp`, under the name that this CLI gives it
  FAKE_SAY:hex       reply with this text
  FAKE_400, FAKE_401, FAKE_429, FAKE_500  fail with that status, retries included

tests/real_clis/clis.py has the environment and settings that point each CLI here.
"""

import argparse
import json
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
KEYWORD = re.compile(
    r"FAKE_(WRITE|SHELL|SLEEP|AGENT|WAIT|SLOW|TICKS|CALL|OKAMI|SAY|400|401|429|500)"
    r"(?::([\w./-]*\w))?"
)
COMMANDS = {"SHELL": "touch ran.txt && echo shell-ok", "SLEEP": "sleep 30 && touch slept.txt"}
ERRORS = {
    "400": "invalid_request_error",
    "401": "authentication_error",
    "429": "rate_limit_error",
    "500": "api_error",
}
SESSION_HEADERS = ("x-claude-code-session-id", "thread-id", "x-session-id")
THOUGHT = "Weighing the request."


@dataclass
class Usage:
    """Disjoint buckets, except that `reasoning` is a part of `output`."""

    input: int
    output: int
    reasoning: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int

    @classmethod
    def make(cls, n: int, api: str) -> "Usage":
        writes = (200 + 11 * n, 50 + 5 * n) if api == "messages" else (20 + 2 * n, 0)
        if api.endswith("Content"):  # Gemini reports no cache writes.
            writes = 0, 0
        return cls(100 + 7 * n, 40 + 3 * n, 10 + n, 1000 + 13 * n, *writes)

    def openai(self, inp: str, out: str) -> Json:
        total = self.input + self.cache_read + self.cache_write_5m
        cached = {"cached_tokens": self.cache_read, "cache_write_tokens": self.cache_write_5m}
        return {
            f"{inp}_tokens": total,
            f"{inp}_tokens_details": cached,
            f"{out}_tokens": self.output,
            f"{out}_tokens_details": {"reasoning_tokens": self.reasoning},
            "total_tokens": total + self.output,
        }


@dataclass
class Reply:
    id: str
    model: str
    usage: Usage
    text: str
    call: Json | None  # name, args and, for Codex, namespace
    slow: bool
    ticks: int = 0

    def chunks(self) -> Iterator[str]:
        yield self.text
        for i in range(120 if self.slow else 0):
            time.sleep(0.25)
            yield f" tick{i}"
        for i in range(self.ticks):
            time.sleep(0.02)
            yield f" t{time.time_ns() // 1_000_000}" + "\n\n" * (i % 12 == 11)


def last_prompt(body: Json) -> tuple[str, int]:
    """Return the newest text a person typed and how many tool results follow it."""
    items = body.get("messages") or body.get("input") or body.get("contents") or []
    results = 0
    for item in reversed([{"role": "user", "content": items}] if isinstance(items, str) else items):
        content = item.get("content") or item.get("parts") or []
        for block in reversed([{"text": content}] if isinstance(content, str) else content):
            text = block.get("text", "").strip()
            if block.get("type") == "tool_result" or "functionResponse" in block:
                results += 1
            elif (
                item.get("role") == "user"
                and text
                and not text.startswith(("<", "[Request interrupted"))
            ):
                return text, results
        if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
            results += 1
    return "", results


def offered_tools(body: Json) -> dict[str, str | None]:
    """Each tool's namespace, by name. Newer Codex models list their tools inside the input."""
    inline = [
        tool
        for item in body.get("input", [])
        if isinstance(item, dict)
        for tool in item.get("tools", [])
    ]
    return {
        inner.get("function", inner).get("name", ""): None if inner is tool else tool.get("name")
        for tool in body.get("tools", []) + inline
        for inner in tool.get("tools") or tool.get("functionDeclarations") or [tool]
    }


def tool_call(word: str, arg: str, offered: dict[str, str | None], n: int) -> Json | None:
    """Pick whichever tool the calling CLI offers for this keyword."""
    path, line, child = arg or "hello.txt", "hello from the fake model\n", "Child task: say hello."
    options: Json = {}
    if not word:  # A Gemini subagent has to hand in its answer through a tool.
        options = {"complete_task": {"result": {"response": f"Fake reply {n}."}}}
    elif word == "WRITE":
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{line}*** End Patch"
        options = {
            "Write": {"file_path": path, "content": line},
            "write_file": {"path" if "terminal" in offered else "file_path": path, "content": line},
            "write": {"filePath": path, "content": line},
            "apply_patch": {"patchText": patch} if "bash" in offered else patch,
            "exec": f"text(await tools.apply_patch({json.dumps(patch)}))",
        }
    elif word in COMMANDS:
        shell = {"command": COMMANDS[word], "description": "Run a test command"}
        cmd = {"cmd": COMMANDS[word], "yield_time_ms": 30000}
        options = {
            "Bash": shell,
            "bash": shell,
            "run_shell_command": shell,
            "terminal": {"command": COMMANDS[word]},
            "exec_command": cmd,
            "exec": f"text(await tools.exec_command({json.dumps(cmd)}))",
        }
    elif word == "CALL":
        call = json.loads(bytes.fromhex(arg))
        return {"namespace": offered.get(call["name"]), **call}
    elif word == "OKAMI":
        call = json.loads(bytes.fromhex(arg))
        name, args = call["name"], call["args"]
        if "exec_command" in offered:  # Codex hides it behind a search but accepts a direct call.
            return {"namespace": "mcp__okami", **call}
        options = {prefix + name: args for prefix in ("mcp__okami__", "mcp_okami_", "okami_")}
        options["exec"] = f"text(await tools.mcp__okami__{name}({json.dumps(args)}))"
    elif word == "AGENT":
        task = {"description": "Say hello", "prompt": child}
        spawn = {"task_name": f"child{n}", "fork_turns": "all" if arg else "none"}
        options = {
            "Agent": {**task, "subagent_type": "general-purpose", "run_in_background": False},
            "task": {**task, "subagent_type": "general"},
            "spawn_agent": {"message": child, **spawn},
            "invoke_agent": {"agent_name": "generalist", "prompt": child},
            "delegate_task": {"goal": child},
        }
        # gpt-5.5 hides the tool behind a search but accepts a direct call.
        if "exec_command" in offered:
            return {
                "name": "spawn_agent",
                "namespace": "multi_agent_v1",
                "args": {"message": child, "fork_context": bool(arg)},
            }
    return next(
        (
            {"name": k, "args": v, "namespace": offered[k]}
            for k, v in options.items()
            if k in offered
        ),
        None,
    )


def wait_call(body: Json) -> Json | None:
    """Codex's call that waits for the subagents it has spawned."""
    outputs = " ".join(str(item.get("output")) for item in body.get("input", []))
    targets = re.findall(r'"agent_id":"([^"]+)"', outputs)
    call = {"name": "wait_agent", "namespace": "multi_agent_v1", "args": {"targets": targets}}
    return call if targets else None


def messages_events(r: Reply) -> Iterator[Json]:
    u = r.usage
    usage = {
        "input_tokens": u.input,
        "output_tokens": 1,
        "cache_read_input_tokens": u.cache_read,
        "cache_creation_input_tokens": u.cache_write_5m + u.cache_write_1h,
        "cache_creation": {
            "ephemeral_5m_input_tokens": u.cache_write_5m,
            "ephemeral_1h_input_tokens": u.cache_write_1h,
        },
    }
    yield {
        "type": "message_start",
        "message": {
            "id": f"msg_{r.id}",
            "type": "message",
            "role": "assistant",
            "model": r.model,
            "content": [],
            "stop_reason": None,
            "usage": usage,
        },
    }
    blocks: list[tuple[Json, Iterator[Json]]] = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            iter(
                [
                    {"type": "thinking_delta", "thinking": THOUGHT},
                    {"type": "signature_delta", "signature": "ZmFrZQ=="},
                ]
            ),
        ),
        ({"type": "text", "text": ""}, ({"type": "text_delta", "text": c} for c in r.chunks())),
    ]
    if r.call:
        blocks.append(
            (
                {"type": "tool_use", "id": f"toolu_{r.id}", "name": r.call["name"], "input": {}},
                iter([{"type": "input_json_delta", "partial_json": json.dumps(r.call["args"])}]),
            )
        )
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if r.call else "end_turn"},
        "usage": {
            "output_tokens": u.output,
            "output_tokens_details": {"thinking_tokens": u.reasoning},
        },
    }
    yield {"type": "message_stop"}


def responses_events(r: Reply) -> Iterator[Json]:
    head = {
        "id": f"resp_{r.id}",
        "object": "response",
        "created_at": int(time.time()),
        "model": r.model,
    }
    yield {"type": "response.created", "response": head}
    thought = {
        "type": "reasoning",
        "id": f"rs_{r.id}",
        "summary": [{"type": "summary_text", "text": THOUGHT}],
    }
    for stage in ("added", "done"):
        yield {"type": f"response.output_item.{stage}", "output_index": 0, "item": thought}
    message = {"type": "message", "id": f"msg_{r.id}", "role": "assistant", "content": []}
    yield {"type": "response.output_item.added", "output_index": 1, "item": message}
    text = ""
    for chunk in r.chunks():
        text += chunk
        yield {
            "type": "response.output_text.delta",
            "item_id": message["id"],
            "output_index": 1,
            "content_index": 0,
            "delta": chunk,
        }
    content = [{"type": "output_text", "text": text, "annotations": []}]
    yield {
        "type": "response.output_item.done",
        "output_index": 1,
        "item": {**message, "content": content},
    }
    if r.call:
        args = r.call["args"]
        kind = (
            {"type": "custom_tool_call", "input": args}
            if isinstance(args, str)
            else {"type": "function_call", "arguments": json.dumps(args)}
        )
        call = {
            **kind,
            "id": f"fc_{r.id}",
            "call_id": f"call_{r.id}",
            "status": "completed",
            "name": r.call["name"],
            "namespace": r.call["namespace"],
        }
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": 2, "item": call}
    yield {
        "type": "response.completed",
        "response": {**head, "usage": r.usage.openai("input", "output")},
    }


def chat_events(r: Reply) -> Iterator[Json]:
    def chunk(delta: Json, finish: str | None = None) -> Json:
        return {
            "id": f"chatcmpl_{r.id}",
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": r.model,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        }

    yield chunk({"role": "assistant", "reasoning_content": THOUGHT})
    yield from (chunk({"content": c}) for c in r.chunks())
    if r.call:
        function = {"name": r.call["name"], "arguments": json.dumps(r.call["args"])}
        yield chunk(
            {
                "tool_calls": [
                    {"index": 0, "id": f"call_{r.id}", "type": "function", "function": function}
                ]
            }
        )
    yield {
        **chunk({}, "tool_calls" if r.call else "stop"),
        "usage": r.usage.openai("prompt", "completion"),
    }


def gemini_response(r: Reply, parts: list[Json], finished: bool = False) -> Json:
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
    response = {"candidates": [candidate], "modelVersion": r.model, "responseId": r.id}
    if finished:
        u = r.usage
        candidate["finishReason"] = "STOP"
        response["usageMetadata"] = {
            "promptTokenCount": u.input + u.cache_read,
            "cachedContentTokenCount": u.cache_read,
            "candidatesTokenCount": u.output - u.reasoning,
            "thoughtsTokenCount": u.reasoning,
            "totalTokenCount": u.input + u.cache_read + u.output,
        }
    return response


def gemini_events(r: Reply) -> Iterator[Json]:
    yield gemini_response(r, [{"text": f"**Planning** {THOUGHT}", "thought": True}])
    yield from (gemini_response(r, [{"text": c}]) for c in r.chunks())
    last: Json = {"text": ""}
    if r.call:
        last = {"functionCall": {"name": r.call["name"], "args": r.call["args"]}}
    yield gemini_response(r, [{**last, "thoughtSignature": "ZmFrZQ=="}], finished=True)


APIS = {
    "messages": messages_events,
    "responses": responses_events,
    "completions": chat_events,
    "streamGenerateContent": gemini_events,
    "generateContent": gemini_events,
}


class Server(ThreadingHTTPServer):
    def __init__(self, port: int, seed: int, log: Path | None, dump: Path | None) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.counter, self.log, self.dump, self.lock = seed, log, dump, threading.Lock()

    def append(self, path: Path | None, record: Json) -> None:
        if path:
            with self.lock, path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record, ensure_ascii=False) + "\n")


class Handler(BaseHTTPRequestHandler):
    server: Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, status: int, payload: Json) -> None:
        self.begin(status, {"content-type": "application/json", "retry-after": "1"})
        self.wfile.write(json.dumps(payload).encode())

    def fail(self, status: int, kind: str) -> None:
        self.send_json(
            status, {"type": "error", "error": {"type": kind, "message": f"Fake error {status}"}}
        )

    def do_POST(self) -> None:
        # Gemini's paths end in MODEL:METHOD.
        model, _, api = self.path.split("?")[0].rsplit("/", 1)[-1].rpartition(":")
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
            (prompt, results), offered = last_prompt(body), offered_tools(body)
        except (ValueError, AttributeError, TypeError, KeyError):
            return self.fail(400, ERRORS["400"])
        if api not in APIS:
            return self.fail(404, "not_found_error")
        with self.server.lock:
            self.server.counter += 1
            n = self.server.counter
        self.server.append(self.server.dump, {"n": n, "headers": dict(self.headers), "body": body})
        # Title requests quote the prompt but offer no tools.
        steps = KEYWORD.findall(prompt) if offered else []
        word, arg = steps[results] if results < len(steps) else ("", "")
        call = tool_call(word, arg, offered, n)
        if word == "WAIT":
            call = wait_call(body)
        text = (
            f"<summary>Fake summary {n}.</summary>" if "<summary>" in prompt else f"Fake reply {n}."
        )
        if "<state_snapshot>" in prompt:  # Gemini compresses its history.
            text = f"<state_snapshot>Fake summary {n}.</state_snapshot>"
        if word == "SAY":
            text = bytes.fromhex(arg).decode()
        reply = Reply(
            f"fake{n:06d}",
            body.get("model", model),
            Usage.make(n, api),
            text,
            call,
            word == "SLOW",
            int(arg) if word == "TICKS" else 0,
        )
        status, complete = int(word) if word in ERRORS else 200, word not in ERRORS
        if word in ERRORS:
            self.fail(status, ERRORS[word])
        elif body.get("stream") or api == "streamGenerateContent":
            complete = self.stream(reply, api)
        elif api == "generateContent":
            self.send_json(200, gemini_response(reply, [{"text": text}], finished=True))
        elif api == "completions":  # Hermes asks for titles so.
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            usage = reply.usage.openai("prompt", "completion")
            self.send_json(200, {"model": reply.model, "choices": [choice], "usage": usage})
        else:  # Claude Code checks a newly chosen model with one unstreamed Messages request
            message = next(messages_events(reply))["message"]
            message["usage"]["output_tokens"] = reply.usage.output
            self.send_json(
                200,
                {**message, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"},
            )
        self.server.append(
            self.server.log,
            {
                "id": reply.id,
                "api": api,
                "model": reply.model,
                "keyword": word,
                "prompt": prompt[:60],
                "session": next(filter(None, map(self.headers.get, SESSION_HEADERS)), None),
                "tools": bool(offered),
                "status": status,
                "complete": complete,
                "usage": asdict(reply.usage) if status == 200 else None,
            },
        )
        return None

    def stream(self, reply: Reply, api: str) -> bool:
        """Send the reply as server-sent events; False if the client hung up first."""
        headers = {"content-type": "text/event-stream", "request-id": f"req_{reply.id}"}
        for name, used, minutes in (("primary", "12.5", 300), ("secondary", "40.0", 10080)):
            headers |= {
                f"x-codex-{name}-used-percent": used,
                f"x-codex-{name}-window-minutes": str(minutes),
                f"x-codex-{name}-reset-at": str(int(time.time()) + minutes * 30),
            }
        try:
            self.begin(200, headers)
            for event in APIS[api](reply):
                label = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())
            if api == "completions":
                self.wfile.write(b"data: [DONE]\n\n")
        except OSError:
            return False
        return True


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--port", type=int, default=0, help="0 picks a free port; the port is printed either way"
    )
    parser.add_argument("--seed", type=int, default=0, help="requests are numbered from SEED + 1")
    parser.add_argument("--log", type=Path, help="append one JSON line of usage per request")
    parser.add_argument("--dump", type=Path, help="append each request's headers and body")
    args = parser.parse_args()
    with Server(args.port, args.seed, args.log, args.dump) as server:
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
