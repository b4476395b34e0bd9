"""Which runs a retraining learns from, which fit its bars, and which prove it. No run does two of these."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from hive_client.errors import InvalidInput
from judge_server.model.tokens import FOCUS_TOKENS, NOTE_TOKENS
from judge_training.corpus import Splits
from judge_training.retraining.checks import class_counts, refuse_own_guesses, thin_classes
from judge_training.runs import Run
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases
from judge_training.runs.slots import CLASSES, QUESTIONS, Question, Slot, is_unbiased, keeping, labelled_slots

TOKEN_BUDGET = 700_000
MOST_EPOCHS = 4
NEW_BASE_EPOCHS = 3
HELD_OUT = 0.2
"""The share of the labels that proves the model. As many again fit its bars, if that is enough to do so."""
ENOUGH_FOR_BARS = 30
"""Labels of each class of a question."""
CORPUS_TEST_RUNS = 150
"""Both judges answer all of them, which for the whole split would take longer than a small training."""

_CHARS_PER_TOKEN = 3.5
_FEWEST_SOURCES = 3
_FEWEST_TO_PROVE = 5


@dataclass(frozen=True)
class Plan:
    epochs: list[list[Run]]
    """The user's runs, each time with other corpus runs."""
    calibration: list[Run]
    own_test: list[Run]
    corpus_test: list[Run]
    own: Splits
    """How the user's runs were divided."""
    tokens: int
    """An estimate of how many are trained on in all."""
    warnings: list[str]


def make_plan(
    runs: Sequence[Run], corpus: Splits, *, new_base: bool = False, epochs: int | None = None, seed: int = 0
) -> Plan:
    """A `new_base` has never seen the corpus, and learns all of it. A judge is only reminded of a sample."""
    slots = labelled_slots(runs)
    if not slots:
        raise InvalidInput("these runs have no labels, and a judge's own guesses are none; run `hive-judge label`")
    refuse_own_guesses(slots)
    own, warnings = _split(slots)
    ids = {run.id for run in runs}
    corpus = Splits(*([run for run in part if run.id not in ids] for part in corpus))
    if new_base:
        mixed = [[*own.train, *corpus.train]] * (epochs or NEW_BASE_EPOCHS)
    else:
        mixed = list(_mixed(own.train, corpus.train, epochs, seed))
    tokens = sum(map(_tokens, mixed))
    if len(own.test) < _FEWEST_TO_PROVE:
        warnings.append(f"only {len(own.test)} of your runs could be held out, which proves little; label more runs")
    fitted = _questions_with_enough(own.calibration)
    if borrowed := [question for question in QUESTIONS if question not in fitted]:
        instead = "corpus runs make them up" if new_base else "they stay as they are"
        warnings.append(f"too few held-out labels to fit the bars of {', '.join(borrowed)}; {instead}")
    calibration = [*own.calibration, *_corpus_calibration(corpus.calibration, own.calibration, fitted)]
    if not new_base:
        # Fitted to the corpus again, a judge's bars would undo what it has just learnt of the user's text.
        calibration = keeping(calibration, lambda slot: slot.question in fitted)
    corpus_test = random.Random(0).sample(corpus.test, min(CORPUS_TEST_RUNS, len(corpus.test)))
    return Plan(mixed, calibration, own.test, corpus_test, own, tokens, [*warnings, *thin_classes(own.train)])


def _split(slots: Sequence[Slot]) -> tuple[Splits, list[str]]:
    groups, warnings = _grouped(slots, by_source=True), []
    if len(groups) < _FEWEST_SOURCES and len(by_run := _grouped(slots, by_source=False)) > len(groups):
        warnings.append("your runs have too few sources to hold one out, so held-out runs are like those learnt from")
        groups = by_run
    test, calibration = _take(groups, HELD_OUT * len(slots)), _take(groups, HELD_OUT * len(slots))
    train = [slot for group in groups for slot in group]
    # Labels that were picked for being hard would push every bar up.
    for_bars = _unseen([slot for slot in calibration if is_unbiased(slot)], train)
    if not _questions_with_enough(for_bars):
        train, calibration, for_bars = train + calibration, [], []
    return Splits(_runs_of(train), for_bars, _unseen(test, train + calibration)), warnings


