"""Any judge that speaks System One, asked under the question ids and state keys that mu uses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from hive_client.errors import InvalidInput, JudgeError
from hive_client.inputs import checked_count, shown
from hive_client.judges import checks
from hive_client.judges.deadline import in_threads
from hive_client.judges.transport import JsonEndpoint
from hive_client.questions import SAID, DeliverAnswer, Delivery, Earlier, Kind, PublishAnswer, RelateAnswer, Related

BARS = {
    "share": 0.8,
    "decision": 0.6,
    "deliver": 0.8,
    "supersedes_own": 0.6,
    "supersedes_across": 0.9,
    "contradicts": 0.6,
    "supports": 0.6,
}

_PATH = "/v1/systemone"
_PUBLISH = {
    "share_worthy": {
        "type": "noul",
        "instructions": "One of the agents working on `goal` wrote `note`. Would the others gain by reading it?",
    },
    "kind": {
        "type": "choice",
        "instructions": "Which of these describes `note` best?",
        "criteria": {
            "finding": "It reports something learned about the task",
            "dead_end": "It reports an attempt or a suspicion that came to nothing",
            "decision": "It settles something that binds the whole team",
            "blocker": "It reports an obstacle that holds up the work",
            "other": "It is a plan, a status update or small talk",
        },
    },
}
_DELIVER = {
    "useful": {
        "type": "noul",
        "instructions": "An agent's task is `focus`. Would reading `note` help it with that task?",
    }
}
_RELATE = {
    "relation": {
        "type": "choice",
        "instructions": "These are two signed notes from work on `goal`. How does `later` bear on `earlier`?",
        "criteria": {
            "supersedes": "`earlier` is now out of date or shown to be wrong, and `later` accounts for the change",
            "contradicts": "Only one of them can be true, and `later` does not account for the difference",
            "supports": "`later` agrees with `earlier`, or backs it up",
            "none": "`later` has no bearing on whether `earlier` holds",
        },
    }
}


class SystemOneJudge:
    """A `Judge` over `POST /v1/systemone`. Its probabilities become verdicts at `BARS`, which `bars` can override.

    Each focus and each earlier note takes a request, `concurrency` at a time, and `timeout` is for one request.
    """

    def __init__(
        self,
        url: str,
        *,
        key: str | None = None,
        model: str = "jev-latest",
        bars: Mapping[str, float] | None = None,
        concurrency: int = 4,
        timeout: float = 10.0,
    ) -> None:
        self.bars = {**BARS, **(bars or {})}
        for name, bar in self.bars.items():
            if name not in BARS:
                raise InvalidInput(f"there is no bar named {shown(name)}; the bars are {', '.join(BARS)}")
            if not isinstance(bar, int | float) or not 0 < bar <= 1:
                raise InvalidInput(f"the bar {name} must be above 0 and at most 1, not {shown(bar)}")
        self.name = model
        self._concurrency = checked_count(concurrency, "`concurrency`", least=1)
        self._endpoint = JsonEndpoint(url.rstrip("/").removesuffix(_PATH).removesuffix("/v1"), key, timeout)

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        state = {"note": text, "source": source, "goal": goal, "this_worker_focus": focus}
        [answers], about = self._ask(_PUBLISH, [state])
        choice = answers["kind"]
        raw = {"p": answers["share_worthy"].get("noul"), "kind": choice.get("choice"), "yes": False}
        answer = checks.publish_answer({**raw, "kinds": choice.get("probabilities"), **about})
        kind = answer.kind
        if kind == "decision" and (source != SAID or answer.kinds.get(kind, 0) < self.bars["decision"]):
            kind = "finding"
        return replace(answer, kind=kind, yes=answer.p >= self.bars["share"] and kind != "other" and not answer.unsure)

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        replies, about = self._ask(_DELIVER, [{"note": note, "focus": focus, "note_kind": kind} for focus in focuses])
        raw = [{"yes": False, "p": answers["useful"].get("noul")} for answers in replies]
        answer = checks.deliver_answer({"answers": raw, **about}, len(focuses))
        bar = self.bars["deliver"]
        return replace(
            answer, answers=[Delivery(each.p >= bar and not answer.unsure, each.p) for each in answer.answers]
        )

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        # mu signs each note with its author and kind. Only whether the authors are the same is known here.
        signed = [f"{'agent-1' if note.same_agent else 'agent-2'} (finding): {note.text}" for note in earlier]
        states = [{"goal": goal, "earlier": text, "later": f"agent-1 (finding): {later}"} for text in signed]
        replies, about = self._ask(_RELATE, states)
        raw = [{**answers["relation"], "relation": answers["relation"].get("choice")} for answers in replies]
        answer = checks.relate_answer({"answers": raw, **about}, len(earlier))
        return replace(answer, answers=list(map(self._at_its_bar, answer.answers, earlier)))

    def close(self) -> None:
        self._endpoint.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _at_its_bar(self, related: Related, note: Earlier) -> Related:
        name: str = related.relation
        if name == "supersedes":
            name += "_own" if note.same_agent else "_across"
        sure = related.probabilities.get(related.relation, 0) >= self.bars.get(name, 0)
        return related if sure else replace(related, relation="none")

    def _ask(self, questions: Mapping[str, Any], states: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The answers for each state, and the fields that every `Answer` has."""

        def post(state: Any) -> Any:
            reply = self._endpoint.post(_PATH, {"model": self.name, "state": state, "questions": questions})
            _check_answered(reply, questions)
            return reply

        replies = in_threads((partial(post, state) for state in states), self._concurrency)
        warnings = list(map(_warnings, replies))
        about = {
            "model": next((reply.get("model") for reply in replies), None) or self.name,
            "truncated": any("state_truncated" in each for each in warnings),
            # One unreadable focus gets its own no, and must not make the answer unsure for the others.
            "unsure": warnings[0]["unsure"] if warnings and all("unsure" in each for each in warnings) else None,
        }
        return [reply["answers"] for reply in replies], about


def _check_answered(reply: Any, questions: Iterable[str]) -> None:
    answers = reply.get("answers") if isinstance(reply, dict) else None
    for id in questions:
        if not isinstance(answers, dict) or not isinstance(answers.get(id), dict):
            raise JudgeError(f"malformed answer: nothing for the question {id!r}")
    # `hive-judge serve` answers no where it could not judge. That is an outage, not a verdict.
    warnings = _warnings(reply)
    if cause := warnings.get("overloaded") or warnings.get("failed"):
        raise JudgeError(checks.loggable(cause))


def _warnings(reply: Mapping[str, Any]) -> dict[str, object]:
    """Each warning's message, by its type."""
    listed = reply.get("warnings")
    warnings = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    return {str(each.get("type")): each.get("message") or each.get("type") for each in warnings}
