"""Our server and its peers, in turn, over HTTP. Prints Markdown tables."""

import argparse
import asyncio
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.measuring import percentiles
from benchmarks.peers import bare_loop, modernbert, trace, verdicts
from benchmarks.peers.contenders import CLIENTS, CONTENDERS, Measured, measure
from benchmarks.peers.recording import in_passages, record
from benchmarks.peers.tables import print_rows
from hive_client import HiveError
from judge_server import LocalJudge
from judge_server.machine import usable_cpus
from judge_training.runs import load_runs

LIMIT = "limit"
_QUICK_RUNS = 2

Rates = tuple[float, float]
"""Messages a second: through all three gates, and through publish alone."""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    peers = [*CONTENDERS, LIMIT]
    parser.add_argument("--only", nargs="+", choices=peers, default=peers, help="ours is always measured")
    parser.add_argument("--runs", nargs="+", type=Path, help="make the trace from these run files, not the frozen one")
    parser.add_argument("--quick", action="store_true", help=f"only {_QUICK_RUNS} runs, to see that it all works")
    parser.add_argument("--serve", type=shlex.split, default=[], help='options for our server: --serve="--threads 1"')
    return parser.parse_args()


def load_scripts(paths: Sequence[Path] | None, count: int | None) -> list[trace.Script]:
    if paths:
        judge = LocalJudge()
        return [record(in_passages(run), judge).script() for run in load_runs(paths)[:count]]
    return [run.script() for run in trace.frozen()[:count]]


def limit(scripts: Sequence[trace.Script]) -> Rates:
    turns = bare_loop.forward_passes(scripts)
    everything = [one for turn in turns for question in turn for one in question]
    publishing = [one for turn in turns for one in turn[0]]
    gates, publish = (len(turns) / bare_loop.seconds_for(passes, usable_cpus()) for passes in (everything, publishing))
    return gates, publish


def print_throughput(rates: Mapping[str, Rates]) -> None:
    ours = rates[CONTENDERS["ours"].title]
    print(f"Messages a second, with {CLIENTS} clients:\n")
    print_rows(
        [
            {
                "Server": title,
                "All three gates": f"{gates:.1f}",
                "Ours over it": f"{ours[0] / gates:.2f}x",
                "Publish alone": f"{publish:.1f}",
                "Ours over it, publish": f"{ours[1] / publish:.2f}x",
            }
            for title, (gates, publish) in rates.items()
        ]
    )


def cost_row(measured: Measured) -> dict[str, str]:
    publish = [turn[0].seconds for turn in measured.alone.turns]
    gates = [sum(exchange.seconds for exchange in turn) for turn in measured.alone.turns]
    return {
        "Messages": f"{len(gates):,}",
        **dict(zip(["Publish p50", "Publish p99"], percentiles(publish, 50, 99), strict=True)),
        **dict(zip(["All gates p50", "All gates p99"], percentiles(gates, 50, 99), strict=True)),
        "Peak memory": f"{max(each.peak_megabytes for each in measured):,.0f} MB",
        "Start to first answer": f"{median(each.start_seconds for each in measured):.2f} s",
    }


def accuracy_row(measured: Measured, ours: Measured) -> dict[str, str]:
    answers = measured.together.exchanges
    return {
        "Publish F1": verdicts.f1(answers, "publish"),
        "Deliver F1": verdicts.f1(answers, "deliver"),
        "Relate macro-F1": verdicts.f1(answers, "relate"),
        "Verdicts changed by load or batching": verdicts.changed(measured.alone.exchanges, answers),
        "Verdicts unlike ours": verdicts.changed(ours.alone.exchanges, answers),
    }


def main() -> None:
    options = parse_options()
    scripts = load_scripts(options.runs, _QUICK_RUNS if options.quick else None)
    if sum(map(len, scripts)) < trace.FEWEST_MESSAGES:
        sys.exit(f"error: the runs must hold at least {trace.FEWEST_MESSAGES} messages")
    if "modernbert" in options.only and not modernbert.GRAPH.exists():
        subprocess.run([sys.executable, "-m", modernbert.__name__], check=True)
    ours = replace(CONTENDERS["ours"], command=[*CONTENDERS["ours"].command, *options.serve])
    peers = [peer for name, peer in CONTENDERS.items() if name != "ours" and name in options.only]
    results = [(contender, asyncio.run(measure(contender, scripts))) for contender in (ours, *peers)]
    rates = {who.title: (m.together.messages_a_second, m.publishing.messages_a_second) for who, m in results}
    if LIMIT in options.only:
        rates["The limit: our forward passes in a bare onnxruntime loop"] = limit(scripts)

    print(f"{sum(map(len, scripts)):,} messages in {len(scripts)} runs, on {usable_cpus()} cores.\n")
    print_throughput(rates)
    print("One client; memory and start-up are over all passes:\n")
    print_rows([{"Server": who.title, **cost_row(measured)} for who, measured in results])
    print(f"Answers, with {CLIENTS} clients:\n")
    print_rows([{"Server": who.title, **accuracy_row(m, results[0][1])} for who, m in results if who.trained])


if __name__ == "__main__":
    try:
        main()
    except HiveError as error:
        sys.exit(f"error: {error}")
