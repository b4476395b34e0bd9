"""The small networks that turn token states into answers. Each text is encoded alone; texts meet only here."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from hive_client.questions import KINDS

PAIR_SCORES = 8

_MASKED = -1e4
_DROPOUT = 0.1
_EVIDENCE = 5


class Texts(NamedTuple):
    """A padded batch. Every field but `gist` is (texts, tokens, ...)."""

    ids: Tensor
    mask: Tensor | None
    """False on padding; None if there is none."""
    rarity: Tensor
    """0 for a token that every run uses, 1 for one that none does."""
    common: Tensor
    """For a focus, how many of its siblings have the token too, from 0 to 1."""
    directions: Tensor
    """Token states at unit length, for matching by cosine."""
    features: Tensor
    gist: Tensor
    """The whole text's embedding, at unit length."""


def _hiding(values: Tensor, mask: Tensor | None, axis: int) -> Tensor:
    """`values` of shape (texts, n, m), made very low wherever `axis` runs over padding."""
    return values if mask is None else values.masked_fill(~mask.unsqueeze(3 - axis), _MASKED)


class Pool(nn.Module):
    """An attention mean beside a maximum, so that one sentence can decide a long text."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(width, 1)

    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        weights = _hiding(self.weigh(tokens), mask, 1).softmax(1)
        return torch.cat([(weights * tokens).sum(1), _hiding(tokens, mask, 1).amax(1)], -1)


class PublishHead(nn.Module):
    """Scores (share, *kinds) twice, as prose and as a tool result, so that one pass serves either source."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.tokens = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(hidden, width), nn.GELU())
        self.pool = Pool(width)
        self.mix = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(2 * width, width))
        self.sources = nn.Parameter(torch.randn(2, width) * 0.3)
        self.out = nn.Linear(width, 1 + len(KINDS))

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        mixed = self.mix(self.pool(self.tokens(states), mask))
        logits: Tensor = self.out(gelu(mixed[:, None] + self.sources))
        return logits


class Comparison(nn.Module):
    """Compares each token of one text with the part of the other that it aligns to."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.contrast = nn.Linear(3 * width, width)
        self.matches = nn.Linear(5, width)
        self.digest = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())
        self.pool = Pool(width)
        self.salience = nn.Linear(width, 1)

    def forward(self, own: Texts, other: Texts, scores: Tensor, cosines: Tensor, same: Tensor) -> tuple[Tensor, Tensor]:
        """What the comparison found, and how much of `own` is covered in meaning and to the letter."""
        aligned = _hiding(scores, other.mask, 2).softmax(-1) @ other.features
        closest = _hiding(cosines, other.mask, 2).amax(-1)
        repeated = _hiding(same, other.mask, 2).amax(-1)
        tokens = self.contrast(torch.cat([own.features, aligned, own.features * aligned], -1))
        telling = own.rarity * (1 - own.common)
        matches = [3 * closest, repeated, telling, 3 * repeated * telling, own.common]
        tokens = tokens + self.matches(torch.stack(matches, -1))
        weights = _hiding(self.salience(own.features) + 3 * telling[..., None], own.mask, 1)[..., 0].softmax(-1)
        covered = torch.stack([(weights * closest).sum(1), (weights * repeated).sum(1)], -1)
        return self.pool(self.digest(tokens), own.mask), covered


class PairHead(nn.Module):
    """Scores a note against a focus or an earlier note. `flag` is the note's kind, where that is given."""

    def __init__(self, width: int, flags: int, outputs: int) -> None:
        super().__init__()
        self.sharpness = nn.Parameter(torch.tensor([1.0, 0.2]))
        self.note_side, self.other_side = Comparison(width), Comparison(width)
        self.mix = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(4 * width, width))
        self.flags = nn.Embedding(flags, width)
        nn.init.normal_(self.flags.weight, std=0.1)
        self.standardise = nn.BatchNorm1d(_EVIDENCE, momentum=0.02)
        self.evidence = nn.Linear(_EVIDENCE, width)
        self.out = nn.Linear(width + _EVIDENCE, outputs)

    def forward(self, note: Texts, other: Texts, flag: Tensor) -> Tensor:
        return self.decide(*self.compare(note, other), flag)

    def compare(self, note: Texts, other: Texts) -> tuple[Tensor, Tensor]:
        cosines = note.directions @ other.directions.mT
        same = (note.ids[:, :, None] == other.ids[:, None]).to(cosines.dtype)
        learnt = note.features @ other.features.mT / note.features.shape[-1] ** 0.5
        scores = learnt + 10 * (self.sharpness[0] * cosines + self.sharpness[1] * same)
        note_found, note_covered = self.note_side(note, other, scores, cosines, same)
        other_found, other_covered = self.other_side(other, note, scores.mT, cosines.mT, same.mT)
        similarity = (note.gist * other.gist).sum(-1, keepdim=True)
        return torch.cat([note_found, other_found], -1), torch.cat([note_covered, other_covered, similarity], -1)

    def decide(self, found: Tensor, evidence: Tensor, flag: Tensor) -> Tensor:
        # A handful of pairs says too little about the mean to be standardised by it.
        self.standardise.train(self.training and len(evidence) >= 8)
        evidence = self.standardise(evidence)
        mixed = gelu(self.mix(found) + self.evidence(evidence) + self.flags(flag))
        logits: Tensor = self.out(torch.cat([mixed, evidence], -1))
        return logits


class SiblingHead(nn.Module):
    """Weighs each focus against the others asked with it: among like focuses, a note fits all of them a little."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.adjust = nn.Sequential(nn.Linear(3 * PAIR_SCORES + 1, width), nn.GELU(), nn.Linear(width, 1))

    def forward(self, scores: Tensor) -> Tensor:
        """From the pair head's scores for each focus, of shape (focuses, PAIR_SCORES), to a logit for each."""
        count = torch.ones_like(scores[:, :1]).sum(0).log().expand(scores.shape[0], 1)
        context = torch.cat([scores, scores - scores.mean(0), scores - scores.amax(0), count], -1)
        logits: Tensor = scores[:, 0] + self.adjust(context)[:, 0]
        return logits
