"""A trained network to the ONNX graphs of a model folder. Weights keep their names, so that they can be restored."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, RemoveUnusedNodesPass
from onnxscript.optimizer import fold_constants
from torch import Tensor, nn
from torch.export import Dim

from judge_server.model import folder
from judge_server.model.tokens import WINDOW, Window
from judge_training.fit.encoder import encode, encode_for_export
from judge_training.fit.heads import PAIR_SCORES, Texts
from judge_training.fit.int8 import quantise
from judge_training.fit.network import JudgeNetwork
from judge_training.fit.referee import Referee

PREFIX = "network."

_OPSET = 20
_SAMPLE_BATCH = 16


class _Reader(nn.Module):
    def __init__(self, network: JudgeNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        standard, readings = self.network.read(encode_for_export(self.network.encoder, ids), ids)
        return readings.half(), self.network.publish(standard, None)


class _Pair(nn.Module):
    def __init__(self, network: JudgeNetwork, question: str) -> None:
        super().__init__()
        self.network, self.question = network, question

    def forward(
        self, note_ids: Tensor, note: Tensor, other_ids: Tensor, other: Tensor, common: Tensor, flag: Tensor
    ) -> Tensor:
        def texts(ids: Tensor, readings: Tensor) -> Texts:
            return self.network.texts(readings.float(), ids, None, self.question)

        head = getattr(self.network, self.question)
        scores: Tensor = head(texts(note_ids, note), texts(other_ids, other)._replace(common=common), flag)
        return scores


class _Siblings(nn.Module):
    def __init__(self, network: JudgeNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, scores: Tensor) -> Tensor:
        logits: Tensor = self.network.siblings(scores)
        return logits


class _Referee(nn.Module):
    def __init__(self, network: Referee) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        logits: Tensor = self.network(ids)
        return logits


@torch.no_grad()
def export_graphs(network: JudgeNetwork, sample: Sequence[Window], path: Path) -> None:
    """Write the graphs. `sample` is typical input. The network is quantised in place and trains no more."""
    network.cpu().eval()

    def exercise() -> None:
        for start in range(0, len(sample), _SAMPLE_BATCH):
            encode(network.encoder, [torch.tensor(window) for window in sample[start : start + _SAMPLE_BATCH]])

    quantise(network.encoder, network.encoder.get_input_embeddings(), exercise)
    note_ids, other_ids = torch.arange(9)[None], torch.arange(7)[None]
    _save(_Reader(network), {"ids": note_ids}, {"ids": {1: Dim("tokens", min=2, max=WINDOW)}}, path / folder.READER)

    note, other = (network.read(torch.ones(*ids.shape, network.hidden), ids)[1].half() for ids in (note_ids, other_ids))
    inputs = {"note_ids": note_ids, "note": note, "other_ids": other_ids, "other": other}
    inputs |= {"common": torch.zeros(other_ids.shape), "flag": torch.tensor([0])}
    of_note, of_other = {1: Dim("note_tokens", min=2)}, {1: Dim("other_tokens", min=2)}
    shapes = dict(zip(inputs, [of_note, of_note, of_other, of_other, of_other, {}], strict=True))
    _save(_Pair(network, "deliver"), inputs, shapes, path / folder.DELIVER)
    _save(_Pair(network, "relate"), inputs, shapes, path / folder.RELATE)
    scores = {"scores": torch.zeros(3, PAIR_SCORES)}
    _save(_Siblings(network), scores, {"scores": {0: Dim("focuses")}}, path / folder.SIBLINGS)


@torch.no_grad()
def export_referee(referee: Referee, sample: Sequence[Tensor], path: Path) -> None:
    """As `export_graphs`. `sample` holds padded batches."""
    referee.cpu().eval().settle()
    quantise(referee.encoder, referee.encoder.get_input_embeddings(), lambda: [referee(ids, ids > 0) for ids in sample])
    shapes = {"ids": {1: Dim("tokens", min=3, max=referee.window)}}
    _save(_Referee(referee), {"ids": torch.arange(9)[None]}, shapes, path / folder.REFEREE)


def _save(module: nn.Module, inputs: dict[str, Tensor], shapes: Mapping[str, Mapping[int, Dim]], path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            kwargs=inputs,
            dynamic_shapes=dict(shapes),
            opset_version=_OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # Folding a weight into a constant would lose its name. onnxruntime folds those when it loads the graph.
    fold_constants(
        program.model,
        onnx_shape_inference=True,
        should_fold=lambda node: False if any(v and (v.name or "").startswith(PREFIX) for v in node.inputs) else None,
    )
    RemoveUnusedNodesPass()(program.model)
    ClearMetadataAndDocStringPass()(program.model)  # It holds stack traces, with the paths of whoever trained it.
    program.save(path, external_data=False)
