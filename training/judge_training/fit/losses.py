"""How wrong the judge's network is on a batch."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import pad

from judge_training.fit.examples import Batch
from judge_training.fit.network import JudgeNetwork
from judge_training.fit.targets import Target

# In the order of KINDS and RELATIONS. Rare labels count for more; calibration undoes the tilt.
_KIND_WEIGHTS = (1.0, 2.0, 2.0, 2.0, 0.5)
_RELATION_WEIGHTS = (1.0, 1.5, 1.3, 1.0)
_EVEN = (1.0, 1.0)


def judge_loss(network: JudgeNetwork, batch: Batch) -> Tensor:
    logits = network(batch)
    return (
        _loss(pad(logits.publish[:, :1], (1, 0)), batch["share_targets"], _EVEN)
        + 0.7 * _loss(logits.publish[:, 1:], batch["kind_targets"], _KIND_WEIGHTS)
        + _loss(pad(logits.deliver[:, None], (1, 0)), batch["deliver_targets"], _EVEN)
        + _loss(logits.relate, batch["relate_targets"], _RELATION_WEIGHTS)
    )


def _loss(logits: Tensor, targets: Sequence[Target], weights: Sequence[float]) -> Tensor:
    wanted = logits.new_tensor(targets).view(logits.shape) * logits.new_tensor(weights)
    # Damped, so that a batch with two labels for a question does not pull as hard as one with fifty.
    return -(wanted * logits.log_softmax(-1)).sum() / (sum(map(any, targets)) + 8)
