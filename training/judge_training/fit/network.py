"""The judge as one trainable network: an encoder shared by all three questions, and a head for each."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, layer_norm, normalize

from hive_client.questions import KINDS, RELATIONS
from judge_server.model.siblings import commonness
from judge_training.fit.encoder import encode
from judge_training.fit.examples import Batch
from judge_training.fit.heads import PAIR_SCORES, PairHead, PublishHead, SiblingHead, Texts

PUBLISH_WIDTH = 192
PAIR_WIDTH = 128
PAIR_QUESTIONS = ("deliver", "relate")

_PADDED_TOKENS_ON_CPU = 3000


class Logits(NamedTuple):
    publish: Tensor
    deliver: Tensor
    relate: Tensor


class JudgeNetwork(nn.Module):
    rarity: Tensor
    centre: Tensor

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.hidden: int = encoder.config.hidden_size
        self.encoder = encoder
        self.publish = PublishHead(self.hidden, PUBLISH_WIDTH)
        self.project = nn.Linear(self.hidden, len(PAIR_QUESTIONS) * PAIR_WIDTH)
        self.deliver = PairHead(PAIR_WIDTH, flags=len(KINDS), outputs=PAIR_SCORES)
        self.siblings = SiblingHead(PAIR_WIDTH)
        self.relate = PairHead(PAIR_WIDTH, flags=1, outputs=len(RELATIONS))
        self.register_buffer("rarity", torch.ones(encoder.config.vocab_size))
        self.register_buffer("centre", torch.zeros(self.hidden))

    def read(self, states: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Per token: its standardised state, and its reading, which is all that the pair heads need of it."""
        standard = layer_norm(states, [self.hidden])
        # An embedding model's states all lean one way. Without that lean, their cosines tell tokens apart.
        directions = normalize(standard - self.centre, dim=-1)
        features = self.project(dropout(standard, 0.1, self.training))
        return standard, torch.cat([self.rarity[ids][..., None], directions, features], -1)

    def texts(self, readings: Tensor, ids: Tensor, mask: Tensor | None, question: str) -> Texts:
        rarity, directions, *features = readings.split([1, self.hidden, PAIR_WIDTH, PAIR_WIDTH], -1)
        own_features = features[PAIR_QUESTIONS.index(question)]
        return Texts(
            ids, mask, rarity[..., 0], torch.zeros_like(rarity[..., 0]), directions, own_features, gist=directions[:, 0]
        )

    def forward(self, batch: Batch) -> Logits:
        device = self.centre.device
        sizes = [len(window) for text in batch["texts"] for window in text]
        ids = torch.tensor([token for text in batch["texts"] for window in text for token in window], device=device)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            states = torch.cat(encode(self.encoder, ids.split(sizes))).float()
        if self.training:
            mean = layer_norm(states.detach(), [self.hidden]).mean(0)
            self.centre.lerp_(mean, 0.05 if self.centre.any() else 1.0)
        standard, readings = self.read(states, ids)
        lengths = [sum(map(len, text)) for text in batch["texts"]]
        text_ids, text_readings = ids.split(lengths), readings.split(lengths)
        return Logits(
            self._publish(batch, standard.split(sizes)),
            self._deliver(batch, text_ids, text_readings),
            self._pairs("relate", batch["relate"], text_ids, text_readings),
        )

    def _publish(self, batch: Batch, windows: Sequence[Tensor]) -> Tensor:
        scored: dict[int, Tensor] = {}
        for chunk in _chunks([(len(window),) for window in windows], on_cpu=self.centre.is_cpu):
            scored.update(zip(chunk, self.publish(*_padded([windows[index] for index in chunk])), strict=True))
        by_text = torch.stack([scored[index] for index in range(len(windows))]).split(list(map(len, batch["texts"])))
        # The window most worth sharing speaks for the message.
        candidates = [by_text[text][:, from_tool] for text, from_tool, *_ in batch["publish"]]
        best = [rows[rows[:, 0].argmax()] if len(rows) > 1 else rows[0] for rows in candidates]
        return torch.stack(best) if best else self.centre.new_zeros(0, 1 + len(KINDS))

    def _deliver(self, batch: Batch, ids: Sequence[Tensor], readings: Sequence[Tensor]) -> Tensor:
        groups = batch["deliver"]
        focuses = [[list(chain(*batch["texts"][focus])) for _, focus, *_ in group] for group in groups]
        common = [torch.from_numpy(row) for group in focuses for row in commonness(group)]
        scores = self._pairs("deliver", list(chain(*groups)), ids, readings, common)
        if not groups:
            return scores[:, 0]
        return torch.cat([self.siblings(group) for group in scores.split(list(map(len, groups)))])

    def _pairs(
        self,
        question: str,
        pairs: list[list[int]],
        ids: Sequence[Tensor],
        readings: Sequence[Tensor],
        common: Sequence[Tensor] = (),
    ) -> Tensor:
        head: PairHead = getattr(self, question)
        if not pairs:
            return self.centre.new_zeros(0, head.out.out_features)

        def side(chunk: list[int], column: int) -> Texts:
            texts = [pairs[index][column] for index in chunk]
            padded_ids, mask = _padded([ids[text] for text in texts])
            side = self.texts(_padded([readings[text] for text in texts])[0], padded_ids, mask, question)
            if common and column:
                return side._replace(common=_padded([common[index] for index in chunk])[0].to(mask.device))
            return side

        chunks = _chunks([(len(ids[note]), len(ids[other])) for note, other, *_ in pairs], on_cpu=self.centre.is_cpu)
        compared = [head.compare(side(chunk, 0), side(chunk, 1)) for chunk in chunks]
        order = torch.tensor(list(chain(*chunks))).argsort()
        found, evidence = (torch.cat(parts)[order] for parts in zip(*compared, strict=True))
        return head.decide(found, evidence, torch.tensor([pair[2] for pair in pairs], device=found.device))


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    lengths = torch.tensor([len(row) for row in rows])
    longest = int(lengths.max())
    # pad_sequence would copy the whole batch's gradient once per row.
    blank = rows[0].new_zeros(longest, *rows[0].shape[1:])
    padded = torch.cat([part for row in rows for part in (row, blank[len(row) :])]).unflatten(0, (len(rows), longest))
    return padded, (torch.arange(longest) < lengths[:, None]).to(padded.device)


def _chunks(shapes: Sequence[tuple[int, ...]], *, on_cpu: bool) -> list[list[int]]:
    """Indices grouped by like shape. A CPU pays for padding, and a GPU for the number of calls."""
    if not on_cpu:
        return [list(range(len(shapes)))]
    chunks: dict[tuple[int, ...], list[list[int]]] = {}
    for index, shape in enumerate(shapes):
        alike = chunks.setdefault(tuple(int(math.log(max(size, 32) / 32, 2)) for size in shape), [[]])
        if len(alike[-1]) * sum(shape) > _PADDED_TOKENS_ON_CPU:
            alike.append([])
        alike[-1].append(index)
    return [chunk for alike in chunks.values() for chunk in alike]


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
