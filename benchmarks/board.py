"""What a board costs the agent that calls it, and how soon a sibling hears.

python benchmarks/board.py [--quick]
"""

import argparse
import logging
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from measuring import GOAL, TEAM, HungJudge, cost_of, findings, percentiles, print_table, real_server

from hive_client import Agent, Hive
from hive_client.board.live import Board
from hive_client.board.store import Store

PAUSE_SECONDS = 0.002  # lets the gates work between calls, and is too short for a real judge to catch up
OPEN = "import sys, hive_client; hive_client.Hive(board=sys.argv[1], judge=sys.argv[2]).close()"


def join(hive: Hive) -> dict[str, Agent]:
    return {name: hive.agent(name, focus) for name, (focus, _) in TEAM.items()}


def filled(path: Path, notes: int) -> Path:
    """Notes are written straight into the log, since judging them would take long."""
    with Hive(GOAL, judge=HungJudge(), board=path) as hive:
        join(hive)
        hive.agent("idle", "Receives nothing, so that its inbox is empty", receives="none")
    with closing(Board(Store(path), lambda _: None)) as board, board.write() as tx:
        for name, text in findings(notes):
            note = {"kind": "finding", "text": f"Earlier: {text}", "source": "said"}
            tx.emit("note", name, message=tx.state.seq, passage=0, **note)
    return path


def timed(call: Callable[..., object], *arguments: object) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.thread_time()
    call(*arguments)
    return time.perf_counter() - wall, time.thread_time() - cpu


def call_rows(boards: dict[int, Path], url: str, calls: int) -> Iterator[list[str]]:
    for notes, path in boards.items():
        for state, judge in (("Hung", HungJudge()), ("Busy", url)):
            says, reads = [], []
            # The timeout is short only so that closing does not wait long for the backlog.
            with Hive(judge=judge, board=shutil.copy(path, f"{path}.{state}"), timeout=0.5) as hive:
                agents, idle = join(hive), hive.agent("idle")
                for name, text in findings(calls):
                    says.append(timed(agents[name].say, text))
                    time.sleep(PAUSE_SECONDS)
                    reads.append(timed(idle.inbox))
                    time.sleep(PAUSE_SECONDS)
            row = [f"{notes:,}", state]
            for wall, cpu in (zip(*times, strict=True) for times in (says, reads)):
                row += percentiles(wall, 50, 99) + percentiles(cpu, 99)
            yield row


def opening_rows(boards: dict[int, Path], url: str) -> Iterator[list[str]]:
    for notes, path in boards.items():
        cost = cost_of(sys.executable, "-c", OPEN, path, url)
        yield [f"{notes:,}", f"{cost.cpu_seconds:.2f} s", f"{cost.megabytes:.0f} MB"]


def delivery_row(path: Path, url: str, messages: int) -> list[object]:
    """One message at a time, with all six agents waiting on their inboxes."""
    said: dict[int, float] = {}
    heard: list[tuple[int, float]] = []
    over = threading.Event()

    def listen(agent: Agent) -> None:
        while (items := agent.inbox(wait=0.5)) or not over.is_set():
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
    return [f"{messages:,}", f"{len(delays):,}", *percentiles(delays, 50, 95)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[100, 10_000, 100_000], help="sizes of board")
    parser.add_argument("--calls", type=int, default=1000, help="calls of each kind, for each size and judge")
    parser.add_argument("--messages", type=int, nargs="+", default=[30, 300], help="lengths of run, for delivery")
    parser.add_argument("--quick", action="store_true", help="only enough to show that it runs")
    options = parser.parse_args()
    logging.getLogger("hive_client").setLevel(logging.ERROR)  # a hung judge and a backlog are meant
    if options.quick:
        options.notes, options.calls, options.messages = [100], 100, [12]
    with tempfile.TemporaryDirectory() as folder, real_server(Path(folder, "home")) as (url, _):
        rows = (delivery_row(Path(folder, f"run-{count}.db"), url, count) for count in options.messages)
        print_table([f"Messages, from {len(TEAM)} agents", "Items", "To a sibling's inbox, p50", "p95"], rows)
        boards = {notes: filled(Path(folder, f"{notes}.db"), notes) for notes in options.notes}
        print_table(["Notes", "CPU to start Python and open the board", "Peak memory"], opening_rows(boards, url))
        columns = [column for call in ("`say`", "Empty `inbox`") for column in (f"{call}, p50", "p99", "CPU, p99")]
        print_table(["Notes", "Judge", *columns], call_rows(boards, url, options.calls))


if __name__ == "__main__":
    main()
