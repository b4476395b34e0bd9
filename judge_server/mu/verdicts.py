"""Our verdicts as probabilities that give the same verdicts at mu's fixed bars, whatever our own bars are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_VERDICT_WEIGHT = 0.9
"""mu's highest bar, for `supersedes` across agents. What is left, 0.1, is under its lowest, 0.2."""


def _moved(p: float, *, chosen: bool) -> float:
    return _VERDICT_WEIGHT * chosen + (1 - _VERDICT_WEIGHT) * p


@dataclass(frozen=True)
class YesNo:
    yes: bool
    p: float

    def written(self, yes_no_type: str) -> dict[str, Any]:
        field = "noul" if yes_no_type == "noul" else "probability"
        return {"type": yes_no_type, field: _moved(self.p, chosen=self.yes)}


@dataclass(frozen=True)
class Choice:
    options: Sequence[str]
    choice: str
    probabilities: Mapping[Any, float]

    def written(self, yes_no_type: str) -> dict[str, Any]:
        moved = {each: _moved(self.probabilities.get(each, 0), chosen=each == self.choice) for each in self.options}
        return {"type": "choice", "choice": self.choice, "confidence": moved[self.choice], "probabilities": moved}


Verdict = YesNo | Choice
