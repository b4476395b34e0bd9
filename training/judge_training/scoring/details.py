"""What lies behind the figures: curves, confusion, the worst mistakes, and what each cross-agent bar would give."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from judge_training.runs.questions import Case
from judge_training.runs.records import Label
from judge_training.runs.slots import Question
from judge_training.scoring.answers import Answers
from judge_training.scoring.metrics import CALIBRATION_BINS

Point = tuple[float, float]

CROSS_AGENT_BARS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Item:
    """One label, and what a judge made of it."""

    question: Question
    case: Case
    text: str
    label: Label
    verdict: Label
    probabilities: Mapping[Any, float]
    against: str = ""
    """The receiver's focus, or the earlier note."""
    across: bool = False

    def p(self, label: Label) -> float:
        return self.probabilities.get(label, 0.0)


class Tally(NamedTuple):
    right: int
    made: int
    due: int


def items_in(answers: Answers) -> Iterator[Item]:
    for message, answer in answers.publish:
        if message.share is not None:
            yield Item("share", message, message.text, message.share, answer.yes, _odds(answer.p))
        if message.kind is not None:
            yield Item("kind", message, message.text, message.kind, answer.kind, answer.kinds)
    for note, deliveries in answers.deliver:
        for focus, wanted, delivery in zip(note.focuses, note.labels, deliveries.answers, strict=True):
            if wanted is not None:
                yield Item("deliver", note, note.note, wanted, delivery.yes, _odds(delivery.p), focus)
    for later, relations in answers.relate:
        for earlier, label, one in zip(later.earlier, later.labels, relations.answers, strict=True):
            if label is not None:
                across = not earlier.same_agent
                yield Item("relate", later, later.later, label, one.relation, one.probabilities, earlier.text, across)


def precision_by_recall(items: Sequence[Item], positive: Label) -> list[Point]:
    """(recall, precision) at each bar, from the highest down."""
    truth = np.array([item.label == positive for item in items])
    if not truth.any():
        return []
    _, levels = np.unique([-item.p(positive) for item in items], return_inverse=True)
    found, made = np.bincount(levels, truth).cumsum(), np.bincount(levels).cumsum()
    kept = np.unique(np.linspace(0, len(found) - 1, _CURVE_POINTS).astype(int))
    return list(zip((found / truth.sum())[kept].tolist(), (found / made)[kept].tolist(), strict=True))


def frequency_by_probability(items: Sequence[Item]) -> list[Point]:
    """(mean probability, share that came true) in each bin: of a yes, or else of the likeliest label."""
    bins: dict[int, list[Point]] = {}
    for item in items:
        claim = True if isinstance(item.label, bool) else max(item.probabilities, key=item.p)
        place = min(int(item.p(claim) * CALIBRATION_BINS), CALIBRATION_BINS - 1)
        bins.setdefault(place, []).append((item.p(claim), item.label == claim))
    means = (np.mean(bins[place], axis=0) for place in sorted(bins))
    return [(float(p), float(frequency)) for p, frequency in means]


def confusion(items: Sequence[Item]) -> Counter[tuple[Label, Label]]:
    """Counts by label and verdict."""
    return Counter((item.label, item.verdict) for item in items)


def worst_mistakes(items: Sequence[Item], count: int) -> list[Item]:
    wrong = (item for item in items if item.verdict != item.label)
    return sorted(wrong, key=lambda item: item.p(item.label))[:count]


def retirements_across(items: Sequence[Item], bar: float) -> Tally:
    """What one agent's notes would retire of another's, at this bar."""
    pairs = [item for item in items if item.across]
    made = [item for item in pairs if item.p("supersedes") >= bar]
    right, due = (sum(item.label == "supersedes" for item in among) for among in (made, pairs))
    return Tally(right, len(made), due)


def _odds(p: float) -> dict[bool, float]:
    return {True: p, False: 1 - p}
