"""A trace: the questions that boards put to a judge, message by message, with their labels where those are known."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from hive_client.questions import Kind, Relation
from judge_server.questions import DeliverQuestion, PublishQuestion, RelateQuestion

FROZEN = Path(__file__).with_name("trace.jsonl")
FEWEST_MESSAGES = 4
QUESTION = TypeAdapter(PublishQuestion | DeliverQuestion | RelateQuestion)
"""Reads the body of any question."""


class Question(NamedTuple):
    name: str
    body: dict[str, Any]
    labels: Sequence[bool | Relation | None] = ()


Turn = list[Question]
"""All that is asked about one message, in order. The first question is publish."""
Script = list[Turn]
"""One run. A board asks its questions one after the other, so one client plays it."""


class Pair(BaseModel):
    message: int
    """The earlier note's place in its run."""
    same_agent: bool
    label: Relation | None = None


class Offer(BaseModel):
    kind: Kind
    focuses: list[str]
    labels: list[bool | None]


class TracedMessage(BaseModel):
    focus: str
    text: str
    source: str
    share: bool | None = None
    relate: list[Pair] = []
    deliver: Offer | None = None


class TracedRun(BaseModel):
    id: str
    goal: str
    messages: list[TracedMessage] = []

    def script(self) -> Script:
        return [list(self._questions(message)) for message in self.messages]

    def _questions(self, message: TracedMessage) -> Iterator[Question]:
        said = message.model_dump(include={"focus", "text", "source"})
        yield Question("publish", {"goal": self.goal, **said}, [message.share])
        if pairs := message.relate:
            earlier = [{"text": self.messages[pair.message].text, "same_agent": pair.same_agent} for pair in pairs]
            body = {"goal": self.goal, "later": message.text, "earlier": earlier}
            yield Question("relate", body, [pair.label for pair in pairs])
        if offer := message.deliver:
            yield Question(
                "deliver", {"note": message.text, "kind": offer.kind, "focuses": offer.focuses}, offer.labels
            )


def frozen() -> list[TracedRun]:
    return [TracedRun.model_validate_json(line) for line in FROZEN.read_bytes().splitlines()]


def publish_only(scripts: Sequence[Script]) -> list[Script]:
    return [[turn[:1] for turn in script] for script in scripts]


def thinned(scripts: Sequence[Script], step: int) -> list[Script]:
    """One message in `step`, taken evenly from the smallest to the largest, so that the mix stays the same.

    Only for a judge with no cache: one that has a cache would be asked about notes that it never saw published.
    """
    by_size = sorted((turn for script in scripts for turn in script), key=lambda turn: sum(map(characters, turn)))
    step = min(step, len(by_size) // FEWEST_MESSAGES)
    kept = {id(turn) for turn in by_size[step // 2 :: step]}
    return [thin for script in scripts if (thin := [turn for turn in script if id(turn) in kept])]


def marked(question: Question, mark: object) -> Question:
    """The same question about texts that no cache holds yet."""
    body = dict(question.body)
    for field in {"text", "note", "later"} & body.keys():
        body[field] = f"{mark}. {body[field]}"
    if "earlier" in body:
        body["earlier"] = [note | {"text": f"{mark}. {note['text']}"} for note in body["earlier"]]
    return question._replace(body=body)


def characters(question: Question) -> int:
    return sum(map(len, QUESTION.validate_python(question.body).texts()))
