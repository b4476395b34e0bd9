"""The shipped weights in PyTorch, in the shape of onnxruntime sessions."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

import hive_model
from judge_server.model import folder
from judge_training.fit.export import _Pair
from judge_training.fit.start import restore


class TorchSession:
    def __init__(self, forward: Callable[..., Any]) -> None:
        self._forward = forward

    @torch.inference_mode()
    def run(self, _: None, inputs: dict[str, Any]) -> list[Any]:
        outputs = self._forward(**{name: torch.from_numpy(array) for name, array in inputs.items()})
        return [output.numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]


def torch_sessions(threads: int) -> dict[str, TorchSession]:
    """By the graph that each stands in for."""
    torch.set_num_threads(threads)
    network = restore(hive_model.FOLDER).network
    # int8 is a third faster than bfloat16 where the CPU has that, and three times as fast as float32.
    with warnings.catch_warnings(action="ignore"):
        network.encoder = quantize_dynamic(network.encoder, {nn.Linear: per_channel_dynamic_qconfig}, inplace=True)

    def read(ids: Tensor) -> tuple[Tensor, Tensor]:
        standard, readings = network.read(network.encoder(input_ids=ids).last_hidden_state, ids)
        return readings.half(), network.publish(standard, None)

    return {
        folder.READER: TorchSession(read),
        folder.DELIVER: TorchSession(_Pair(network, "deliver").eval()),
        folder.RELATE: TorchSession(_Pair(network, "relate").eval()),
        folder.SIBLINGS: TorchSession(network.siblings),
    }
