"""A run and its messages, as docs/runs.md describes them. A label of None is unknown."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from hive_client.questions import KINDS, SAID, Kind, Relation

FORMAT = 1
ABSENT = ""
"""In a message's `focuses`, an agent that had not yet joined, or had left."""

Label = bool | Kind | Relation


def spelt_plainly(label: object) -> object:
    """`Dead End` and `dead-end` are `dead_end`; an empty cell is unknown."""
    if isinstance(label, str):
        return re.sub(r"[\s-]+", "_", label.strip().lower()) or None
    return label


_Plain = BeforeValidator(spelt_plainly)


class _Record(BaseModel):
    # Fields that this release does not know are kept, so that saving a run again loses nothing.
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class Guess(_Record):
    """What a judge answered. It is never a label."""

    verdict: Annotated[Label, _Plain]
    p: float = Field(ge=0, le=1)
    """The probability that the judge gave to this verdict."""
    model: str = ""


class Origin(_Record):
    """Where one label came from."""

    by: str
    random: bool = False
    """The question was drawn by lot, not picked for what it would teach."""


class Message(_Record):
    id: int
    agent: str
    source: str = SAID
    text: str
    share: Annotated[bool | None, _Plain] = None
    kind: Annotated[Kind | None, _Plain] = None
    deliver: dict[str, Annotated[bool | None, _Plain]] | None = None
    """By receiver. One that is not listed is unknown."""
    relate: dict[int, Annotated[Relation | None, _Plain]] | None = None
    """By the id of an earlier note. One that is not listed is `none`."""
    focuses: dict[str, str] | None = None
    """Those focuses that, when this was judged, were not the ones in the run's `agents`. See `ABSENT`."""
    guesses: dict[str, Guess] | None = None
    """By question: `share`, `kind`, `deliver:RECEIVER` or `relate:ID`."""
    origins: dict[str, Origin] | None = None
    """By question, as `guesses`. One with no label was looked at, and could not be told."""

    @field_validator("source", mode="before")
    @classmethod
    def _said_unless_named(cls, source: object) -> object:
        return source or SAID

    @property
    def is_note(self) -> bool:
        """Labelled as shared or, where that is unknown, carrying labels that only a note has."""
        return bool(self.deliver or self.relate) if self.share is None else self.share

    @property
    def note_kind(self) -> Kind:
        """Its kind in a deliver question: as labelled, else as judged, else a finding. Never `other`."""
        guess = (self.guesses or {}).get("kind")
        given = (self.kind, guess.verdict if guess else None)
        return next((kind for label in given for kind in KINDS if label == kind != "other"), "finding")

    def relation_to(self, earlier: "Message") -> Relation | None:
        if self.relate is None:
            return None
        return self.relate.get(earlier.id, "none" if earlier.share else None)


class Run(_Record):
    format: int = FORMAT
    id: str
    goal: str
    labelled_by: str | None = None
    source: str | None = None
    """Where the run was taken from."""
    agents: dict[str, str]
    """Each agent's focus, by name."""
    messages: list[Message]
    question: Literal["publish", "deliver", "relate"] | None = None
    """Set if this is no real run, but a single question about its last message."""

    def focus_of(self, agent: str, message: Message) -> str:
        return (message.focuses or {}).get(agent, self.agents[agent])

    def is_present(self, agent: str, message: Message) -> bool:
        return agent == message.agent or (message.focuses or {}).get(agent) != ABSENT

    @field_validator("format", mode="before")
    @classmethod
    def _current_unless_given(cls, version: object) -> object:
        return FORMAT if version is None else version

    @field_validator("format")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError(f"this release reads runs up to format {FORMAT}; upgrade hive-judge")
        return version

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        seen: set[int] = set()
        for index, message in enumerate(self.messages):
            field = f"messages[{index}]"
            if message.id in seen:
                raise ValueError(f"{field}.id: {message.id} is used twice")
            if message.agent not in self.agents:
                raise ValueError(f"{field}.agent: {message.agent!r} is not in `agents`")
            if strangers := set(message.deliver or ()).difference(self.agents):
                raise ValueError(f"{field}.deliver: {min(strangers)!r} is not in `agents`")
            if missing := set(message.relate or ()) - seen:
                raise ValueError(f"{field}.relate: {min(missing)} is not the id of an earlier message")
            seen.add(message.id)
        return self
