import pytest
import torch
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

import hive_model
from judge_server.model import folder
from judge_training.corpus import CORPUS_DIR
from judge_training.runs import load_runs


@pytest.fixture(scope="session")
def runs():
    return load_runs(next(CORPUS_DIR.rglob("a01.txt")))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """`tiny_encoder("bert")` is a folder with a real, untrained, two-layer encoder."""

    def make(model_type):
        path = tmp_path_factory.mktemp(model_type)
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(hive_model.FOLDER / folder.TOKENIZER))
        sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
        torch.manual_seed(0)
        AutoModel.from_config(AutoConfig.for_model(model_type, vocab_size=50368, **sizes)).save_pretrained(path)
        tokenizer.save_pretrained(path)
        return path

    return make
