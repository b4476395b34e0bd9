"""The recipe of the shipped judge, which `make model` runs. After a kill, run it again to carry on."""

import argparse
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import hive_model
from judge_server.model import folder
from judge_server.model.referral import Referral
from judge_training.corpus import load_corpus
from judge_training.fit.pipeline import Recipe, make_model
from judge_training.fit.refereeing import make_referee
from judge_training.runs import Run

REFEREE_BASE = "cross-encoder/nli-deberta-v3-xsmall"
FIRST_STAGE = Recipe(
    name="first-stage",
    base="ibm-granite/granite-embedding-small-english-r2",
    lora=False,
    encoder_rate=1.6e-4,
    head_rate=2e-3,
    frozen_layers=3,
    batch_tokens=1400,
)
SECOND_STAGE = replace(
    FIRST_STAGE,
    name="hive-judge",
    encoder_rate=1e-4,
    head_rate=1e-3,
    frozen_layers=4,
    kept=0.25,
    referral=Referral(unrelated=0.6, doubt=0.12),
)

_HARD_CASES = ("r-", "q-stuck-", "s-", "t-", "u-", "v-", "w-", "x-", "y-", "z")
"""The ids of the runs that were written against the first stage's mistakes."""
_LONG_MESSAGE_CHARS = 330
_REMINDERS = 300


def first_stage(runs: Sequence[Run]) -> list[Sequence[Run]]:
    """Twice over the runs, and a third time over those with long messages, as real ones have."""
    runs = [run for run in runs if not run.id.startswith(_HARD_CASES)]
    long = [run for run in runs if fmean(len(message.text) for message in run.messages) > _LONG_MESSAGE_CHARS]
    return [runs, [*runs, *long]]


def second_stage(runs: Sequence[Run]) -> list[Sequence[Run]]:
    """Twice over the hard cases, each time among other runs so that nothing is forgotten."""
    hard, chance = [run for run in runs if run.id.startswith(_HARD_CASES)], random.Random(0)
    return [[*hard, *chance.sample(runs, min(_REMINDERS, len(runs)))] for _ in range(2)]


def report(stage: str, done: int, total: int) -> None:
    if done == total or done % max(1, total // 50) == 0:
        print(f"{stage}: {done} of {total}", file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=hive_model.FOLDER)
    parser.add_argument("--work", type=Path, default=Path("build/model"), help="finished parts in it are reused")
    arguments = parser.parse_args()
    corpus, referee, first = load_corpus(), arguments.work / "referee", arguments.work / "first-stage"
    if not (referee / folder.REFEREE_TOKENIZER).exists():
        # The runs of `z` make it no better, and would add to its vocabulary.
        runs = [run for run in corpus.train if not run.id.startswith("z")]
        make_referee([runs] * 2, REFEREE_BASE, SECOND_STAGE.referral.window, referee, partial(report, "referee"))
    if not folder.is_model(first):
        make_model(first_stage(corpus.train), corpus.calibration, FIRST_STAGE, first, report)
    recipe = replace(SECOND_STAGE, base=str(first), referee=str(referee))
    for warning in make_model(second_stage(corpus.train), corpus.calibration, recipe, arguments.out, report):
        print(f"warning: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
