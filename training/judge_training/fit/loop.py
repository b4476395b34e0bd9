"""The training loop. It saves its state as it goes, and carries on from there after a kill."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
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
    on_step: Callable[[int, float], None],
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
        on_step(step + 1, loss.item())
    network.eval()


def report(stage: str, done: int, total: int) -> None:
    if done == total or done % max(1, total // 50) == 0:
        print(f"{stage}: {done} of {total}", file=sys.stderr, flush=True)


def layer_of(name: str) -> int | None:
    """The number of the encoder layer that a parameter belongs to."""
    return next((int(part) for part in name.split(".") if part.isdigit()), None)


def _optimizers(network: nn.Module, encoder_rate: float, head_rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the heads' matrices, which start from nothing and have few steps to learn in; AdamW for the rest."""
    by_rate: defaultdict[float, list[Tensor]] = defaultdict(list)
    matrices = []
    for name, weights in network.named_parameters():
        if not weights.requires_grad:
            continue
        if name.startswith("encoder."):
            by_rate[encoder_rate * _damping(network, name)].append(weights)
        elif weights.dim() == 2 and min(weights.shape) >= _SMALLEST_MATRIX:
            matrices.append(weights)
        else:
            by_rate[head_rate].append(weights)
    groups = [{"params": weights, "lr": rate} for rate, weights in by_rate.items()]
    return [
        torch.optim.AdamW(groups, weight_decay=0.01, fused=True),
        torch.optim.Muon(matrices, head_rate, adjust_lr_fn="match_rms_adamw"),
    ]


def _damping(network: Any, name: str) -> float:
    """Lower layers hold what pretraining taught, so they move less."""
    return float(_LAYER_DECAY ** (network.encoder.config.num_hidden_layers - 1 - (layer_of(name) or 0)))
