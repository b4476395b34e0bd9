"""The three questions that a judge answers, and the shape of its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

Kind = Literal["finding", "dead_end", "decision", "blocker", "other"]
Relation = Literal["supersedes", "contradicts", "supports", "none"]

KINDS: tuple[Kind, ...] = get_args(Kind)
RELATIONS: tuple[Relation, ...] = get_args(Relation)

SAID = "said"
"""The source of an agent's own words. Any other source names the tool whose result the text is."""

MAX_FOCUSES = 64
MAX_EARLIER = 64


def retires(relation: str | None, *, same_agent: bool) -> bool:
    """The board's rule: an agent that contradicts itself has changed its mind."""
    return relation == "supersedes" or (relation == "contradicts" and same_agent)


@dataclass(frozen=True, kw_only=True)
class Answer:
    model: str = ""
    truncated: bool = False
    unsure: str | None = None
    """Why the text is outside what the model knows. The verdict is then no."""


@dataclass(frozen=True, kw_only=True)
class PublishAnswer(Answer):
    yes: bool
    p: float
    kind: Kind
    kinds: Mapping[Kind, float]


@dataclass(frozen=True)
class Delivery:
    yes: bool
    p: float


@dataclass(frozen=True, kw_only=True)
class DeliverAnswer(Answer):
    answers: Sequence[Delivery]
    """One per focus, in the order asked."""


@dataclass(frozen=True)
class Earlier:
    text: str
    same_agent: bool
    """True picks the lower bar for `supersedes`."""


@dataclass(frozen=True)
class Related:
    relation: Relation
    probabilities: Mapping[Relation, float]


@dataclass(frozen=True, kw_only=True)
class RelateAnswer(Answer):
    answers: Sequence[Related]
    """One per earlier note, in the order asked."""


class Judge(Protocol):
    """Anything that answers the three questions. Verdicts are final: callers apply no bars of their own."""

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        """Is this message worth sharing, and of what kind?"""

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        """Does this note matter to the agents with these focuses?"""

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        """What does the later note do to each earlier one?"""
