"""An ACP agent that misbehaves as no real one can be made to. Each line of a prompt is one step.

Its argument, if any, is a step that it takes before it has answered anything.
"""

import json
import os
import sys
import time


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def update(kind, **fields):
    send(
        method="session/update",
        params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}},
    )


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def receive():
    return json.loads(sys.stdin.readline() or sys.exit())


def ask(**call):
    options = [{"kind": kind, "optionId": kind} for kind in ("allow_once", "reject_once")]
    call["toolCallId"] = os.urandom(4).hex()
    params = {"sessionId": session, "toolCall": call, "options": options}
    send(id="ask", method="session/request_permission", params=params)
    while (reply := receive()).get("id") != "ask":
        pass
    say(reply["result"]["outcome"].get("optionId", "cancelled") + "\n")


def connect(server):
    import subprocess

    environ = os.environ | {each["name"]: each["value"] for each in server["env"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers.append(subprocess.Popen([server["command"], *server["args"]], env=environ, **pipes))
    use("tools/list")


def use(method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    print(json.dumps(request), file=servers[0].stdin, flush=True)
    return json.loads(servers[0].stdout.readline())["result"]


def take(step):
    word, _, rest = step.partition(" ")
    if word == "say":
        for piece in rest.split("|"):
            say(piece.encode().decode("unicode_escape"))
    elif word == "edit":
        ask(kind="edit", title="Edit", locations=[{"path": rest}])
    elif word == "run":
        ask(kind="execute", title="Run", rawInput={"command": rest})
    elif word == "tool":
        name, _, arguments = rest.partition(" ")
        result = use("tools/call", name=name, arguments=json.loads(arguments))
        status = "failed" if result["isError"] else "completed"
        output = [{"type": "content", "content": result["content"][0]}]
        update("tool_call", toolCallId=name, title=name, status=status, content=output)
    elif word == "clock":
        say(f"t{time.time() * 1000}")
    elif word == "env":
        say(json.dumps(sorted(os.environ)))
    elif word == "until":
        while not os.path.exists(rest):
            time.sleep(0.005)
    elif word == "wait":
        receive()
    elif word == "hang":
        time.sleep(600)
    elif word == "die":
        sys.exit(rest)
    elif word == "garbage":
        os.write(1, b'\xff\x00 not json\n[1]\n{"method": "session/update"}\n' * 2000)
    elif word == "flood":
        for number in range(int(rest)):
            say(f"{number:019} ")
    elif word == "huge":
        output = [{"type": "content", "content": {"type": "text", "text": "x" * 10_000_000}}]
        update("tool_call", toolCallId="big", title="Dump", status="completed", content=output)


session, servers = f"scripted-{os.urandom(4).hex()}", []
for argument in sys.argv[1:]:
    take(argument)
while True:
    message = receive()
    method, params, result = message.get("method"), message.get("params"), {}
    if method == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    elif method in ("session/new", "session/load"):
        session = params.get("sessionId", session)
        for server in params["mcpServers"] if "toolless" not in sys.argv else ():
            connect(server)
        update("available_commands_update", availableCommands=[])
        result = {"sessionId": session}
    elif method == "session/prompt":
        for line in params["prompt"][0]["text"].splitlines():
            take(line)
        result = {"stopReason": "end_turn"}
    if method and "id" in message:
        send(id=message["id"], result=result)
