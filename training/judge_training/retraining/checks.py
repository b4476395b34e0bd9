"""Whether a set of labels is fit to learn from."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hive_client.errors import InvalidInput
from judge_training.runs import Run
from judge_training.runs.slots import CLASSES, MODEL, QUESTIONS, Slot, labelled_slots, spelt

FEWEST_TO_LEARN = 10
_SUSPECT_AGREEMENT = 20


def refuse_own_guesses(slots: Sequence[Slot]) -> None:
    """A judge that learns from its own answers only grows surer of its mistakes."""
    agreement: dict[str | None, Counter[bool]] = {}
    for slot in slots:
        by = slot.origin.by if slot.origin else slot.run.labelled_by
        names = {"judge", "hive-judge", slot.guess.model.lower() if slot.guess else ""} - {""}
        if by and by.lower().removeprefix(MODEL) in names:
            raise InvalidInput(
                f"run {slot.run.id}, message {slot.message.id}: its label is the judge's own guess (by {by!r}); "
                "remove such labels, and label with `hive-judge label`"
            )
        # A label with an origin came through `label`, which shows no guess beforehand.
        if slot.guess and not slot.origin:
            for group in (slot.run.id, None):
                agreement.setdefault(group, Counter())[slot.label == slot.guess.verdict] += 1
    for run, counts in agreement.items():
        if counts[True] >= _SUSPECT_AGREEMENT and not counts[False]:
            raise InvalidInput(
                f"all {counts[True]} labels{f' of run {run}' if run else ''} equal the judge's own guesses, and look "
                "copied from them; if somebody did check each one, remove the `guesses` fields"
            )


def thin_classes(runs: Iterable[Run]) -> list[str]:
    """One warning for each question that has a class with too few labels."""
    counts = class_counts(runs)
    warnings = []
    for question in QUESTIONS:
        # `label` asks no kind of a private message, so more labelling would never fill `other`.
        thin = [label for label in CLASSES[question] if label != "other" and counts[question, label] < FEWEST_TO_LEARN]
        if thin:
            listed = ", ".join(f"{spelt(label)} ({counts[question, label]})" for label in thin)
            warnings.append(f"{question}: too few of your labels to learn {listed}; each needs {FEWEST_TO_LEARN}")
    return warnings


def class_counts(runs: Iterable[Run]) -> Counter[tuple[str, object]]:
    return Counter((slot.question, slot.label) for slot in labelled_slots(runs))
