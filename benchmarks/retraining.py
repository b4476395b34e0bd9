"""What 100, 300 and 1,000 labels buy: the gain per question on runs left out, and on the corpus's test runs.

    python benchmarks/retraining.py a.jsonl b.jsonl --left-out c.jsonl
    python benchmarks/retraining.py a.jsonl --labels 300 all    # leaves out a third of a.jsonl's sources

Labels are drawn at random from the training files, and a smaller set is part of each larger one. Each set goes through
the real `hive-judge train`, in a process of its own, which is what is timed. That command holds some of the labels out
for its own proof; the left-out runs are never shown to it. Needs Linux or macOS.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from hive_cli.output import print_table
from hive_cli.train import NOT_RECOMMENDED
from judge_server import LocalJudge
from judge_training.runs import Run, load_runs
from judge_training.runs.files import run_line, write_lines
from judge_training.runs.slots import keeping, labelled_slots
from judge_training.scoring.proof import run_trial
from judge_training.scoring.report import SHOWN

CORPUS = "the corpus's test runs"


def leave_out_a_third(runs: list[Run], seed: int) -> tuple[list[Run], list[Run]]:
    """Sources that start with the same word, such as the files of one repository, stay together."""
    projects = [(run.source or run.id).split()[0] for run in runs]
    names = sorted(set(projects))
    left_out = random.Random(seed).sample(names, max(1, round(len(names) / 3)))
    pairs = list(zip(runs, projects, strict=True))
    return [run for run, name in pairs if name not in left_out], [run for run, name in pairs if name in left_out]


def with_labels(runs: list[Run], count: str, seed: int) -> list[Run]:
    if count == "all":
        return runs
    keys = [(slot.run.id, slot.message.id, slot.key) for slot in labelled_slots(runs)]
    drawn = set(random.Random(seed).sample(keys, len(keys))[: int(count)])
    return keeping(runs, lambda slot: (slot.run.id, slot.message.id, slot.key) in drawn)


def measure(runs: list[Run], left_out: list[Run], folder: Path, seed: int) -> dict:
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / "runs.jsonl", map(run_line, runs))
    command = ["-m", "hive_cli", "train", folder / "runs.jsonl", "--out", folder / "model", "--seed", str(seed)]
    started = time.monotonic()
    with subprocess.Popen([sys.executable, *command, "--json"], stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if os.waitstatus_to_exitcode(status) not in (0, NOT_RECOMMENDED):
        sys.exit("training failed")
    proof = json.loads(printed)
    old, new = LocalJudge(threads=1), LocalJudge(folder / "model", threads=1)
    trial = run_trial("left out", old, new, left_out, lambda *_: None)
    return {
        "labels": len(labelled_slots(runs)),
        "seconds": round(seconds),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "peak_mib": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
        "recommended": proof["recommended"],
        "objections": proof["objections"],
        "left_out": {name: asdict(change) for name, change in trial.changes.items()},
        "corpus": proof["trials"][CORPUS],
    }


def cell(change: dict) -> str:
    if change["gain"] is None:
        return "-"
    interval = " [{:+.3f}, {:+.3f}]".format(*change["interval"]) if change["interval"] else ""
    return "{old:.3f} to {new:.3f}: {gain:+.3f}".format(**change) + interval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, help="labelled runs to draw labels from")
    parser.add_argument("--left-out", nargs="+", type=Path, help="labelled runs to score on")
    parser.add_argument("--labels", nargs="+", default=["100", "300", "1000"], help="counts, or `all`")
    parser.add_argument("--work", type=Path, help="keeps models and results; a count that is done is not run again")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    runs = load_runs(options.runs)
    runs, left_out = (runs, load_runs(options.left_out)) if options.left_out else leave_out_a_third(runs, options.seed)
    work = options.work or Path(tempfile.mkdtemp(prefix="retraining-"))
    print(f"Labels from {len(runs)} runs; {len(left_out)} runs left out; {os.cpu_count()} cores; results in {work}")
    for count in options.labels:
        stored = work / count / "result.json"
        if not stored.exists():
            measured = measure(with_labels(runs, count, options.seed), left_out, stored.parent, options.seed)
            stored.write_text(json.dumps(measured, indent=2), encoding="utf-8")
        result = json.loads(stored.read_bytes())
        title = "\n{labels} labels: {seconds} s ({cpu_seconds} s of CPU), {peak_mib} MiB, recommended: {recommended}"
        rows = [[result["corpus"][n]["title"], cell(result["left_out"][n]), cell(result["corpus"][n])] for n in SHOWN]
        print_table(["figure", "left-out runs", CORPUS], rows, title=title.format(**result))


if __name__ == "__main__":
    main()
