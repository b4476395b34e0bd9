"""Bodies whose inside the spec leaves open, so that schemathesis cannot reach it. Each value is swapped in turn."""

import json

import httpx
import pytest

from hive_client import connect
from judge_server.agent_tools.hook import TOKEN_FILE
from judge_server.home import Home
from tests.client.support import team
from tests.fuzz.odd_values import ODD, swapped, values_in

RUN, FILE = "/v1/runs/run", "artifacts/worker/plan.md"
ASSIGNMENT = {"type": "assignment", "text": "t", "notes": [], "reads": [FILE], "steps": 9, "replaces": None}
HOOK = {"hook_event_name": "SubagentStart", "session_id": "s", "agent_id": "a", "transcript_path": "t.jsonl"}
SOUND = [
    ("/v1/runs", {"goal": "g", "id": "other", "budget": 5, "dispute_after": 1.5, "max_assignments": 5}),
    (f"{RUN}/send?agent=lead", {"to": "worker", "key": None, "body": ASSIGNMENT}),
    (f"{RUN}/act?agent=worker", {"action": {"type": "write", "id": FILE, "content": "c"}}),
    (f"{RUN}/act?agent=lead", {"action": {"type": "reduce", "text": "t", "assignments": []}}),
    (f"{RUN}/send?agent=worker", {"to": "lead", "body": {"type": "result", "text": "t", "assignment": None}}),
    ("/evaluate", {"state": {"note": "n", "focus": "f"}, "questions": {"useful": {"type": "boolean", "criteria": []}}}),
    ("/v1/hooks/codex", HOOK),
]


@pytest.mark.parametrize(("path", "body"), SOUND)
def test_no_odd_value_gives_a_500(judge_url, path, body, caplog):
    token = Home().secret("token")
    with connect(judge_url, token, run="run", goal="g", supervisor="lead", timeout=60) as hive:
        lead, worker = team(hive, "lead", "worker")
        lead.assign("worker", "Plan it", steps=1000)
        worker.write_artifact(FILE, "the plan")
    headers = {"Authorization": f"Bearer {Home().secret(TOKEN_FILE) if 'hooks' in path else token}"}
    sound = json.dumps(body).encode()
    with httpx.Client(base_url=judge_url, headers=headers, trust_env=False, timeout=60) as http:
        values = [value for value in values_in(sound) if not sound.startswith(b":", value.end())]
        assert (answer := http.post(path, content=sound)).is_success, answer.text
        for content in (swapped(value, odd) for value in values for odd in ODD):
            assert http.post(path, content=content).status_code < 500, content[:200]
        assert http.get(f"{RUN}/events", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert not [record for record in caplog.records if record.exc_info]
