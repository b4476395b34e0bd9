"""What it costs to start the command and to import the library.

python benchmarks/startup.py [--quick]
"""

import argparse
import statistics
import sys

from measuring import HIVE_JUDGE, cost_of, print_table

COMMANDS = {
    "Python alone": [sys.executable, "-c", "pass"],
    "`import hive_client`": [sys.executable, "-c", "import hive_client"],
    "`hive-judge --help`": [*HIVE_JUDGE, "--help"],
    "`hive-judge serve --help`": [*HIVE_JUDGE, "serve", "--help"],
    "`hive-judge panel --help`": [*HIVE_JUDGE, "panel", "--help"],
}


def row(name: str, runs: int) -> list[str]:
    costs = [cost_of(*COMMANDS[name]) for _ in range(runs)]
    seconds, cpu_seconds, megabytes = map(statistics.median, zip(*costs, strict=True))
    return [name, f"{seconds:.3f} s", f"{cpu_seconds:.3f} s", f"{megabytes:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9, help="the median of how many")
    parser.add_argument("--quick", action="store_const", dest="runs", const=1, help="only enough to show it runs")
    runs = parser.parse_args().runs
    print_table(["A new process", "Time", "CPU", "Peak memory"], (row(name, runs) for name in COMMANDS))


if __name__ == "__main__":
    main()
