"""Training a network that reads two texts side by side: the referee, or the teacher."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from judge_server.model.tokens import Window
from judge_training.fit import loop
from judge_training.fit.network import has_fast_bfloat16
from judge_training.fit.referee import Referee
from judge_training.fit.targets import Target

_PADDING = 8
_USUAL_TOKENS = 128


class Example(NamedTuple):
    ids: Window
    target: Target


class Batch(NamedTuple):
    ids: Tensor
    targets: Tensor


def batches(examples: Iterable[Example], size: int, chance: random.Random) -> list[Batch]:
    shuffled = list(examples)
    chance.shuffle(shuffled)
    made = [
        Batch(ids, torch.tensor([shuffled[index].target for index in chosen]))
        for chosen, ids in padded([example.ids for example in shuffled], size)
    ]
    chance.shuffle(made)
    return made


def padded(windows: Sequence[Window], size: int) -> Iterator[tuple[list[int], Tensor]]:
    """Windows of like length, with their indices: `size` at a time, or fewer if they are long."""
    widths = [len(window) + -len(window) % _PADDING for window in windows]
    waiting = sorted(range(len(windows)), key=widths.__getitem__)
    while waiting:
        width = widths[waiting[-1]]
        count = size * _USUAL_TOKENS // max(width, _USUAL_TOKENS)
        chosen = waiting[-count:]
        del waiting[-count:]
        yield chosen, torch.tensor([[*windows[index], *[0] * (width - len(windows[index]))] for index in chosen])


def log_chances(network: Referee, ids: Tensor) -> Tensor:
    """Of each label of each of the network's questions."""
    device = network.distances.device
    ids = ids.to(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
        logits = network(ids, ids > 0)
    return torch.cat([question.log_softmax(-1) for question in logits.split(network.questions, -1)], -1)


def train(
    network: Referee,
    training: Sequence[Batch],
    *,
    rate: float,
    frozen_layers: int,
    checkpoint: Path,
    on_step: Callable[[int, int], None],
) -> None:
    for name, weights in network.encoder.named_parameters():
        weights.requires_grad_((loop.layer_of(name) or 0) >= frozen_layers)
    loop.fit(
        network.to("cuda" if torch.cuda.is_available() else "cpu"),
        training,
        _loss,
        encoder_rate=rate,
        head_rate=rate,
        seed=0,
        checkpoint=checkpoint,
        on_step=lambda step, _: on_step(step, len(training)),
    )


def _loss(network: Referee, batch: Batch) -> Tensor:
    targets = batch.targets.to(network.distances.device)
    return -(targets * log_chances(network, batch.ids)).sum(-1).mean()
