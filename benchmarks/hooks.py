"""How long an agent waits for a hook, against `hive-judge serve` with the shipped model.

python benchmarks/hooks.py
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from judge_server.agent_tools import forward
from judge_server.agent_tools.hook import TOKEN_FILE

STEPS = 60
PAUSE_SECONDS = 0.3  # far less than a model call takes


def step(number: int) -> dict[str, object]:
    result = f"tests/test_{number}.py failed: expected {number} rows and got none\n" * 40
    call = {"tool_name": "Bash", "tool_use_id": f"{time.monotonic_ns()}", "tool_response": result}
    return {"hook_event_name": "PostToolUse", "session_id": "s", "agent_id": f"agent{number % 3}", **call}


def report(what: str, send: Callable[[dict[str, object]], object]) -> None:
    times = []
    for number in range(STEPS):
        started = time.perf_counter()
        send(step(number))
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(PAUSE_SECONDS)
    print(f"{what}: median {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms")


def measure(hub: str, token_file: Path) -> None:
    url, headers = f"{hub}/v1/hooks/codex", {"Authorization": f"Bearer {token_file.read_text().strip()}"}
    command = [sys.executable, "-I", "-S", forward.__file__, url, str(token_file), "2"]
    with httpx.Client(headers=headers, trust_env=False) as http:
        for agent in (None, "agent0", "agent1", "agent2"):
            prompt = {"hook_event_name": "UserPromptSubmit", "prompt": f"Fix the tests of {agent}", "agent_id": agent}
            http.post(url, json={"session_id": "s", **prompt}).raise_for_status()
        report("HTTP hook", lambda hook: http.post(url, json=hook).raise_for_status())
    report("command hook", lambda hook: subprocess.run(command, input=json.dumps(hook).encode(), capture_output=True))


with tempfile.TemporaryDirectory() as home:
    serve = [sys.executable, "-m", "hive_cli", "serve", "--port", "0", "--home", home]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            measure(re.search(r"http://[^,]+", server.stdout.readline())[0], Path(home, TOKEN_FILE))
        finally:
            server.terminate()
