"""The recipe of the shipped judge, which `make model` runs. After a kill, run it again to carry on."""

import argparse
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import hive_model
from judge_training.corpus import load_corpus
from judge_training.fit.pipeline import Recipe, make_model
from judge_training.runs import Run

RECIPE = Recipe(
    name="hive-judge",
    base="ibm-granite/granite-embedding-small-english-r2",
    lora=False,
    encoder_rate=1.6e-4,
    head_rate=2e-3,
    frozen_layers=3,
    batch_tokens=1400,
)
_LONG_MESSAGE_CHARS = 330


def epochs(runs: Sequence[Run]) -> list[Sequence[Run]]:
    """Twice over everything, and a third time over the runs with long messages, as real ones have."""
    long = [run for run in runs if fmean(len(message.text) for message in run.messages) > _LONG_MESSAGE_CHARS]
    return [runs, [*runs, *long]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=hive_model.FOLDER)
    parser.add_argument("--share", type=float, default=1.0, help="learn from only this share of the training runs")
    arguments = parser.parse_args()

    def report(stage: str, done: int, total: int) -> None:
        if done == total or done % max(1, total // 50) == 0:
            print(f"{stage}: {done} of {total}", file=sys.stderr, flush=True)

    corpus = load_corpus()
    runs = random.Random(0).sample(corpus.train, round(arguments.share * len(corpus.train)))
    for warning in make_model(epochs(runs), corpus.calibration, RECIPE, arguments.out, report):
        print(f"warning: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
