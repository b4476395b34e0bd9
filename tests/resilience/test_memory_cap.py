import json
import re
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from hive_client import HttpJudge, connect
from judge_server.agent_tools.hook import TOKEN_FILE
from judge_server.home import Home
from tests.conftest import serving

HEADROOM = 200 * 2**20
MANY = 100_000
# Each is under the body limit, and would grow a hundredfold if every entry were made an object or an error.
CROWDED = {
    "/v1/deliver": {"note": "n", "kind": "finding", "focuses": ["f"] * MANY},
    "/v1/relate": {"goal": "g", "later": "l", "earlier": [{}] * 2 * MANY},
    "/evaluate": {"state": {}, "questions": {str(n): 0 for n in range(80_000)}},
    "/v1/runs": {"goal": "g"} | {str(n): 0 for n in range(80_000)},
    "/v1/runs/run/agents": {"name": "b", "focus": "f", "tools": [0] * 3 * MANY},
    "/v1/runs/run/ack?agent=a": {"items": [""] * 2 * MANY},
    "/v1/runs/run/send?agent=a": {"to": "a", "body": {"type": "assignment", "text": "t", "reads": [0] * 3 * MANY}},
    "/v1/hooks/claude-code": {"hook_event_name": "PostToolBatch", "session_id": "s", "tool_calls": [0] * 3 * MANY},
    "/v1/hooks/codex": {"hook_event_name": "Stop", "session_id": "s", "tool_calls": [{}] * 2 * MANY},
}


def cap_memory(pid):
    """At what it uses now, which grows with the number of cores, and a little more."""
    import resource

    used = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    resource.prlimit(pid, resource.RLIMIT_DATA, (used + HEADROOM, used + HEADROOM))


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process")
def test_under_a_memory_cap_each_refusal_names_its_limit_and_health_answers_throughout():
    with ExitStack() as stack:
        url, token, pid = stack.enter_context(serving())
        http = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=30))
        judge = stack.enter_context(HttpJudge(url, timeout=60))
        stack.enter_context(connect(url, token, run="run", goal="goal", timeout=60)).agent("a", "work")
        before = judge.publish("goal", "focus", "The disk is full.")
        cap_memory(pid)

        def refusal(path, content):
            key = Home().secret(TOKEN_FILE) if "hooks" in path else token
            response = http.post(path, content=content, headers={"Authorization": f"Bearer {key}"})
            assert response.is_client_error, (path, response.text)
            return response.json()["error"]["message"]

        def watch_health():
            return {http.get("/health").status_code for _ in iter(lambda: over.wait(0.05), True)}

        over, pool = threading.Event(), stack.enter_context(ThreadPoolExecutor(9))
        stack.callback(over.set)
        health = pool.submit(watch_health)
        slow = [stack.enter_context(socket.create_connection(("127.0.0.1", http.base_url.port))) for _ in range(200)]
        for connection in slow:
            connection.sendall(b"POST /v1/publish HTTP/1.1\r\nHost: localhost\r\nContent-Length: 60000\r\n\r\n{")

        for message in pool.map(lambda path: refusal(path, (bytes(10**6) for _ in range(100))), CROWDED):
            assert "limit of 1 MiB" in message
        for message in pool.map(lambda path: refusal(path, b"[" * 10**6), CROWDED):
            assert "nested too deeply" in message
        for path, message in zip(CROWDED, pool.map(refusal, CROWDED, map(json.dumps, CROWDED.values())), strict=True):
            assert re.search(r"(at most|limit of|limit is) [\d,]+", message), (path, message)
        for connection in slow:
            with connection.makefile("rb") as answer:
                assert b"limit of 10 s" in answer.read()

        over.set()
        assert health.result() == {200}
        assert judge.publish("goal", "focus", "The disk is full.") == before
