"""What a board costs the agent that calls it, and how soon a sibling hears.

python benchmarks/board.py [--notes 100 100000] [--calls 2000] [--messages 200]
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

from hive_client import Agent, Hive
from hive_client.board.live import Board
from hive_client.board.store import Store
from hive_client.questions import Judge

GOAL = "Find why the nightly export fails only on CI"
PAUSE_SECONDS = 0.002  # lets the gates work between calls, and is too short for a real judge to catch up

# For each agent, its focus and a finding that the next one needs.
TEAM = {
    "ci": ("Read the CI config and runner image", "The export query fails on CI: Postgres there is 12.{n}, not 16."),
    "sql": ("Read the export's Postgres queries", "The query returns {n} dates in UTC; the date parser expects local."),
    "dates": ("Check the date parser and time zones", "test_export fails locally too with TZ=UTC, on fixture row {n}."),
    "tests": ("Reproduce test_export locally", "The upload to the S3 bucket is refused with a 403 after {n} parts."),
    "upload": ("Check the upload to the S3 bucket", "The lock file pins boto3 1.{n}, which conflicts with urllib3 2."),
    "deps": ("Check the lock file and package versions", "The CI runner image ignores the lock file since build {n}."),
}


class HungJudge:
    def publish(self, *_: object) -> None:
        threading.Event().wait()

    deliver = relate = publish


@contextmanager
def real_server(home: Path) -> Iterator[str]:
    serve = [sys.executable, "-m", "hive_cli", "serve", "--port", "0", "--home", str(home)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[^,]+", server.stdout.readline())[0]
        finally:
            server.terminate()


def findings(count: int) -> Iterator[tuple[str, str]]:
    return ((name, TEAM[name][1].format(n=n)) for n, name in enumerate(islice(cycle(TEAM), count)))


def join(hive: Hive) -> dict[str, Agent]:
    return {name: hive.agent(name, focus) for name, (focus, _) in TEAM.items()}


def fill(path: Path, notes: int) -> None:
    """Notes are written straight into the log, since judging them would take hours."""
    with Hive(GOAL, judge=HungJudge(), board=path) as hive:
        join(hive)
        hive.agent("idle", "Receives nothing, so that its inbox is empty", receives="none")
    with closing(Board(Store(path), lambda _: None)) as board, board.write() as tx:
        for name, text in findings(notes):
            tx.emit("note", name, message=1, passage=0, kind="finding", text=f"Earlier: {text}", source="said")


def timed(call: Callable[..., object], *arguments: object) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.thread_time()
    call(*arguments)
    return time.perf_counter() - wall, time.thread_time() - cpu


def percentiles(seconds: list[float], *ranks: int) -> str:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return "  ".join(f"p{rank} {1000 * cuts[rank - 1]:7.3f} ms" for rank in ranks)


def measure_calls(label: str, path: Path, judge: str | Judge, calls: int) -> None:
    times: dict[str, list[tuple[float, float]]] = {"say": [], "empty inbox": []}
    with Hive(judge=judge, board=path) as hive:
        agents, idle = join(hive), hive.agent("idle")
        for name, text in findings(calls):
            times["say"].append(timed(agents[name].say, text))
            time.sleep(PAUSE_SECONDS)
            times["empty inbox"].append(timed(idle.inbox))
            time.sleep(PAUSE_SECONDS)
    for call, pairs in times.items():
        wall, cpu = (percentiles(list(each), 50, 99) for each in zip(*pairs, strict=True))
        print(f"{label}  {call:11}  wall {wall}   caller's CPU {cpu}")


def measure_delivery(path: Path, url: str, messages: int) -> None:
    """One message at a time, with all six agents waiting on their inboxes."""
    said: dict[int, float] = {}
    heard: list[tuple[int, float]] = []
    over = threading.Event()

    def listen(agent: Agent) -> None:
        while (items := agent.inbox(wait=1)) or not over.is_set():
            heard.extend((item.note.message, time.perf_counter()) for item in items)

    with Hive(GOAL, judge=url, board=path, budget=messages) as hive, ThreadPoolExecutor(len(TEAM)) as pool:
        agents = join(hive)
        listeners = pool.map(listen, agents.values())
        try:
            for name, text in findings(messages):
                started = time.perf_counter()
                said[agents[name].say(text)] = started
                hive.settle()
        finally:
            over.set()
        list(listeners)
    delays = [at - said[message] for message, at in heard]
    figures = percentiles(delays, 50, 95) if len(delays) > 1 else "too few to measure"
    print(f"message to a sibling's inbox, {len(TEAM)} agents, {len(delays)} items of {messages} messages: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[100, 100_000], help="sizes of board")
    parser.add_argument("--calls", type=int, default=2000, help="calls of each kind, for each size and judge")
    parser.add_argument("--messages", type=int, default=200, help="messages to follow to an inbox")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, real_server(Path(folder, "home")) as url:
        measure_delivery(Path(folder, "delivery.db"), url, options.messages)
        for notes in options.notes:
            fill(filled := Path(folder, f"{notes}.db"), notes)
            for state, judge in (("hung", HungJudge()), ("busy", url)):
                board = shutil.copy(filled, Path(folder, f"{notes}-{state}.db"))
                measure_calls(f"{notes:7,} notes  judge {state}", Path(board), judge, options.calls)


if __name__ == "__main__":
    main()