def _grouped(slots: Sequence[Slot], *, by_source: bool) -> list[list[Slot]]:
    """In an order that depends on names alone, so that more labels seldom move a run to another part."""
    groups: dict[str, list[Slot]] = {}
    names: dict[str, str] = {}
    for slot in slots:
        name = names.setdefault(slot.run.id, (by_source and slot.run.source) or slot.run.id)
        groups.setdefault(name, []).append(slot)
    return [groups[name] for name in sorted(groups, key=lambda name: hashlib.sha256(ascii(name).encode()).digest())]


def _take(groups: list[list[Slot]], wanted: float) -> list[Slot]:
    """Remove whole groups with about this many labels: at least one, but never the last."""
    taken: list[Slot] = []
    for group in list(groups):
        if len(taken) < wanted and len(taken) + len(group) <= 1.5 * wanted and len(groups) > 1:
            taken += group
            groups.remove(group)
    if not taken and len(groups) > 1:
        groups.remove(taken := min(groups, key=len))
    return taken


def _unseen(slots: Sequence[Slot], used: Sequence[Slot]) -> list[Run]:
    """The runs of these labels, with these labels alone, less those whose message is `used` elsewhere."""
    texts = {slot.message.text for slot in used}
    wanted = {(slot.run.id, slot.message.id, slot.key) for slot in slots if slot.message.text not in texts}
    return keeping(_runs_of(slots), lambda slot: (slot.run.id, slot.message.id, slot.key) in wanted)


def _runs_of(slots: Sequence[Slot]) -> list[Run]:
    return list({id(slot.run): slot.run for slot in slots}.values())


def _questions_with_enough(runs: Sequence[Run]) -> list[Question]:
    counts = class_counts(runs)
    return [name for name in QUESTIONS if all(counts[name, label] >= ENOUGH_FOR_BARS for label in CLASSES[name])]


def _corpus_calibration(corpus: list[Run], own: list[Run], fitted: list[Question]) -> list[Run]:
    """Where the user's labels are enough, the corpus adds half as many; elsewhere, all that it has."""
    counts = class_counts(own)
    room = {name: sum(counts[name, label] for label in CLASSES[name]) // 2 for name in fitted}

    def fits(slot: Slot) -> bool:
        if slot.question in room:
            room[slot.question] -= 1
        return room.get(slot.question, 0) >= 0

    return keeping(corpus, fits) if fitted else corpus


def _mixed(own: list[Run], corpus: list[Run], epochs: int | None, seed: int) -> Iterator[list[Run]]:
    """Half of each epoch is corpus runs, or as little as a quarter where the budget is short. No label is dropped."""
    size = _tokens(own)
    epochs = epochs or max(1, min(MOST_EPOCHS, TOKEN_BUDGET // (2 * size)))
    reminder = max(size / 3, min(size, TOKEN_BUDGET / epochs - size))
    supply = cycle(random.Random(seed).sample(corpus, len(corpus)))
    for _ in range(epochs):
        added: list[Run] = []
        tokens = 0
        while tokens < reminder and len(added) < len(corpus):
            added.append(next(supply))
            tokens += _tokens(added[-1:])
        yield [*own, *added]


def _tokens(runs: Sequence[Run]) -> int:
    return sum(
        2 + min(limit, round(len(text) / _CHARS_PER_TOKEN)) for run in runs for text, limit in _texts(run).items()
    )


def _texts(run: Run) -> dict[str, int]:
    """Each text that the run's labels need, with the most tokens read of it. One delivery needs every sibling."""
    deliveries = deliver_cases([run])
    notes = [case.text for case in publish_cases([run])] + [case.note for case in deliveries]
    for case in relate_cases([run]):
        notes += [case.later, *(note.text for note, label in zip(case.earlier, case.labels, strict=True) if label)]
    return {focus: FOCUS_TOKENS for case in deliveries for focus in case.focuses} | dict.fromkeys(notes, NOTE_TOKENS)
