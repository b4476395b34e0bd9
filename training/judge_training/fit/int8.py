"""An encoder's weights as 8-bit integers, and back."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from judge_training.fit.encoder import runtime_op

_SMOOTHING = 0.6


class Int8Linear(nn.Module):
    """onnxruntime rounds a whole input on one scale, so one loud channel would drown the rest. `damping` evens the
    channels out first, and the weights make up for it."""

    damping: Tensor
    rounded: Tensor
    scales: Tensor
    zeros: Tensor

    def __init__(self, linear: nn.Linear, input_peaks: Tensor) -> None:
        super().__init__()
        weight = linear.weight.detach()
        damping = weight.abs().amax(0).clamp_min(1e-5) ** (1 - _SMOOTHING) / input_peaks.clamp_min(1e-3) ** _SMOOTHING
        rounded, scales = _rounded(weight / damping)
        self.register_buffer("damping", damping)
        self.register_buffer("rounded", rounded.T.contiguous())
        self.register_buffer("scales", scales)
        self.register_buffer("zeros", torch.zeros((), dtype=torch.int8))
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        arguments = [inputs * self.damping, self.rounded, self.scales, self.zeros, self.bias]
        return runtime_op("DynamicQuantizeMatMul", arguments, [*inputs.shape[:-1], len(self.scales)])


class Int8Embedding(nn.Module):
    rounded: Tensor
    scales: Tensor

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        rounded, scales = _rounded(embedding.weight.detach())
        self.register_buffer("rounded", rounded)
        self.register_buffer("scales", scales)

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.rounded).float() * nn.functional.embedding(ids, self.scales[:, None])


def quantise(encoder: nn.Module, words: nn.Module, exercise: Callable[[], object]) -> None:
    """Replace the encoder's matrices in place. `exercise` runs it on typical text, to find the loud channels."""
    peaks: dict[nn.Module, Tensor] = {}

    def watch(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].detach().abs().flatten(0, -2).amax(0).float()
        peaks[linear] = torch.maximum(peak, peaks.get(linear, peak))

    hooks = [module.register_forward_pre_hook(watch) for module in encoder.modules() if isinstance(module, nn.Linear)]
    exercise()
    for hook in hooks:
        hook.remove()
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and module in peaks:
            encoder.set_submodule(name, Int8Linear(module, peaks[module]))
        elif isinstance(module, nn.Embedding) and module is words:
            encoder.set_submodule(name, Int8Embedding(module))


def dequantised(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`stored`, with a float `weight` for each module that `quantise` replaced."""
    weights = dict(stored)
    for module in (name.removesuffix(".rounded") for name in stored if name.endswith(".rounded")):
        rounded, scales, damping = (stored.get(f"{module}.{part}") for part in ("rounded", "scales", "damping"))
        assert rounded is not None
        assert scales is not None
        weights[f"{module}.weight"] = rounded * scales[:, None] if damping is None else (rounded * scales).T * damping
    return weights


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1).clamp_min(1e-8) / 127
    return (rows / scales[:, None]).round().to(torch.int8), scales
