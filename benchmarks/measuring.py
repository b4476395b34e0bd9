"""What the benchmarks of the board, the hooks and the commands share: a team, a server, clocks and tables."""

import re
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

HIVE_JUDGE = [sys.executable, "-m", "hive_cli"]
GOAL = "Find why the nightly export fails only on CI"

# For each agent, its focus and a finding that the next one needs.
TEAM = {
    "ci": ("Read the CI config and runner image", "The export query fails on CI: Postgres there is 12.{n}, not 16."),
    "sql": ("Read the export's Postgres queries", "The query returns {n} dates in UTC; the date parser expects local."),
    "dates": ("Check the date parser and time zones", "test_export fails locally too with TZ=UTC, on fixture row {n}."),
    "tests": ("Reproduce test_export locally", "The upload to the S3 bucket is refused with a 403 after {n} parts."),
    "upload": ("Check the upload to the S3 bucket", "The lock file pins boto3 1.{n}, which conflicts with urllib3 2."),
    "deps": ("Check the lock file and package versions", "The CI runner image ignores the lock file since build {n}."),
}

# A child's peak memory starts at its parent's, so the command is started by a process that is all but empty.
_METER = """
import os, sys, time
started = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, megabytes)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


class Server(NamedTuple):
    url: str
    pid: int


class HungJudge:
    def publish(self, *_: object) -> None:
        threading.Event().wait()

    deliver = relate = publish


def findings(count: int) -> Iterator[tuple[str, str]]:
    return ((name, TEAM[name][1].format(n=n)) for n, name in enumerate(islice(cycle(TEAM), count)))


@contextmanager
def real_server(home: Path) -> Iterator[Server]:
    command = [*HIVE_JUDGE, "serve", "--port", "0", "--home", str(home)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Server(re.search(r"http://[^,]+", server.stdout.readline())[0], server.pid)
        finally:
            server.terminate()


def cost_of(*command: object) -> Cost:
    """Run a command to its end. Needs Linux or macOS."""
    done = subprocess.run([sys.executable, "-S", "-c", _METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def percentiles(seconds: Sequence[float], *ranks: int) -> list[str]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return [f"{ms:.{2 if ms < 10 else 0}f} ms" for ms in (1000 * cuts[rank - 1] for rank in ranks)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n{'| --- ' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
