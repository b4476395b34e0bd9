"""What a server answered: how right it was, and whether load changed it."""

import json
from collections.abc import Sequence
from typing import Any

from benchmarks.peers.client import Exchange


def verdicts(exchange: Exchange) -> list[Any]:
    """One for each of the question's labels. For publish, the kind follows."""
    answer = json.loads(exchange.body)
    if exchange.question.name == "publish":
        return [answer["yes"], answer["kind"]]
    return [each["yes" if exchange.question.name == "deliver" else "relation"] for each in answer["answers"]]


def changed(before: Sequence[Exchange], after: Sequence[Exchange]) -> str:
    """Among the questions that are in both."""
    first = {id(exchange.question): verdicts(exchange) for exchange in before}
    pairs = [
        pair
        for exchange in after
        if id(exchange.question) in first
        for pair in zip(first[id(exchange.question)], verdicts(exchange), strict=True)
    ]
    return f"{sum(one != other for one, other in pairs):,} of {len(pairs):,}"


def f1(exchanges: Sequence[Exchange], name: str) -> str:
    """For relate, the mean over the relations that the labels hold. Blank if there are no labels."""
    from sklearn.metrics import f1_score

    pairs = [
        (label, verdict)
        for exchange in exchanges
        if exchange.question.name == name
        for label, verdict in zip(exchange.question.labels, verdicts(exchange), strict=False)
        if label is not None
    ]
    if not pairs:
        return ""
    truth, given = zip(*pairs, strict=True)
    classes = sorted(set(truth)) if name == "relate" else [True]
    return f"{f1_score(truth, given, labels=classes, average='macro', zero_division=0):.3f}"
