"""Our server's memory over many requests. Prints a Markdown table.

In each lap the whole trace is asked about texts that are new, which turns the caches over. The rest of the requests
repeat its publish and deliver questions, which cost little and rotate the answer log. Relate is not repeated, since
its referee would run each time. Other options, such as --workers, go to the server.
"""

import argparse
import asyncio
from collections.abc import Iterator
from itertools import chain, count, cycle, islice

from benchmarks.peers import trace
from benchmarks.peers.client import play
from benchmarks.peers.contenders import CLIENTS
from benchmarks.peers.server import OURS, started
from benchmarks.peers.tables import print_rows

_marks = count()


def lap(requests: int) -> Iterator[trace.Question]:
    runs = trace.frozen()
    for index, run in enumerate(runs):
        mark = next(_marks)
        new = [trace.marked(question, mark) for turn in run.script() for question in turn]
        repeats = cycle(question for question in new if question.name != "relate")
        yield from islice(chain(new, repeats), len(range(index, requests, len(runs))))


async def main(total: int, laps: int, serve: list[str]) -> None:
    stretch = total // laps
    async with started([*OURS, *serve]) as server:
        row = {"Requests": "Memory", "0": f"{server.megabytes():.0f} MB"}
        for done in range(1, laps + 1):
            await play(server.port, ([[question]] for question in lap(stretch)), CLIENTS)
            row[f"{done * stretch:,}"] = f"{server.megabytes():.0f} MB"
    print_rows([row | {"Peak": f"{server.peak_megabytes:.0f} MB"}])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers.soak", description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--laps", type=int, default=5, help="memory is read after each")
    options, serve = parser.parse_known_args()
    asyncio.run(main(options.requests, options.laps, serve))
