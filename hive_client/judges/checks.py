"""Turns whatever a judge returned, object or JSON, into a well-formed answer or a `JudgeError`."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

from hive_client.errors import JudgeError
from hive_client.inputs import shown
from hive_client.questions import KINDS, RELATIONS, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related
from hive_client.text import clip, mask

Label = TypeVar("Label", bound=str)


def publish_answer(raw: object) -> PublishAnswer:
    common = _common(raw)
    return PublishAnswer(
        yes=_verdict(raw) and not common["unsure"],
        p=_probability(_field(raw, "p")),
        kind=_label(_field(raw, "kind"), KINDS),
        kinds=_distribution(_field(raw, "kinds"), KINDS),
        **common,
    )


def deliver_answer(raw: object, count: int) -> DeliverAnswer:
    common = _common(raw)
    answers = [
        Delivery(_verdict(each) and not common["unsure"], _probability(_field(each, "p")))
        for each in _answers(raw, count)
    ]
    return DeliverAnswer(answers=answers, **common)


def relate_answer(raw: object, count: int) -> RelateAnswer:
    common, answers = _common(raw), []
    for each in _answers(raw, count):
        relation = _label(_field(each, "relation"), RELATIONS)
        probabilities = _distribution(_field(each, "probabilities"), RELATIONS)
        answers.append(Related("none" if common["unsure"] else relation, probabilities))
    return RelateAnswer(answers=answers, **common)


def loggable(text: object) -> str:
    """A judge's own words, such as an error, fit to store."""
    return clip(mask(str(text)), 300)


def _field(raw: object, name: str) -> Any:
    return raw.get(name) if isinstance(raw, Mapping) else getattr(raw, name, None)


def _common(raw: object) -> dict[str, Any]:
    unsure = _field(raw, "unsure")
    return {
        "model": loggable(_field(raw, "model") or ""),
        "truncated": bool(_field(raw, "truncated")),
        "unsure": loggable(unsure) if unsure else None,
    }


def _answers(raw: object, count: int) -> Sequence[object]:
    answers = _field(raw, "answers")
    if not isinstance(answers, Sequence) or len(answers) != count:
        raise _malformed(f"a list of {count} answers", answers)
    return answers


def _verdict(raw: object) -> bool:
    if (yes := _field(raw, "yes")) not in (True, False):
        raise _malformed("true or false for `yes`", yes)
    return bool(yes)


def _probability(value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not (value <= 1 and not value < 0):
        raise _malformed("a probability from 0 to 1", value)
    return float(value)


def _label(value: object, labels: Sequence[Label]) -> Label:
    for label in labels:
        if label == value:
            return label
    raise _malformed(f"one of {', '.join(labels)}", value)


def _distribution(value: object, labels: Sequence[Label]) -> dict[Label, float]:
    if not isinstance(value, Mapping):
        raise _malformed("a probability for each label", value)
    return {_label(label, labels): _probability(p) for label, p in value.items()}


def _malformed(expected: str, value: object) -> JudgeError:
    return JudgeError(f"malformed answer: expected {expected}, got {shown(value)}")
