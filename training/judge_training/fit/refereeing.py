"""From labelled runs to a referee's two files."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from hive_client.questions import RELATIONS, Relation
from hive_client.text import words
from judge_server.model import folder
from judge_server.model.passages import Pairing
from judge_training.corpus.opinions import Opinion, Opinions, key
from judge_training.fit import augment, side_by_side
from judge_training.fit.export import export_referee
from judge_training.fit.referee import from_nli
from judge_training.fit.targets import target
from judge_training.runs import Run
from judge_training.runs.questions import relate_cases

_PAIRS_AN_EPOCH: dict[Relation, int] = {"supersedes": 4600, "contradicts": 1000, "supports": 5400, "none": 3000}
_ECHOED_NOTES = 250
_BATCH = 24
_FROZEN_LAYERS = 3
_RATE = 1.5e-4


class Pair(NamedTuple):
    later: str
    earlier: str
    relation: Relation
    opinion: Opinion | None = None


def make_referee(
    epochs: Sequence[Sequence[Run]],
    opinions: Opinions,
    base: str,
    window: int,
    out: Path,
    on_step: Callable[[int, int], None],
) -> None:
    """`base` is a DeBERTa-v3 NLI model. After a kill, the same call carries on."""
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    texts = {message.text for runs in epochs for run in runs for message in run.messages}
    referee, tokenizer = from_nli(base, texts, window)
    chance, pairing = random.Random(0), Pairing(tokenizer, window)

    def example(pair: Pair) -> side_by_side.Example:
        ids = pairing(pair.later, pair.earlier).ids
        return side_by_side.Example(ids, target(pair.relation, RELATIONS, pair.opinion))

    batches = [
        batch
        for runs in epochs
        for batch in side_by_side.batches(map(example, draw_pairs(runs, opinions, chance)), _BATCH, chance)
    ]
    side_by_side.train(
        referee, batches, rate=_RATE, frozen_layers=_FROZEN_LAYERS, checkpoint=out / "checkpoint.pt", on_step=on_step
    )
    # How common each relation is comes from the relate head. The referee adds only what the two texts show.
    referee.cpu().out.bias.data -= torch.cat([batch.targets for batch in batches]).sum(0).log()
    export_referee(referee, [batch.ids for batch in batches[:8]], out)
    (out / folder.REFEREE_TOKENIZER).write_bytes(tokenizer.encode())


def draw_pairs(runs: Sequence[Run], opinions: Opinions, chance: random.Random) -> list[Pair]:
    """Nearly balanced. Unrelated pairs are those that look most related, since the referee is shown no others."""
    names = augment.names_in(runs)
    pairs = [
        Pair(case.later, earlier.text, label, opinions.get(case.run, {}).get(key(case.message, "relate", other)))
        for case in relate_cases(augment.varied(run, names, chance) for run in runs)
        for other, earlier, label in zip(case.earlier_ids, case.earlier, case.labels, strict=True)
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
