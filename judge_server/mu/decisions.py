"""Recognises mu's three hive decisions and its probe, and turns each into one of our questions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ValidationError

from hive_client.errors import InvalidInput
from hive_client.inputs import shown
from hive_client.questions import KINDS, RELATIONS, SAID, Kind
from judge_server.bodies import Text
from judge_server.mu.verdicts import Choice, Verdict, YesNo
from judge_server.questions import DeliverQuestion, EarlierNote, PublishQuestion, Question, RelateQuestion

_SIGNED = re.compile(rf"(?P<agent>.{{1,100}}?) \((?:{'|'.join(KINDS)})\): ")
_MOST_NAMED = 5


class Asked(BaseModel):
    """One question of a request. mu rewords its instructions between versions, so they are not read."""

    type: str
    criteria: Any = None


class Decision(BaseModel):
    """The state that mu sends with one decision's questions."""

    declined: ClassVar[Mapping[str, Verdict]]
    """By question id, the verdict when the judge gives none. It also shows the type and options of each question."""

    def question(self) -> Question | None:
        return None

    def verdicts(self, answer: Any) -> Mapping[str, Verdict]:
        return self.declined


class Probe(Decision):
    declined: ClassVar = {"ready": YesNo(yes=True, p=1.0)}

    text: Literal["ping"]


class Publish(Decision):
    declined: ClassVar = {"share_worthy": YesNo(yes=False, p=0.0), "kind": Choice(KINDS, "other", {"other": 1.0})}

    note: Text
    goal: Text
    this_worker_focus: Text
    source: Text = SAID

    def question(self) -> Question:
        return PublishQuestion(goal=self.goal, focus=self.this_worker_focus, text=self.note, source=self.source)

    def verdicts(self, answer: Any) -> Mapping[str, Verdict]:
        return {"share_worthy": YesNo(answer.yes, answer.p), "kind": Choice(KINDS, answer.kind, answer.kinds)}


class Deliver(Decision):
    declined: ClassVar = {"useful": YesNo(yes=False, p=0.0)}

    note: Text
    focus: Text
    note_kind: Kind = "finding"

    def question(self) -> Question:
        return DeliverQuestion(note=self.note, kind=self.note_kind, focuses=[self.focus])

    def verdicts(self, answer: Any) -> Mapping[str, Verdict]:
        [delivery] = answer.answers
        return {"useful": YesNo(delivery.yes, delivery.p)}


class Relate(Decision):
    declined: ClassVar = {"relation": Choice(RELATIONS, "none", {"none": 1.0})}

    goal: Text
    earlier: Text
    later: Text

    def question(self) -> Question:
        (first, earlier), (second, later) = _unsigned(self.earlier), _unsigned(self.later)
        note = EarlierNote(text=earlier, same_agent=first is not None and first == second)
        return RelateQuestion(goal=self.goal, later=later, earlier=[note])

    def verdicts(self, answer: Any) -> Mapping[str, Verdict]:
        [related] = answer.answers
        return {"relation": Choice(RELATIONS, related.relation, related.probabilities)}


_BY_QUESTION = {id: decision for decision in (Publish, Deliver, Relate, Probe) for id in decision.declined}


def recognise(state: object, questions: Mapping[str, Asked], yes_no_type: str) -> Decision:
    """mu sends no name for a decision, so it is known by its question ids, their options and its state's keys."""
    if unknown := [id for id in questions if id not in _BY_QUESTION]:
        raise InvalidInput(
            f"cannot answer {_named(unknown)}: this judge answers only mu's hive.publish (share_worthy, kind), "
            "hive.deliver (useful) and hive.relate (relation). In mu, list it under `routes`, not `tiers`"
        )
    decision, *others = {_BY_QUESTION[id] for id in questions}
    if others:
        raise InvalidInput(f"cannot answer {_named(list(questions))} at once: they belong to different decisions")
    for id, asked in questions.items():
        _check_form(id, asked, decision.declined[id], yes_no_type)
    try:
        return decision.model_validate(state)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, ('state', *each['loc'])))}: {each['msg']}" for each in error.errors())
        raise InvalidInput(f"cannot answer {_named(list(questions))} on this state: {faults}") from error


def _check_form(id: str, asked: Asked, like: Verdict, yes_no_type: str) -> None:
    if isinstance(like, YesNo):
        if asked.type != yes_no_type:
            raise InvalidInput(f"cannot answer {id!r} of type {shown(asked.type)}: here it must be {yes_no_type!r}")
    elif asked.type != "choice" or not isinstance(asked.criteria, dict) or set(asked.criteria) != set(like.options):
        raise InvalidInput(f"cannot answer {id!r}: it must be a choice whose criteria are {', '.join(like.options)}")


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
    return ", ".join(map(shown, ids[:_MOST_NAMED])) + more


def _unsigned(note: str) -> tuple[str | None, str]:
    """The author and text of `ci (finding): text`."""
    signed = _SIGNED.match(note)
    return (signed["agent"], note[signed.end() :]) if signed else (None, note)
