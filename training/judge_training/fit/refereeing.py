"""From labelled runs to a referee's two files."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from hive_client.questions import RELATIONS, Relation
from hive_client.text import words
from judge_server.model import folder
from judge_server.model.passages import Pairing
from judge_server.model.tokens import Window
from judge_training.fit import augment, loop
from judge_training.fit.export import export_referee
from judge_training.fit.losses import SMOOTHING
from judge_training.fit.network import has_fast_bfloat16
from judge_training.fit.referee import Referee, from_nli
from judge_training.runs import Run
from judge_training.runs.questions import relate_cases

_PAIRS_AN_EPOCH: dict[Relation, int] = {"supersedes": 4600, "contradicts": 1000, "supports": 5400, "none": 3000}
_ECHOED_NOTES = 250
_BATCH = 20
_PADDING = 8
_FROZEN_LAYERS = 3
_RATE = 1.5e-4


class Pair(NamedTuple):
    later: str
    earlier: str
    relation: Relation


class _Batch(NamedTuple):
    ids: Tensor
    labels: Tensor


def make_referee(
    epochs: Sequence[Sequence[Run]], base: str, window: int, out: Path, on_step: Callable[[int, int], None]
) -> None:
    """`base` is a DeBERTa-v3 NLI model. After a kill, the same call carries on."""
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    texts = {message.text for runs in epochs for run in runs for message in run.messages}
    referee, tokenizer = from_nli(base, texts, window)
    chance, pairing = random.Random(0), Pairing(tokenizer, window)
    batches = [batch for runs in epochs for batch in _batches(draw_pairs(runs, chance), pairing, chance)]
    for name, weights in referee.encoder.named_parameters():
        weights.requires_grad_((loop.layer_of(name) or 0) >= _FROZEN_LAYERS)
    checkpoint = out / "checkpoint.pt"
    loop.fit(
        referee.to("cuda" if torch.cuda.is_available() else "cpu"),
        batches,
        _loss,
        encoder_rate=_RATE,
        head_rate=_RATE,
        seed=0,
        checkpoint=checkpoint,
        on_step=on_step,
    )
    # How common each relation is comes from the relate head. The referee adds only what the two texts show.
    counts = Counter(label for batch in batches for label in batch.labels.tolist())
    referee.cpu().out.bias.data -= torch.tensor([counts[index] + 1.0 for index in range(len(RELATIONS))]).log()
    export_referee(referee, [batch.ids for batch in batches[:8]], out)
    (out / folder.REFEREE_TOKENIZER).write_bytes(tokenizer.encode())


def draw_pairs(runs: Sequence[Run], chance: random.Random) -> list[Pair]:
    """Nearly balanced. Unrelated pairs are those that look most related, since the referee is shown no others."""
    names = augment.names_in(runs)
    pairs = [
        Pair(case.later, earlier.text, label)
        for case in relate_cases(augment.varied(run, names, chance) for run in runs)
        for earlier, label in zip(case.earlier, case.labels, strict=True)
        if label
    ]
    vocabulary = cache(words)

    def likeness(pair: Pair) -> float:
        later, earlier = vocabulary(pair.later), vocabulary(pair.earlier)
        return float(len(later & earlier) / (1 + len(later) * len(earlier)) ** 0.5)

    pairs.sort(key=lambda pair: -chance.random() * (likeness(pair) ** 2 if pair.relation == "none" else 1))
    drawn = [
        pair for name, count in _PAIRS_AN_EPOCH.items() for pair in [p for p in pairs if p.relation == name][:count]
    ]
    notes = [note for note in dict.fromkeys(pair.earlier for pair in pairs) if augment.is_one_claim(note)]
    notes = chance.sample(notes, min(_ECHOED_NOTES, len(notes)))
    return drawn + [Pair(echo, note, relation) for note in notes for echo, relation in augment.echoes(note, chance)]


def _batches(pairs: Sequence[Pair], pairing: Pairing, chance: random.Random) -> Iterator[_Batch]:
    def width(window: Window) -> int:
        return len(window) + -len(window) % _PADDING

    rows = [(pairing(pair.later, pair.earlier).ids, pair.relation) for pair in pairs]
    rows.sort(key=lambda row: (width(row[0]), chance.random()))
    starts = range(0, len(rows), _BATCH)
    for start in chance.sample(starts, len(starts)):
        windows, relations = zip(*rows[start : start + _BATCH], strict=True)
        ids = [[*window, *[0] * (width(windows[-1]) - len(window))] for window in windows]
        yield _Batch(torch.tensor(ids), torch.tensor(list(map(RELATIONS.index, relations))))


def _loss(referee: Referee, batch: _Batch) -> Tensor:
    device = referee.distances.device
    ids = batch.ids.to(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
        logits = referee(ids, ids > 0)
    return cross_entropy(logits, batch.labels.to(device), label_smoothing=SMOOTHING)
