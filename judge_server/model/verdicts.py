"""From a model's raw scores to calibrated probabilities, and from those to verdicts. Bars are applied only here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hive_client.errors import InvalidInput
from hive_client.questions import KINDS, RELATIONS, SAID, Kind, Relation, retires

Floats = NDArray[np.float32]

_RARER_KINDS: tuple[Kind, ...] = ("dead_end", "decision", "blocker")
_USUAL_CHARS, _LONG_CHARS = 200, 900


@dataclass(frozen=True)
class Bars:
    """The least probability at which each verdict is given."""

    share: float = 0.5
    finding: float = 0.01
    """Of a note's four kinds. Long technical text always looks a little like a finding."""
    decision: float = 0.5
    deliver: float = 0.5
    supersedes_own: float = 0.5
    supersedes_long: float = 0.9
    """For an agent's own notes, when the referee could read only part of them."""
    supersedes_across: float = 0.9
    supersedes_long_across: float = 0.01
    """The same for another agent's notes. It counts only where it is above `supersedes_across`."""
    contradicts: float = 0.7
    supports: float = 0.5

    def __post_init__(self) -> None:
        for name, bar in vars(self).items():
            if not 0 < bar <= 1:
                raise InvalidInput(f"the bar {name} must be above 0 and at most 1, not {bar}")

    def overridden(self, bars: Mapping[str, float]) -> Self:
        names = [field.name for field in fields(self)]
        if unknown := sorted(set(bars) - set(names)):
            raise InvalidInput(f"there is no bar named {unknown[0]!r}; the bars are {', '.join(names)}")
        return replace(self, **bars)

    def kind(self, kinds: Mapping[Kind, float], *, shared: bool, source: str) -> Kind:
        """A shared message gets its likeliest kind of note, so that a yes is never `other`."""
        kind = max((kind for kind in KINDS if kind != "other" or not shared), key=kinds.__getitem__)
        if kind == "finding" and kinds[kind] < self.finding * (1 - kinds["other"]):
            kind = max(_RARER_KINDS, key=kinds.__getitem__)
        if kind == "decision" and (kinds[kind] < self.decision or source != SAID):
            return "finding"
        return kind

    def relation(self, probabilities: Mapping[Relation, float], *, same_agent: bool, in_part: bool = False) -> Relation:
        relation = max(RELATIONS, key=probabilities.__getitem__)
        bars = {
            "supersedes": self.supersedes_own if same_agent else self.supersedes_across,
            "contradicts": self.contradicts,
            "supports": self.supports,
            "none": 0.0,
        }
        bar = bars[relation]
        if in_part and retires(relation, same_agent=same_agent):
            bar = max(bar, self.supersedes_long if same_agent else self.supersedes_long_across)
        return relation if probabilities[relation] >= bar else "none"


@dataclass(frozen=True)
class Scaling:
    """Calibration for one question: softmax(scale * logits + shifts). A yes/no question has the logits (0, score)."""

    scale: float = 1.0
    shifts: tuple[float, ...] = (0.0,)

    def probabilities(self, logits: Floats) -> NDArray[np.float64]:
        scaled = self.scale * logits.astype(np.float64) + self.shifts
        odds = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    share: Scaling = Scaling()
    kind: Scaling = Scaling()
    deliver: Scaling = Scaling()
    relate: Scaling = Scaling()
    length: float = 0.0
    """The corpus hides that agents' long messages are more often worth sharing. This puts some of that back."""

    def for_length(self, chars: int) -> float:
        """What is added to the share logit of prose. A short message loses nothing."""
        return self.length * math.log(min(max(chars, _USUAL_CHARS), _LONG_CHARS) / _USUAL_CHARS)
