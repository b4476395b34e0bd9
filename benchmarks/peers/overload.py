"""What our server does when it is asked more than it can answer. Prints a Markdown table.

Publish questions arrive at random, whether or not earlier ones have been answered, each about a text that is new.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Iterator
from itertools import count

from benchmarks.peers import trace
from benchmarks.peers.client import PATIENT, Exchange, connected, play
from benchmarks.peers.contenders import CLIENTS
from benchmarks.peers.server import OURS, started
from benchmarks.peers.tables import print_rows
from hive_client.judges.http import DEFAULT_TIMEOUT

_AT_ONCE_SECONDS = 0.05
_CAPACITY_QUESTIONS = 200
# Times the capacity, and whether callers say how long they will wait. Those that do not just hang up.
_LOADS = [(0.5, True), (2, True), (5, True), (2, False)]


def new_questions() -> Iterator[trace.Question]:
    questions, lot = [turn[0] for run in trace.frozen() for turn in run.script()], random.Random(0)
    return (trace.marked(lot.choice(questions), number) for number in count())


async def call(port: int, question: trace.Question, *, tells: bool) -> Exchange | None:
    async with connected(port) as connection:
        if tells:
            return await connection.ask(question, DEFAULT_TIMEOUT)
        try:
            return await asyncio.wait_for(connection.ask(question, PATIENT), DEFAULT_TIMEOUT)
        except TimeoutError:
            return None


async def offer(port: int, questions: Iterator[trace.Question], rate: float, seconds: float, *, tells: bool) -> dict:
    lot, calls, due = random.Random(0), [], 0.0
    began = time.perf_counter()
    while (due := due + lot.expovariate(rate)) < seconds:
        await asyncio.sleep(began + due - time.perf_counter())
        calls.append(asyncio.create_task(call(port, next(questions), tells=tells)))
    exchanges = [exchange for exchange in await asyncio.gather(*calls) if exchange]
    elapsed = time.perf_counter() - began
    answered, refused = ([each.seconds for each in exchanges if each.status == status] for status in (200, 429))
    if len(answered) + len(refused) < len(exchanges):
        raise SystemExit(f"unexpected statuses: {sorted({exchange.status for exchange in exchanges})}")
    late, at_once = sum(taken > DEFAULT_TIMEOUT for taken in answered), sum(t <= _AT_ONCE_SECONDS for t in refused)
    return {
        "Asked": f"{len(calls):,}",
        "In time, a second": f"{(len(answered) - late) / elapsed:.1f}",
        "Answered late": f"{late:,}",
        "Slowest answer": f"{max(answered, default=0):.2f} s",
        f"429 within {_AT_ONCE_SECONDS * 1000:.0f} ms": f"{at_once:,}",
        "429 later": f"{len(refused) - at_once:,}",
        "Hung up": f"{len(calls) - len(exchanges):,}",
    }


async def main(seconds: float) -> None:
    questions, rows = new_questions(), []
    async with started(OURS) as server:
        began = time.perf_counter()
        await play(server.port, [[[next(questions)]] for _ in range(_CAPACITY_QUESTIONS)], CLIENTS)
        capacity = _CAPACITY_QUESTIONS / (time.perf_counter() - began)
        for load, tells in _LOADS:
            figures = await offer(server.port, questions, load * capacity, seconds, tells=tells)
            rows.append({"Load": f"{load:g}x", "Callers": "send `X-Timeout`" if tells else "only hang up", **figures})
    print(f"Capacity is {capacity:.1f} questions a second. Callers wait {DEFAULT_TIMEOUT:g} s.\n")
    print_rows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers.overload", description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="for each load")
    asyncio.run(main(parser.parse_args().seconds))
