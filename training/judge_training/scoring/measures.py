"""What each figure measures, and on which items. docs/scoring.md says the same in words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hive_client.questions import KINDS, RELATIONS, SAID, retires
from judge_training.scoring import metrics
from judge_training.scoring.answers import Answers
from judge_training.scoring.metrics import Array

Label = TypeVar("Label", bound=str)

NOTE_KINDS = tuple(kind for kind in KINDS if kind != "other")
WANTED_PRECISION = 0.85


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    runs: Array
    """The run of each item, or the group that it is resampled with."""
    metric: Callable[..., Array]
    arguments: tuple[Any, ...]

    def under(self, weights: Array) -> Array:
        return self.metric(weights, *self.arguments)

    def tally(self) -> tuple[int | None, int]:
        """The hits, if this is a plain proportion, and the number of items that the figure rests on."""
        if self.metric is metrics.proportion:
            hits, among = self.arguments
            return int((hits & among).sum()), int(among.sum())
        if self.metric in (metrics.f1, metrics.average_precision, metrics.recall_at_precision):
            return None, int(self.arguments[0].sum())
        return None, len(self.runs)


def measures(answers: Answers) -> list[Measure]:
    return [*_share(answers), *_kind(answers), *_deliver(answers), *_relate(answers)]


def _share(answers: Answers) -> Iterator[Measure]:
    rows = [
        (case.group or case.run, case.share, answer.yes, answer.p, len(case.text), case.source == SAID)
        for case, answer in answers.publish
        if case.share is not None
    ]
    runs, truth, yes, p, lengths, prose = _columns(rows, object, bool, bool, float, int, bool)
    yield from _yes_or_no("share", runs, truth, yes, p)
    yield Measure(
        "share_auc_equal_length",
        "share: AUC at equal length",
        runs[prose],
        metrics.auc_at_equal_length,
        (truth[prose], p[prose], lengths[prose]),
    )
    yield _calibration("share", runs, truth, p)


def _kind(answers: Answers) -> Iterator[Measure]:
    rows = [
        (
            case.group or case.run,
            case.kind,
            answer.kind,
            bool(case.share) and case.kind in NOTE_KINDS,
            *_likeliest(answer.kinds),
        )
        for case, answer in answers.publish
        if case.kind is not None
    ]
    runs, labels, verdicts, note, likeliest, p = _columns(rows, object, str, str, bool, str, float)
    yield from _classes("kind", runs[note], labels[note], verdicts[note], NOTE_KINDS)
    yield _calibration("kind", runs, labels == likeliest, p)


def _deliver(answers: Answers) -> Iterator[Measure]:
    rows = [
        (case.group or case.run, label, one.yes, one.p)
        for case, answer in answers.deliver
        for label, one in zip(case.labels, answer.answers, strict=True)
        if label is not None
    ]
    runs, truth, yes, p = _columns(rows, object, bool, bool, float)
    yield from _yes_or_no("deliver", runs, truth, yes, p)
    yield Measure(
        "deliver_recall_at_precision",
        f"deliver: best recall at precision {WANTED_PRECISION}",
        runs,
        metrics.recall_at_precision,
        (truth, p, WANTED_PRECISION),
    )
    yield _calibration("deliver", runs, truth, p)


def _relate(answers: Answers) -> Iterator[Measure]:
    rows = [
        (
            case.group or case.run,
            label,
            one.relation,
            earlier.same_agent,
            one.probabilities.get("supersedes", 0),
            *_likeliest(one.probabilities),
        )
        for case, answer in answers.relate
        for earlier, label, one in zip(case.earlier, case.labels, answer.answers, strict=True)
        if label is not None
    ]
    runs, labels, verdicts, own, supersedes, likeliest, p = _columns(rows, object, str, str, bool, float, str, float)
    yield Measure(
        "supersedes_average_precision",
        "supersedes: average precision",
        runs,
        metrics.average_precision,
        (labels == "supersedes", supersedes),
    )
    due, made = _retires(labels, own), _retires(verdicts, own)
    for name, whose, pairs in [("own", "own notes", own), ("across", "across agents", ~own)]:
        for figure, hits, among in [("right", due, made), ("found", made, due)]:
            title = f"retirements {figure}: {whose}"
            yield Measure(f"retirements_{figure}_{name}", title, runs, metrics.proportion, (hits, among & pairs))
    yield from _classes("relate", runs, labels, verdicts, RELATIONS)
    title = "relate: macro-F1 with no bars"
    yield Measure("relate_macro_f1_no_bars", title, runs, metrics.macro_f1, (labels, likeliest, RELATIONS))
    yield _calibration("relate", runs, labels == likeliest, p)


def _retires(relations: Array, own: Array) -> Array:
    return np.array([retires(one, same_agent=same) for one, same in zip(relations, own, strict=True)], dtype=bool)


def _yes_or_no(question: str, runs: Array, truth: Array, yes: Array, p: Array) -> Iterator[Measure]:
    yield Measure(f"{question}_f1", f"{question}: F1 at the bar", runs, metrics.f1, (truth, yes))
    yield Measure(f"{question}_precision", f"{question}: precision at the bar", runs, metrics.proportion, (truth, yes))
    yield Measure(f"{question}_recall", f"{question}: recall at the bar", runs, metrics.proportion, (yes, truth))
    yield Measure(f"{question}_auc", f"{question}: AUC", runs, metrics.auc, (truth, p))


def _classes(question: str, runs: Array, labels: Array, verdicts: Array, names: Sequence[str]) -> Iterator[Measure]:
    yield Measure(f"{question}_macro_f1", f"{question}: macro-F1", runs, metrics.macro_f1, (labels, verdicts, names))
    for name in names:
        title = f"{question}: F1 of {name}"
        yield Measure(f"{question}_f1_{name}", title, runs, metrics.f1, (labels == name, verdicts == name))


def _calibration(question: str, runs: Array, truth: Array, p: Array) -> Measure:
    title = f"{question}: calibration error"
    return Measure(f"{question}_calibration_error", title, runs, metrics.calibration_error, (truth, p))


def _likeliest(probabilities: Mapping[Label, float]) -> tuple[Label, float]:
    return max(probabilities.items(), key=lambda item: item[1])


def _columns(rows: Sequence[tuple[object, ...]], *types: type) -> list[Array]:
    return [np.array([row[index] for row in rows], dtype=kind) for index, kind in enumerate(types)]
