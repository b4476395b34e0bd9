"""How long an agent waits for a hook, against `hive-judge serve` with the shipped model.

python benchmarks/hooks.py [--quick]
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from multiprocessing.synchronize import Event
from pathlib import Path

import httpx
from measuring import GOAL, TEAM, findings, percentiles, print_table, real_server

from hive_client import HttpJudge
from judge_server.agent_tools import forward
from judge_server.agent_tools.hook import TIMEOUT_SECONDS, TOKEN_FILE

PAUSE_SECONDS = 0.01
BUSY_CLIENTS = 3  # more than the server has workers, so that a question is always waiting
RESULT_LINES = (40, 400)

_numbers = count()


def keep_asking(url: str, client: int, started: Event) -> None:
    with HttpJudge(url, timeout=30) as judge:
        for number in count():
            # Never the same text twice, or the judge's cache would answer.
            text = " ".join(f"Run {client}.{number}: {finding}" for _, finding in findings(4))
            judge.publish(GOAL, GOAL, text)
            started.set()


@contextmanager
def busy_judge(url: str) -> Iterator[None]:
    """From other processes, which do not share this one's interpreter lock."""
    context = multiprocessing.get_context("spawn")
    started = [context.Event() for _ in range(BUSY_CLIENTS)]
    clients = [context.Process(target=keep_asking, args=(url, *each), daemon=True) for each in enumerate(started)]
    for client in clients:
        client.start()
    try:
        assert all(event.wait(60) for event in started), "the judge is not answering"
        yield
        assert all(client.is_alive() for client in clients), "the judge was not kept busy"
    finally:
        for client in clients:
            client.terminate()


def session(steps: int, lines: int) -> tuple[list[bytes], list[bytes]]:
    """The hooks that start a new session with six sub-agents, and then those of their tool calls."""
    id = f"session-{next(_numbers)}"
    tasks = {None: GOAL} | {name: focus for name, (focus, _) in TEAM.items()}
    starts = [{"hook_event_name": "UserPromptSubmit", "prompt": task, "agent_id": name} for name, task in tasks.items()]
    calls = []
    for name, _ in findings(steps):
        number = next(_numbers)
        result = f"tests/test_{number}.py failed: expected {number} rows and got none\n" * lines
        call = {"tool_name": "Bash", "tool_use_id": str(number), "tool_response": result}
        calls.append({"hook_event_name": "PostToolUse", "agent_id": name, **call})
    starts, calls = ([json.dumps({"session_id": id, **hook}).encode() for hook in hooks] for hooks in (starts, calls))
    return starts, calls


def waits(send: Callable[[bytes], bytes], steps: int, lines: int) -> list[float]:
    starts, calls = session(steps, lines)
    seconds = []
    for hook in starts + calls:
        started = time.perf_counter()
        answer = send(hook)
        seconds.append(time.perf_counter() - started)
        assert answer.startswith(b"{"), "a hook went unanswered"  # the command hides every failure
        time.sleep(PAUSE_SECONDS)
    return seconds[len(starts) :]


def rows(hub: str, token_file: Path, steps: int) -> Iterator[list[str]]:
    url, headers = f"{hub}/v1/hooks/codex", {"Authorization": f"Bearer {token_file.read_text().strip()}"}
    command = [sys.executable, "-I", "-S", forward.__file__, url, str(token_file), str(TIMEOUT_SECONDS)]
    with httpx.Client(headers=headers, trust_env=False) as http:
        senders = {
            "HTTP, as for Claude Code": lambda hook: http.post(url, content=hook).raise_for_status().content,
            "A command, as for Codex": lambda hook: subprocess.run(command, input=hook, capture_output=True).stdout,
        }
        for load, judge in (("Only these hooks", nullcontext()), ("Saturated", busy_judge(hub))):
            with judge:
                for name, send in senders.items():
                    for lines in RESULT_LINES:
                        yield [name, load, f"{lines} lines", *percentiles(waits(send, steps, lines), 50, 95, 99)]
        assert http.get(url).json()["problem"] is None, "the server could not handle a hook"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200, help="hooks for each row")
    parser.add_argument("--quick", action="store_const", dest="steps", const=10, help="only enough to show it runs")
    steps = parser.parse_args().steps
    with tempfile.TemporaryDirectory() as home, real_server(Path(home)) as (url, _):
        header = ["Hook", "The judge's load", "Tool result", "p50", "p95", "p99"]
        print_table(header, rows(url, Path(home, TOKEN_FILE), steps))


if __name__ == "__main__":
    main()
