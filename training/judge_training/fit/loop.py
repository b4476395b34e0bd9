"""The training loop. It saves its state as it goes, and carries on from there after a kill."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from judge_server.machine import release_free_memory

_SAVE_EVERY_SECONDS = 60
_TRIM_EVERY_STEPS = 3
_WARM_UP = 0.06
_LAYER_DECAY = 0.9
_SMALLEST_MATRIX = 32

Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch")


def fit(
    network: Network,
    batches: Sequence[Batch],
    loss_of: Callable[[Network, Batch], Tensor],
    *,
    encoder_rate: float,
    head_rate: float,
    seed: int,
    checkpoint: Path,
    on_step: Callable[[int, int], None],
) -> None:
    steps = len(batches)
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    optimizers = _optimizers(network, encoder_rate, head_rate)

    def pace(step: int) -> float:
        return min((step + 1) / (_WARM_UP * steps + 1), (steps - step) / ((1 - _WARM_UP) * steps + 1))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, pace) for optimizer in optimizers]
    parts: list[Any] = [network, *optimizers, *schedules]
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, map_location="cpu", weights_only=True), strict=True):
            part.load_state_dict(state)
    network.train()
    saved = time.monotonic()
    for step in range(schedules[0].last_epoch, steps):
        torch.manual_seed(seed * steps + step)  # A resumed run drops out the same units.
        loss = loss_of(network, batches[step])
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step + 1 == steps or time.monotonic() - saved > _SAVE_EVERY_SECONDS:
            draft = checkpoint.with_suffix(".part")
            torch.save([part.state_dict() for part in parts], draft)
            draft.replace(checkpoint)
            saved = time.monotonic()
        if step % _TRIM_EVERY_STEPS == 0:
            release_free_memory()  # Batches of every size leave the heap full of holes.
        on_step(step + 1, steps)
    network.eval()


@contextmanager
def keeping(network: nn.Module, share: float) -> Iterator[None]:
    """Afterwards the weights move `share` of the way back to where they were, which does better on unfamiliar text."""
    before = {name: weights.detach().clone() for name, weights in network.named_parameters() if share}
    yield
    for name, weights in before.items():
        network.to(weights.device).get_parameter(name).data.lerp_(weights, share)


def layer_of(name: str) -> int | None:
    """The number of the encoder layer that a parameter belongs to."""
    return next((int(part) for part in name.split(".") if part.isdigit()), None)


def _optimizers(network: nn.Module, encoder_rate: float, head_rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the heads' matrices, which start from nothing and have few steps to learn in; AdamW for the rest."""
    groups, matrices = [], []
    for name, weights in network.named_parameters():
        if not weights.requires_grad:
            continue
        if name.startswith("encoder."):
            groups.append({"params": [weights], "lr": encoder_rate * _damping(network, name)})
        elif weights.dim() == 2 and min(weights.shape) >= _SMALLEST_MATRIX:
            matrices.append(weights)
        else:
            groups.append({"params": [weights], "lr": head_rate})
    return [
        torch.optim.AdamW(groups, weight_decay=0.01, fused=True),
        torch.optim.Muon(matrices, head_rate, adjust_lr_fn="match_rms_adamw"),
    ]


def _damping(network: Any, name: str) -> float:
    """Lower layers hold what pretraining taught, so they move less."""
    return float(_LAYER_DECAY ** (network.encoder.config.num_hidden_layers - 1 - (layer_of(name) or 0)))
