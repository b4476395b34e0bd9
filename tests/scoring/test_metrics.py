"""Each weighted metric against scikit-learn, or a plain loop, on the items repeated by their weights."""

import numpy as np
import pytest
from sklearn import metrics as reference

from judge_training.scoring import metrics


def plain_auc_at_equal_length(truth, scores, lengths):
    positives, negatives = (list(zip(scores[side], lengths[side], strict=True)) for side in (truth, ~truth))
    return np.mean(
        [(p > n) + (p == n) / 2 for p, a in positives for n, b in negatives if max(a, b) <= 1.25 * min(a, b)]
    )


def plain_calibration_error(truth, scores):
    bins = np.minimum(np.floor(scores * 10), 9)
    return sum(np.mean(bins == b) * abs(truth[bins == b].mean() - scores[bins == b].mean()) for b in set(bins))


@pytest.mark.parametrize("seed", range(4))
def test_metrics_agree_with_their_definitions(seed):
    random = np.random.default_rng(seed)
    size = [40, 700][seed % 2]
    scores = random.random(size).round(1 + seed)
    truth, lengths = random.random(size) < scores, random.integers(0, 60, size)
    labels, verdicts = random.choice(list("abc"), size), random.choice(list("abcd"), size)
    weights = random.integers(0, 3, (2, size))
    measured = [
        metrics.auc(weights, truth, scores),
        metrics.average_precision(weights, truth, scores),
        metrics.f1(weights, truth, scores > 0.5),
        metrics.macro_f1(weights, labels, verdicts, "abcd"),
        metrics.recall_at_precision(weights, truth, scores, 0.85),
        metrics.auc_at_equal_length(weights, truth, scores, lengths),
        metrics.calibration_error(weights, truth, scores),
    ]
    for row, repeats in enumerate(weights):
        drawn = np.repeat(np.arange(size), repeats)
        y, p = truth[drawn], scores[drawn]
        precision, recall, _ = reference.precision_recall_curve(y, p)
        assert [values[row] for values in measured] == pytest.approx(
            [
                reference.roc_auc_score(y, p),
                reference.average_precision_score(y, p),
                reference.f1_score(y, p > 0.5),
                reference.f1_score(labels[drawn], verdicts[drawn], labels=list("abc"), average="macro"),
                recall[precision >= 0.85].max(),
                plain_auc_at_equal_length(y, p, lengths[drawn]),
                plain_calibration_error(y, p),
            ]
        )
