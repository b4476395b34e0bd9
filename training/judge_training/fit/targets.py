"""What a network is taught for one question: its label, blended with the teacher's opinion where there is one."""

from collections.abc import Sequence

from judge_training.corpus.opinions import Opinion

YES_OR_NO = (False, True)

Target = list[float]
"""A probability for each label. All are zero if nothing is known."""

_SMOOTHING = 0.03
_TRUST = 0.7


def target(label: object, labels: Sequence[object], opinion: Opinion | None = None) -> Target:
    if label is None and not opinion:
        return [0.0] * len(labels)
    trust = 1.0 if label is None else _TRUST if opinion else 0.0
    blend = (
        (1 - trust) * (name == label) + trust * p for name, p in zip(labels, opinion or [0] * len(labels), strict=True)
    )
    return [(1 - _SMOOTHING) * p + _SMOOTHING / len(labels) for p in blend]
