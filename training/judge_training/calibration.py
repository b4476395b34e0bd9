"""Fits a model's calibration and bars to its exported files, on runs that it did not learn from."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from hive_client.questions import KINDS, RELATIONS, Relation, retires
from judge_server.model.verdicts import Bars, Calibration, Scaling
from judge_training.scoring import Answers
from judge_training.scoring.metrics import Array

PRECISION = {
    "share": 0.9,
    "decision": 0.85,
    "deliver": 0.8,
    "supersedes_own": 0.8,
    "supersedes_across": 0.85,
    "contradicts": 0.6,
    "supports": 0.5,
}
"""Each bar is the lowest, from one half up, at which its verdict is this precise on the held-out runs."""
LOWEST_ACROSS = 0.9
"""Retiring another agent's note is the costliest mistake, and held-out runs have too few cases to justify less."""
LOWEST_OWN = 0.6
LONG_ACROSS = 0.97
FINDING = 0.75
LENGTH = 1.5
"""These four were chosen on real runs, where the judge errs more than on any held-out written ones."""
FEWEST_LABELS = 10
_STIFFNESS = 2.0
_HIGHEST_BAR = 0.98


class Fitted(NamedTuple):
    calibration: Calibration
    bars: Bars
    warnings: list[str]


def calibrate(answers: Answers, fallback: Bars, before: Calibration) -> Fitted:
    """`answers` come from the unscaled model. What has too few labels keeps its value in `fallback` or `before`."""
    publish = [(case, answer) for case, answer in answers.publish if not answer.unsure]
    share = _Question([([1 - a.p, a.p], case.share) for case, a in publish], (False, True))
    kind = _Question([([a.kinds[name] for name in KINDS], case.kind) for case, a in publish], KINDS)
    deliver = _Question(
        [
            ([1 - one.p, one.p], label)
            for case, answer in answers.deliver
            for one, label in zip(answer.answers, case.labels, strict=True)
            if one.p > 0
        ],
        (False, True),
    )
    pairs = [
        (one.probabilities, label, earlier.same_agent)
        for case, answer in answers.relate
        for one, label, earlier in zip(answer.answers, case.labels, case.earlier, strict=True)
        if label and one.probabilities["supersedes"] > 0
    ]
    relate = _Question([([p[name] for name in RELATIONS], label) for p, label, _ in pairs], RELATIONS)
    own = np.array([same_agent for *_, same_agent in pairs], dtype=bool)
    retired = np.array([retires(label, same_agent=same_agent) for _, label, same_agent in pairs], dtype=bool)

    supersedes: Relation = "supersedes"
    evidence = {
        "share": share.of(True),
        "decision": kind.of("decision"),
        "deliver": deliver.of(True),
        "supersedes_own": (relate.of(supersedes)[0][own], retired[own]),
        "supersedes_across": (relate.of(supersedes)[0][~own], retired[~own]),
        "contradicts": relate.of("contradicts"),
        "supports": relate.of("supports"),
    }
    asked: dict[str, Sized] = {"share": answers.publish, "decision": answers.publish, "deliver": answers.deliver}
    bars, warnings = fallback, []
    for name, (probabilities, truth) in evidence.items():
        if not asked.get(name, answers.relate):
            continue
        precision = PRECISION[name]
        # Fewer than this could not show the precision, even with no mistake.
        needed = max(FEWEST_LABELS, round(2 / (1 - precision)))
        if truth.sum() < needed:
            stays = getattr(bars, name)
            warnings.append(
                f"too few held-out labels to fit the bar {name} ({truth.sum()} of {needed}); it stays {stays}"
            )
            continue
        bar = _bar(probabilities, truth, precision)
        if bar is None:
            warnings.append(f"no bar gives {name} a precision of {precision}; at {_HIGHEST_BAR} it will seldom be said")
        bars = bars.overridden({name: bar or _HIGHEST_BAR})
    own_bar = max(bars.supersedes_own, LOWEST_OWN)
    across = max(bars.supersedes_across, own_bar, LOWEST_ACROSS)
    bars = replace(
        bars, finding=FINDING, supersedes_own=own_bar, supersedes_across=across, supersedes_long_across=LONG_ACROSS
    )
    fitted = Calibration(
        share.scaling_or(before.share),
        kind.scaling_or(before.kind),
        deliver.scaling_or(before.deliver),
        relate.scaling_or(before.relate),
        before.length,
    )
    return Fitted(fitted, bars, warnings)


class _Question:
    def __init__(self, rows: Sequence[tuple[list[float], object]], names: Sequence[object]) -> None:
        known = [(probabilities, label) for probabilities, label in rows if label is not None]
        self._names = names
        self._labels = np.array([names.index(label) for _, label in known], dtype=int)
        logits = np.log(np.array([p for p, _ in known], dtype=np.float32).reshape(-1, len(names)).clip(1e-12))
        self._scaling = _scaling(logits, self._labels)
        self._probabilities = self._scaling.probabilities(logits)

    def scaling_or(self, fallback: Scaling) -> Scaling:
        return self._scaling if len(self._labels) else fallback

    def of(self, name: object) -> tuple[Array, Array]:
        """Per item, the calibrated probability of one label, and whether it is the true one."""
        index = self._names.index(name)
        return self._probabilities[:, index], self._labels == index


def _scaling(logits: Array, labels: Array) -> Scaling:
    def scaling(parameters: Array) -> Scaling:
        return Scaling(float(np.exp(parameters[0])), tuple(parameters[1:].tolist()))

    def cost(parameters: Array) -> float:
        chances = scaling(parameters).probabilities(logits)[np.arange(len(labels)), labels]
        # The penalty keeps a few labels from moving the probabilities far.
        return float(-np.log(chances.clip(1e-12)).sum() + _STIFFNESS * (parameters**2).sum())

    # Scores are softened but never sharpened: held-out runs are more like the training runs than later text will be.
    bounds = [(None, 0.0), *[(None, None)] * logits.shape[1]]
    return scaling(minimize(cost, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).x.round(4))


def _bar(probabilities: Array, truth: Array, precision: float) -> float | None:
    for bar in np.arange(0.5, _HIGHEST_BAR, 0.01):
        above = truth[probabilities >= bar]
        # One more mistake than was seen, so that a few lucky verdicts cannot set the bar.
        if above.sum() >= precision * (len(above) + 1):
            return round(float(bar), 2)
    return None
