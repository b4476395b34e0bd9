"""How wrong the judge's network is on a batch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from judge_training.fit.examples import UNKNOWN, Batch
from judge_training.fit.network import JudgeNetwork

SMOOTHING = 0.03
# In the order of KINDS and RELATIONS. Rare labels count for more; calibration undoes the tilt.
_KIND_WEIGHTS = (1.0, 2.0, 2.0, 2.0, 0.5)
_RELATION_WEIGHTS = (1.0, 1.5, 1.3, 1.0)


def judge_loss(network: JudgeNetwork, batch: Batch) -> Tensor:
    logits = network(batch)

    def column(rows: list[list[int]]) -> Tensor:
        return torch.tensor([row[3] for row in rows], dtype=torch.long, device=logits.publish.device)

    share = torch.tensor([row[2] for row in batch["publish"]], dtype=torch.long, device=logits.publish.device)
    return (
        _yes_or_no(logits.publish[:, 0], share)
        + 0.7 * _choice(logits.publish[:, 1:], column(batch["publish"]), _KIND_WEIGHTS)
        + _yes_or_no(logits.deliver, column([row for group in batch["deliver"] for row in group]))
        + _choice(logits.relate, column(batch["relate"]), _RELATION_WEIGHTS)
    )


def _yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
    known = labels != UNKNOWN
    targets = labels[known] * (1 - SMOOTHING) + SMOOTHING / 2
    return _mean(binary_cross_entropy_with_logits(logits[known], targets, reduction="none"))


def _choice(logits: Tensor, labels: Tensor, weights: Sequence[float]) -> Tensor:
    known = labels != UNKNOWN
    weight = logits.new_tensor(weights)
    return _mean(cross_entropy(logits[known], labels[known], weight, reduction="none", label_smoothing=SMOOTHING))


def _mean(losses: Tensor) -> Tensor:
    """Damped, so that a batch with two labels for a question does not pull as hard as one with fifty."""
    return losses.sum() / (len(losses) + 8)
