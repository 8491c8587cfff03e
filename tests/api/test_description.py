"""Holds the server to its own description, with requests that schemathesis generates."""

import itertools
import os
import socket

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.api.served import TOKEN, serving, without_agents
from tests.sandbox import Sandbox
from tests.tasks.owner import configure

EXAMPLES = int(os.environ.get("OKAMI_TEST_EXAMPLES", "10"))
HEADERS = {"Authorization": f"Bearer {TOKEN}"}
CHECKS = [
    checks.status_code_conformance,  # No route lists a 500.
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
PATHS = (
    "cwd",
    "workdir",
    "home",
    "hermesHome",
    "configPath",
    "workspacePath",
    "sshKeyPath",
    "path",
)
ADDRESSES = ("url", "apiBaseUrl", "dashboardUrl", "docsUrl", "repoUrl")


class Confinement:
    """Keeps generated addresses, paths and commands inside the test, and gives some real ids."""

    def __init__(self, home, closed_port, task_id):
        self._port, self._url = closed_port, f"http://127.0.0.1:{closed_port}"
        self._texts = dict.fromkeys(PATHS, str(home)) | dict.fromkeys(ADDRESSES, self._url)
        self._texts |= {"command": "true", "line": "@daily true", "original": "@hourly true"}
        self._texts |= {"sshHost": "127.0.0.1", "host": "127.0.0.1"}
        self._known = {"task_id": task_id, "id": "known", "receiver": task_id, "parent": "worker"}
        self._known |= {"agent": "scripted", "backend": "scripted"}
        self._known_file = str(home / ".claude" / "CLAUDE.md")
        self._is_real = itertools.cycle((True, True, False))

    def apply(self, case):
        known = self._known | {"path": self._known_file} if next(self._is_real) else {}
        ids = known and known | {"name": "worker"}
        case.path_parameters = {k: ids.get(k, v) for k, v in (case.path_parameters or {}).items()}
        if "/agent-runtimes/" in case.path:  # Its id is its command by default.
            case.path_parameters["id"] = f"no-program-{case.path_parameters.get('id')}"
        texts = self._texts | known
        case.query = dict(case.query or {})
        case.query |= {key: texts[key] for key in case.query.keys() & texts.keys()}
        if "host" in case.query:  # Here it is the name of one that was added.
            case.query["host"] = "local" if known else "unknown"
        if case.path == "/api/agents":  # No terminal, so that nothing is ever typed into a shell.
            case.query.pop("command", None)
            texts["command"] = ""
        case.body = self._pinned(case.body, texts)
        if isinstance(case.body, dict):  # What is left out must not default to a real server.
            if case.path.startswith("/api/hermes/"):
                case.body |= {"sshPort": self._port, "port": self._port}
            elif "/apis/" in case.path:
                case.body["url"] = self._url
            else:
                case.body.pop("host", None)

    def _pinned(self, value, texts):
        if isinstance(value, list):
            return [self._pinned(each, texts) for each in value]
        if not isinstance(value, dict):
            return value
        return {
            key: texts.get(key, each) if isinstance(each, str) else self._pinned(each, texts)
            for key, each in value.items()
        }


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    configure(box := Sandbox(tmp_path_factory.mktemp("described")))
    with serving(without_agents(box)) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        schema = schemathesis.openapi.from_url(f"{server.url}/api/openapi.json", headers=HEADERS)
        new = {"cwd": str(box.home), "agent": "scripted"}
        task = requests.post(f"{server.url}/api/tasks", json=new, headers=HEADERS).json()["task"]
        worker = {"name": "worker", "backend": "scripted", "task": "say Hi"}
        assert requests.post(f"{server.url}/api/agents", json=worker, headers=HEADERS).ok
        yield schema, Confinement(box.home, closed.getsockname()[1], task["id"])
    box.close()


def test_the_description_is_valid_and_every_route_says_what_it_does(described):
    schema, _confinement = described
    schema.validate()
    operations = [each for path in schema.raw_schema["paths"].values() for each in path.values()]
    assert [each["operationId"] for each in operations if not each["summary"]] == []
    assert len({each["operationId"] for each in operations}) == len(operations) > 70


def test_every_reply_to_good_and_bad_input_is_as_described(described):
    schema, confinement = described
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses = set()
    # What deletes comes last, so that the others find something there.
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        if "text/event-stream" in str(operation.definition.raw["responses"]):
            continue
        modes = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(strategies.one_of(*modes))
        def holds(case):
            confinement.apply(case)
            response = case.call(headers=HEADERS)
            statuses.add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        holds()
    assert {200, 201, 202, 204, 400, 404} <= statuses
