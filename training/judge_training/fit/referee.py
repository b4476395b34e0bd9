"""The referee: an NLI model that reads two notes side by side, and says whether the earlier one still holds."""

import json
from collections.abc import Iterable
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from hive_client.questions import RELATIONS

_COMMON_PIECES = 28_000
_NLI_LABELS = {"supersedes": "contradiction", "contradicts": "contradiction", "supports": "entailment"}
_NLI_TRUST = 0.4
_MASKED = -1e4


class Referee(nn.Module):
    """DeBERTa-v3, with a forward pass of its own: the library's gathers its position scores, which is slow."""

    distances: Tensor
    settled: Tensor | None

    def __init__(self, nli: Any, window: int) -> None:
        super().__init__()
        self.window = window
        config = nli.config
        self.encoder, self.pooler = nli.deberta, nli.pooler
        self.out = nn.Linear(config.hidden_size, len(RELATIONS))
        rows = [config.label2id[_NLI_LABELS.get(relation, "neutral")] for relation in RELATIONS]
        self.out.load_state_dict({name: _NLI_TRUST * part[rows] for name, part in nli.classifier.state_dict().items()})
        offsets = torch.arange(window, -window, -1)
        buckets = make_log_bucket_position(offsets, config.position_buckets, config.max_position_embeddings).long()
        table = self.encoder.encoder.get_rel_embedding().detach()
        self.register_buffer("distances", table[config.position_buckets + torch.stack([buckets, -buckets])])
        self.register_buffer("settled", None)

    def settle(self) -> None:
        """Once training is over, each layer's view of the distances is worked out for good."""
        self.settled = torch.stack(
            [self._distances(layer.attention.self) for layer in self.encoder.encoder.layer]
        ).half()

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """A logit per relation, for each row of `ids`. `mask` is False on padding."""
        embeddings = self.encoder.embeddings
        states = embeddings.LayerNorm(embeddings.word_embeddings(ids))
        for index, layer in enumerate(self.encoder.encoder.layer):
            distances = self._distances(layer.attention.self) if self.settled is None else self.settled[index].float()
            attended = self._attend(layer.attention.self, states, distances, mask)
            if layer is self.encoder.encoder.layer[-1]:
                attended, states = attended[:, :1], states[:, :1]
            states = layer.attention.output(attended, states)
            states = layer.output(layer.intermediate(states), states)
        logits: Tensor = self.out(self.pooler(states))
        return logits.float()

    def _distances(self, attention: Any) -> Tensor:
        return torch.stack([attention.key_proj(self.distances[0]), attention.query_proj(self.distances[1])])

    def _attend(self, attention: Any, states: Tensor, distances: Tensor, mask: Tensor | None) -> Tensor:
        length, width = states.shape[1], attention.attention_head_size
        scale = (3 * width) ** -0.5

        def by_head(rows: Tensor) -> Tensor:
            return torch.unflatten(rows, -1, (attention.num_attention_heads, width)).movedim(-2, 0).contiguous()

        def by_distance(tokens: Tensor, distances: Tensor) -> Tensor:
            """Each token scored against each distance, then sheared so that columns stand for tokens."""
            near = by_head(distances).mT.narrow(-1, self.window - length, 2 * length)
            scores: Tensor = (tokens.flatten(1, 2) @ near).reshape(*tokens.shape[:2], -1)
            return scores[..., length:].reshape(*tokens.shape[:3], -1)[..., :length]

        queries, keys = by_head(attention.query_proj(states) * scale), by_head(attention.key_proj(states))
        scores = queries @ keys.mT + by_distance(queries, distances[0]) + by_distance(keys, distances[1] * scale).mT
        if mask is not None:
            scores = scores + torch.where(mask, 0.0, _MASKED)[:, None].to(scores.dtype)
        return (scores.softmax(-1) @ by_head(attention.value_proj(states))).movedim(0, -2).flatten(2)


def from_nli(base: str, texts: Iterable[str], window: int) -> tuple[Referee, str]:
    """A referee and its tokenizer, which keeps only common pieces and those of `texts`: the rest weigh 37 MB."""
    nli = AutoModelForSequenceClassification.from_pretrained(base, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(base).backend_tokenizer
    stored = json.loads(tokenizer.to_str())
    pieces = stored["model"]["vocab"]
    used = {token for encoded in tokenizer.encode_batch(list(texts)) for token in encoded.ids}
    kept = [
        token
        for token, (piece, _) in enumerate(pieces)
        if token < _COMMON_PIECES or token in used or (len(piece) == 1 and piece.isascii())
    ]
    stored["model"]["vocab"] = [pieces[token] for token in kept]
    stored["added_tokens"] = [added for added in stored["added_tokens"] if added["id"] < _COMMON_PIECES]
    nli.set_input_embeddings(nn.Embedding.from_pretrained(nli.get_input_embeddings().weight[kept].detach()))
    return Referee(nli, window), Tokenizer.from_str(json.dumps(stored)).to_str()
