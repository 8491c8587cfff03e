"""An MCP server with one tool, which fills in a form with the user and returns the answer."""

import json
import sys

FORM = {
    "count": {"type": "integer", "description": "How many?"},
    "gift": {"type": "boolean"},
    "size": {"type": "string", "enum": ["S", "L"]},
}


def write(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve():
    order = None
    for message in map(json.loads, sys.stdin):
        number = message.get("id")
        match message.get("method"):
            case "initialize":
                server = {"serverInfo": {"name": "shop", "version": "1"}}
                write(
                    id=number, result=message["params"] | server | {"capabilities": {"tools": {}}}
                )
            case "tools/list":
                tool = {"name": "order", "inputSchema": {"type": "object"}}
                write(id=number, result={"tools": [tool]})
            case "tools/call":
                order, schema = number, {"type": "object", "properties": FORM}
                form = {"message": "About your order", "requestedSchema": schema}
                write(id="form", method="elicitation/create", params=form)
            case None:
                answer = {"type": "text", "text": json.dumps(message["result"])}
                write(id=order, result={"content": [answer]})
            case _ if number is not None:
                write(id=number, result={})


if __name__ == "__main__":
    serve()
