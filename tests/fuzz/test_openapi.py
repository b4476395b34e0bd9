"""Schemathesis against a real server's own spec. `HIVE_TEST_EFFORT=20` tries twenty times as much."""

import subprocess
import sys

import httpx

from hive_client import connect
from judge_server.agent_tools.hook import TOKEN_FILE
from judge_server.home import Home
from tests.client.support import team
from tests.conftest import EFFORT, serving

# Left to chance, nearly every call would end at 401 or 404, or wait for minutes.
SETTINGS = """
headers = {{ Authorization = "Bearer {token}" }}
parameters = {{ run = "open", agent = "lead", wait = 0, tool = "claude-code" }}

[[operations]]
include-name = ["DELETE /v1/runs/{{run}}", "POST /v1/runs/{{run}}/archive"]
parameters = {{ run = "spare" }}

[[operations]]
include-path = "/v1/runs/{{run}}/leave"
parameters = {{ run = "open", agent = "worker" }}

[[operations]]
include-path = "/v1/hooks/{{tool}}"
headers = {{ Authorization = "Bearer {hook_token}" }}

[[operations]]
include-path = "/v1/runs/{{run}}/stream"  # it never ends
enabled = false
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_gives_a_500_or_an_answer_that_the_spec_does_not_describe(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    with serving() as server:
        for run in ("open", "spare"):
            with connect(server.url, server.token, run=run, goal="Export the orders", supervisor="lead") as hive:
                lead, worker = team(hive, "lead", "worker")
                lead.assign("worker", "Check the columns")
                worker.say("The price column is null in every exported row.")
        settings = SETTINGS.format(token=server.token, hook_token=Home().secret(TOKEN_FILE))
        (tmp_path / "schemathesis.toml").write_text(settings)
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--checks", CHECKS]
        options = ["--phases=examples,coverage,fuzzing", f"--max-examples={8 * EFFORT}", "--seed=0", "--no-shrink"]
        done = subprocess.run([*command, *options, "--suppress-health-check=all"], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in capfd.readouterr().err


def test_every_array_in_a_request_has_a_bound(judge_url):
    """Validation makes an error of a kilobyte for each bad entry, and a body has room for half a million."""
    spec = httpx.get(f"{judge_url}/openapi.json", trust_env=False, timeout=60).json()

    def arrays(schema):
        if isinstance(schema, dict):
            if "$ref" in schema:
                yield from arrays(spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
            if schema.get("type") == "array":
                yield schema
            schema = list(schema.values())
        for inner in schema if isinstance(schema, list) else ():
            yield from arrays(inner)

    found = list(arrays([call.get("requestBody") for path in spec["paths"].values() for call in path.values()]))
    assert found
    assert [array for array in found if "maxItems" not in array] == []
