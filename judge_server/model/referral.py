"""When a pair of notes goes to the referee, and how much its answer counts."""

from dataclasses import dataclass

from hive_client.questions import RELATIONS
from judge_server.model.verdicts import Floats, Scaling


@dataclass(frozen=True)
class Referral:
    """The relate head is good at telling whether two notes are related, and the slower referee at telling how.

    A model's calibration is fitted with these values. The defaults are those of every folder of format 2.
    """

    window: int = 128
    """The tokens that the referee reads."""
    unrelated: float = 0.75
    """A pair that the head finds likelier than this to be `none` is not referred."""
    doubt: float = 0.08
    """Nor is one that it finds less likely than this to be a reversal."""
    head_weight: float = 0.7
    referee_weight: float = 0.9

    def is_needed(self, head: Floats) -> bool:
        chances = dict(zip(RELATIONS, Scaling().probabilities(head).tolist(), strict=True))
        return bool(chances["none"] <= self.unrelated and chances["supersedes"] + chances["contradicts"] >= self.doubt)

    def combined(self, head: Floats, referee: Floats) -> Floats:
        return self.head_weight * head + self.referee_weight * referee
