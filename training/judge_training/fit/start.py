"""Where training starts: a pretrained encoder with new heads, or a judge restored from its model folder alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from hive_client.errors import InvalidInput
from judge_server.model import folder
from judge_server.model.tokens import NOTE_TOKENS, Tokenizing
from judge_server.model.verdicts import Bars, Calibration
from judge_training.calibration import LENGTH
from judge_training.fit.export import PREFIX
from judge_training.fit.int8 import dequantised
from judge_training.fit.network import JudgeNetwork
from judge_training.runs import Run


@dataclass(frozen=True)
class Start:
    network: JudgeNetwork
    tokenizer: str
    words: frozenset[str] = frozenset()
    bars: Bars = field(default_factory=Bars)
    calibration: Calibration = field(default_factory=lambda: Calibration(length=LENGTH))


def from_encoder(base: str, runs: Sequence[Run]) -> Start:
    """`base` is a name on the Hugging Face hub, or a folder. `runs` tell which tokens are rare."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        encoder = AutoModel.from_pretrained(base, dtype=torch.float32, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(base, trust_remote_code=False).backend_tokenizer.to_str()
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot load the encoder {base!r}: {str(error).splitlines()[0]}") from error
    network, tokenize = JudgeNetwork(encoder), Tokenizing(tokenizer)
    uses = torch.zeros_like(network.rarity)
    for run in runs:
        windows = (window for message in run.messages for window in tokenize(message.text, NOTE_TOKENS).windows)
        uses[list({token for window in windows for token in window})] += 1
    network.rarity.copy_(1 - uses.log1p() / math.log1p(len(runs)))
    return Start(network, tokenizer)


def restore(path: Path) -> Start:
    """The trainable network inside a model folder. Needs no network and no model cache."""
    model = folder.ModelFolder.open(path)
    settings = dict(model.header.network["encoder"])
    config = AutoConfig.for_model(settings.pop("model_type"), **settings)
    network = JudgeNetwork(AutoModel.from_config(config, dtype=torch.float32))
    stored = {
        tensor.name.removeprefix(PREFIX): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for name in folder.GRAPHS
        for tensor in onnx.load_from_string(model.read(name)).graph.initializer
        if tensor.name.startswith(PREFIX)
    }
    absent = network.load_state_dict(dequantised(stored), strict=False).missing_keys
    # The graphs hold only what they compute with: no pooler, no counters.
    if lost := [name for name in absent if not name.startswith("encoder.pooler.") and "num_batches" not in name]:
        raise folder.ModelError(f"{path} cannot be trained further: it lacks the weights {lost[0]}")
    words = frozenset(model.read(folder.WORDS).decode().split())
    return Start(
        network.eval(), model.read(folder.TOKENIZER).decode(), words, model.header.bars, model.header.calibration
    )


def describe(network: JudgeNetwork) -> dict[str, Any]:
    """What `restore` needs beside the weights."""
    return {"encoder": {key: value for key, value in network.encoder.config.to_dict().items() if key[0] != "_"}}
