"""Finds labels that length or a single word predicts too well. A judge would learn that, and not the meaning."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sklearn.metrics import roc_auc_score

from hive_client.questions import KINDS, RELATIONS, SAID
from judge_training.runs import Run
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases

LENGTH_AUC = 0.8
"""On real agents' text, length alone gives share an AUC above 0.9. The corpus must be harder than that."""
WORD_AUC = 0.7


def shortcuts(runs: Sequence[Run]) -> list[str]:
    """A line for each label that is too easy."""
    found = []
    for label, rows in _labels(runs):
        truth = [true for _, true in rows]
        if len(set(truth)) < 2:
            continue
        by_length = roc_auc_score(truth, [len(text) for text, _ in rows])
        if max(by_length, 1 - by_length) > LENGTH_AUC:
            found.append(f"length predicts {label} with an AUC of {max(by_length, 1 - by_length):.2f}")
        word, by_word = _most_telling_word(rows)
        if by_word > WORD_AUC:
            found.append(f"the word {word!r} predicts {label} with an AUC of {by_word:.2f}")
    return found


def _labels(runs: Sequence[Run]) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
    prose = [case for case in publish_cases(runs) if case.source == SAID]
    yield "share", [(case.text, case.share) for case in prose if case.share is not None]
    for kind in KINDS:
        yield kind, [(case.text, case.kind == kind) for case in prose if case.share and case.kind]
    sent = [pair for case in deliver_cases(runs) for pair in zip(case.focuses, case.labels, strict=True)]
    yield "deliver, from the focus alone,", [(focus, label) for focus, label in sent if label is not None]
    related = [(case.later, label) for case in relate_cases(runs) for label in case.labels if label]
    for relation in RELATIONS:
        yield f"{relation}, from the later note alone,", [(later, label == relation) for later, label in related]


def _most_telling_word(rows: Sequence[tuple[str, bool]]) -> tuple[str, float]:
    totals = Counter(true for _, true in rows)
    uses = Counter((word, true) for text, true in rows for word in set(re.findall(r"[a-z']+", text.lower())))
    gaps = {word: abs(uses[word, True] / totals[True] - uses[word, False] / totals[False]) for word, _ in uses}
    word = max(gaps, key=gaps.__getitem__)
    return word, 0.5 + gaps[word] / 2
