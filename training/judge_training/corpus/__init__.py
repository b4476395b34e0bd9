"""The model-written, model-labelled runs that the shipped judge is made from."""

import csv
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from judge_training.runs import Run, load_runs

CORPUS_DIR = Path(__file__).parent / "runs"
DISPUTED = Path(__file__).parent / "disputed.csv"
"""Labels that a second, blind labelling did not agree with. None is in the test split."""

_TRAIN_PERCENT = 84
_CALIBRATION_PERCENT = 8


class Splits(NamedTuple):
    train: list[Run]
    calibration: list[Run]
    test: list[Run]


def load_corpus() -> Splits:
    """Every run, with the disputed labels made unknown."""
    runs = load_runs(CORPUS_DIR)
    messages = {(run.id, message.id): message for run in runs for message in run.messages}
    for row in csv.DictReader(DISPUTED.read_text(encoding="utf-8").splitlines()):
        message, question = messages[row["run"], int(row["message"])], row["question"]
        if question == "deliver" and message.deliver:
            message.deliver[row["other"]] = None
        elif question == "relate" and message.relate is not None:
            message.relate[int(row["other"])] = None
        elif question == "share":
            message.share = message.kind = None
        else:
            message.kind = None
    return split_runs(runs)


def split_runs(runs: Iterable[Run]) -> Splits:
    """Split 84 / 8 / 8 by a hash of each run's id, so that adding runs never moves one to another split."""
    splits = Splits([], [], [])
    for run in runs:
        digest = hashlib.sha256(run.id.encode(errors="surrogatepass")).digest()
        percentile = int.from_bytes(digest[:8]) % 100
        if percentile < _TRAIN_PERCENT:
            splits.train.append(run)
        elif percentile < _TRAIN_PERCENT + _CALIBRATION_PERCENT:
            splits.calibration.append(run)
        else:
            splits.test.append(run)
    return splits
