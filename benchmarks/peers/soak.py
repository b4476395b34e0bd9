"""Our server's memory over many requests. Prints a Markdown table.

The trace's runs are played in turn, each with texts that are new and then again several times, so the cache keeps
turning over and the answer log rotates. Other options, such as --workers, go to the server.
"""

import argparse
import asyncio
from collections.abc import Iterator
from itertools import cycle, islice

from benchmarks.peers import trace
from benchmarks.peers.client import play
from benchmarks.peers.contenders import CLIENTS
from benchmarks.peers.server import OURS, started
from benchmarks.peers.tables import print_rows

_READINGS = 5


def requests(plays: int) -> Iterator[trace.Script]:
    """Each as a script of its own, so that any number of them can be taken."""
    for number, run in enumerate(cycle(trace.frozen())):
        new = [trace.marked(question, number) for turn in run.script() for question in turn]
        yield from ([[question]] for question in new * plays)


async def main(total: int, plays: int, serve: list[str]) -> None:
    stream, stretch = requests(plays), total // _READINGS
    async with started([*OURS, *serve]) as server:
        row = {"Requests": "Memory", "0": f"{server.megabytes():.0f} MB"}
        for reading in range(1, _READINGS + 1):
            await play(server.port, islice(stream, stretch), CLIENTS)
            row[f"{reading * stretch:,}"] = f"{server.megabytes():.0f} MB"
    print_rows([row | {"Peak": f"{server.peak_megabytes:.0f} MB"}])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers.soak", description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--plays", type=int, default=20, help="of each new text; 1 makes every text new")
    options, serve = parser.parse_known_args()
    asyncio.run(main(options.requests, options.plays, serve))
