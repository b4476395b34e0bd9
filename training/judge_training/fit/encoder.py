"""Runs a pretrained encoder over windows of tokens. ModernBERT, the shipped judge's kind, has a faster path."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from judge_server.model.tokens import WINDOW

Attend = Callable[[Tensor, str], Tensor]
"""From a layer's queries, keys and values, side by side, and the layer's type, to its attention output."""

_PADDED_BATCH = 16
_CPU_ATTENTION_TOKENS = 96
_PLAIN_ATTENTION_TOKENS = 192
_PLAIN_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_LEAN_KERNELS = [SDPBackend.FLASH_ATTENTION, *_PLAIN_KERNELS]
# Matrix kernels are compiled per shape, so the number of shapes is kept small.
_TOKEN_MULTIPLE = 64


def encode(encoder: Any, windows: Sequence[Tensor]) -> list[Tensor]:
    """One state per token, for each window."""
    if encoder.config.model_type == "modernbert":
        return _encode_packed(encoder, windows)
    states: dict[int, Tensor] = {}
    by_length = sorted(range(len(windows)), key=lambda index: len(windows[index]))
    for start in range(0, len(windows), _PADDED_BATCH):
        chosen = by_length[start : start + _PADDED_BATCH]
        ids = pad_sequence([windows[index] for index in chosen], batch_first=True)
        mask = pad_sequence([torch.ones_like(windows[index]) for index in chosen], batch_first=True)
        rows = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        states.update({index: row[: len(windows[index])] for index, row in zip(chosen, rows, strict=True)})
    return [states[index] for index in range(len(windows))]


def encode_for_export(encoder: Any, ids: Tensor) -> Tensor:
    """One window, of shape (1, tokens), through onnxruntime's fused operators where we can place them."""
    if encoder.config.model_type != "modernbert":
        states: Tensor = encoder(input_ids=ids).last_hidden_state
        return states
    heads, positions = encoder.config.num_attention_heads, torch.arange(ids.shape[1])
    far = (positions[:, None] - positions).abs() > encoder.config.local_attention // 2
    biases = {"sliding_attention": torch.where(far, -1e9, 0.0)[None, None], "full_attention": None}
    angles = {kind: _angles(encoder, torch.arange(WINDOW), kind) for kind in biases}
    turns = {kind: (angle.cos(), angle.sin()) for kind, angle in angles.items()}

    def attend(qkv: Tensor, kind: str) -> Tensor:
        queries, keys, values = qkv.chunk(3, -1)
        queries, keys = (
            runtime_op("RotaryEmbedding", [part, positions[None], *turns[kind]], part.shape, num_heads=heads)
            for part in (queries, keys)
        )
        inputs = [queries, keys, values, None, None, biases[kind]]
        return runtime_op("MultiHeadAttention", inputs, values.shape, num_heads=heads)

    return _modernbert(encoder, ids, attend)


def runtime_op(name: str, inputs: Sequence[Tensor | None], shape: Sequence[int], **attributes: int) -> Tensor:
    """Place one of onnxruntime's own operators in the graph being exported."""
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, dict(attributes), dtype=torch.float32, shape=shape, version=1
    )


def _encode_packed(encoder: Any, windows: Sequence[Tensor]) -> list[Tensor]:
    """All windows end to end, with no padding: messages differ in length a hundredfold."""
    filler = windows[0].new_zeros(_TOKEN_MULTIPLE - sum(map(len, windows)) % _TOKEN_MULTIPLE)
    lengths = [*map(len, windows), len(filler)]
    positions = torch.cat([torch.arange(length) for length in lengths]).to(filler.device)
    groups = list(_group_sizes(lengths, _CPU_ATTENTION_TOKENS if filler.is_cpu else len(positions)))
    masks: dict[str, list[Tensor]] = {"full_attention": [], "sliding_attention": []}
    for group in positions.split(groups):
        window = (group == 0).cumsum(0)
        together = window[:, None] == window
        masks["full_attention"].append(together)
        masks["sliding_attention"].append(
            together & ((group[:, None] - group).abs() <= encoder.config.local_attention // 2)
        )
    angles = {kind: _angles(encoder, positions, kind)[:, None, None] for kind in masks}
    turns = {kind: (angle.cos(), angle.sin()) for kind, angle in angles.items()}

    def attend(qkv: Tensor, kind: str) -> Tensor:
        cos, sin = turns[kind]
        paired, values = qkv.float().view(len(positions), 3, encoder.config.num_attention_heads, -1).split([2, 1], 1)
        first, second = paired.chunk(2, -1)
        turned = torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
        outputs = []
        for group, mask in zip(torch.cat([turned, values], 1).split(groups), masks[kind], strict=True):
            queries, keys, own_values = group.permute(1, 2, 0, 3).chunk(3)
            # On a CPU, plain float32 attention is the fastest for short texts, but it keeps every score in memory.
            kernels = _PLAIN_KERNELS if len(group) <= _PLAIN_ATTENTION_TOKENS else _LEAN_KERNELS
            with torch.autocast("cpu", enabled=False), sdpa_kernel(kernels):
                outputs.append(scaled_dot_product_attention(queries, keys, own_values, mask)[0].transpose(0, 1))
        return torch.cat(outputs).flatten(1)

    return list(_modernbert(encoder, torch.cat([*windows, filler]), attend).split(lengths)[:-1])


def _modernbert(encoder: Any, ids: Tensor, attend: Attend) -> Tensor:
    states: Tensor = encoder.embeddings(ids)
    for layer, kind in zip(encoder.layers, encoder.config.layer_types, strict=True):
        states = states + layer.attn.Wo(attend(layer.attn.Wqkv(layer.attn_norm(states)), kind))
        states = states + layer.mlp(layer.mlp_norm(states))
    normed: Tensor = encoder.final_norm(states)
    return normed


def _angles(encoder: Any, positions: Tensor, kind: str) -> Tensor:
    frequencies: Tensor = getattr(encoder.rotary_emb, f"{kind}_inv_freq")
    return positions[:, None] * frequencies


def _group_sizes(lengths: Sequence[int], limit: int) -> Iterator[int]:
    size = 0
    for length in lengths:
        if size and size + length > limit:
            yield size
            size = 0
        size += length
    yield size
