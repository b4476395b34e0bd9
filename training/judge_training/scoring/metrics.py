"""Metrics under many weightings of the same items at once, which is what makes a bootstrap cheap.

`weights` has a row per weighting and a column per item. Each metric gives one value per row, NaN where it is undefined.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CALIBRATION_BINS = 10
LENGTH_RATIO = 1.25
_BLOCK = 256


def divide(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0))


def proportion(weights: Array, hits: Array, among: Array) -> Array:
    return divide(weights @ (hits & among), weights @ among)


def f1(weights: Array, truth: Array, verdict: Array) -> Array:
    """Undefined where nothing is labelled true."""
    positives = weights @ truth
    return divide(2 * (weights @ (truth & verdict)), (positives + weights @ verdict) * (positives > 0))


def macro_f1(weights: Array, labels: Array, verdicts: Array, classes: Sequence[str]) -> Array:
    """The mean over those of `classes` that have a label."""
    each = np.array([f1(weights, labels == name, verdicts == name) for name in classes])
    return divide(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0))


def auc(weights: Array, truth: Array, scores: Array) -> Array:
    true, false = _by_score(weights, truth, scores)
    outranked_by = true.cumsum(axis=1) - true / 2
    return divide((false * outranked_by).sum(axis=1), true.sum(axis=1) * false.sum(axis=1))


def auc_at_equal_length(weights: Array, truth: Array, scores: Array, lengths: Array) -> Array:
    """AUC over just those pairs in which the longer item is at most 25% longer than the other."""
    by_length = np.argsort(lengths)
    positives, negatives = by_length[truth[by_length]], by_length[~truth[by_length]]
    wins, pairs = np.zeros(len(weights)), np.zeros(len(weights))
    for start in range(0, len(positives), _BLOCK):
        block = positives[start : start + _BLOCK]
        near = negatives[_alike(lengths[negatives], lengths[negatives].clip(lengths[block[0]], lengths[block[-1]]))]
        paired = _alike(lengths[near, None], lengths[block])
        won = paired * (np.sign(scores[block] - scores[near, None]) + 1) / 2
        wins += ((weights[:, near] @ won) * weights[:, block]).sum(axis=1)
        pairs += ((weights[:, near] @ paired) * weights[:, block]).sum(axis=1)
    return divide(wins, pairs)


def average_precision(weights: Array, truth: Array, scores: Array) -> Array:
    true, false = _by_score(weights, truth, scores)
    return divide((true * _precisions(true, false)).sum(axis=1), true.sum(axis=1))


def recall_at_precision(weights: Array, truth: Array, scores: Array, precision: float) -> Array:
    """The best recall at any bar whose precision is at least this."""
    true, false = _by_score(weights, truth, scores)
    found = true.cumsum(axis=1) * (_precisions(true, false) >= precision)
    return divide(found.max(axis=1, initial=0), true.sum(axis=1))


def calibration_error(weights: Array, truth: Array, probabilities: Array) -> Array:
    """The mean gap between probability and frequency, over bins of equal width."""
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = (bins[:, None] == np.arange(CALIBRATION_BINS)) * (probabilities - truth)[:, None]
    return divide(np.abs(weights @ gaps).sum(axis=1), weights.sum(axis=1))


def _alike(one: Array, other: Array) -> Array:
    return np.asarray(np.maximum(one, other) <= LENGTH_RATIO * np.minimum(one, other))


def _by_score(weights: Array, truth: Array, scores: Array) -> tuple[Array, Array]:
    """The weight of true and of false items at each distinct score, from the highest score down."""
    order = np.argsort(-scores)
    _, starts = np.unique(-scores[order], return_index=True)
    ordered = weights[:, order]
    true = np.add.reduceat(ordered * truth[order], starts, axis=1)
    return true, np.add.reduceat(ordered, starts, axis=1) - true


def _precisions(true: Array, false: Array) -> Array:
    return np.nan_to_num(divide(true.cumsum(axis=1), (true + false).cumsum(axis=1)))
