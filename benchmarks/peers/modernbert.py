"""int8 ModernBERT-base, as a floor for the time of any judge built on it. Its head is untrained.

It reads each text of a question once, which is less work than reading each pair. It is quantised and fused as our own
encoder is. Running this module downloads and exports it.
"""

from pathlib import Path

import numpy as np
from pydantic_core import to_json

from benchmarks.peers.judges import Respond
from judge_server.model.runtime import onnxruntime
from judge_server.model.tokens import MESSAGE_TOKENS, WINDOW, Tokenizing
from judge_server.questions import Question

NAME = "answerdotai/ModernBERT-base"
FOLDER = Path(__file__).parents[2] / "build" / "bench" / "modernbert"
GRAPH = FOLDER / "model.onnx"


def load(threads: int) -> Respond:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(GRAPH, options, providers=["CPUExecutionProvider"])
    tokenize = Tokenizing((FOLDER / "tokenizer.json").read_text(encoding="utf-8"))

    def respond(question: Question) -> bytes:
        windows = [window for text in question.texts() for window in tokenize(text, MESSAGE_TOKENS).windows]
        return to_json([session.run(None, {"ids": np.array([ids], dtype=np.int64)})[0].item() for ids in windows])

    return respond


def export() -> None:
    import torch
    from transformers import AutoModel, AutoTokenizer

    from judge_training.fit.encoder import encode_for_export
    from judge_training.fit.export import _save
    from judge_training.fit.int8 import quantise

    class Scorer(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder = AutoModel.from_pretrained(NAME, dtype=torch.float32)
            self.head = torch.nn.Linear(self.encoder.config.hidden_size, 1)

        def forward(self, ids: torch.Tensor) -> torch.Tensor:
            return self.head(encode_for_export(self.encoder, ids).mean(1))

    FOLDER.mkdir(parents=True, exist_ok=True)
    tokenizer, scorer, draft = AutoTokenizer.from_pretrained(NAME), Scorer().eval(), GRAPH.with_suffix(".part.onnx")
    tokenizer.backend_tokenizer.save(str(FOLDER / "tokenizer.json"))
    ids = torch.tensor([tokenizer(__doc__).input_ids])
    with torch.no_grad():
        quantise(scorer.encoder, scorer.encoder.get_input_embeddings(), lambda: scorer.encoder(ids))
        _save(scorer, {"ids": ids}, {"ids": {1: torch.export.Dim("tokens", min=2, max=WINDOW)}}, draft)
    draft.replace(GRAPH)


if __name__ == "__main__":
    export()
