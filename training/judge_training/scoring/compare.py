"""What each way of sharing delivers on labelled runs. This measures delivery, not task success."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import partial

from hive_client.questions import Judge, retires
from judge_training.runs import Run
from judge_training.runs.questions import LEAD
from judge_training.scoring import policies
from judge_training.scoring.policies import Handed
from judge_training.scoring.threads import OnProgress, run_all

CHARS_PER_TOKEN = 4


@dataclass(frozen=True)
class Outcome:
    """Counts over pairs of a note and an agent. `+` pools two outcomes."""

    needed: int = 0
    arrived: int = 0
    tokens: int = 0
    """Added to all contexts, estimated from characters."""
    retired_held: int = 0
    """Notes that an agent wrote or was handed, and that the labels say another agent's later note retires."""
    uncorrected: int = 0

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def compare(
    judge: Judge, runs: Sequence[Run], *, workers: int = 1, on_progress: OnProgress | None = None
) -> dict[str, Outcome]:
    """The outcome of each policy, by name. Single questions are left out, since they have no team to play."""
    runs = [run for run in runs if run.question is None]
    played = run_all([partial(_play, run, judge) for run in runs], workers, on_progress)
    simple: dict[str, Callable[[Run], Iterable[Handed]]] = {
        "broadcast": policies.broadcast,
        "parent-only": policies.parent_only,
        "tagged": policies.tagged,
    }
    return {"judge": sum(played, Outcome())} | {
        name: sum((outcome(run, policy(run)) for run in runs), Outcome()) for name, policy in simple.items()
    }


def has_labels(run: Run) -> bool:
    return run.question is None and bool(_needed(run) or _successors(run))


def _play(run: Run, judge: Judge) -> Outcome:
    return outcome(run, policies.judged(run, judge))


def outcome(run: Run, handed: Iterable[Handed]) -> Outcome:
    handed = list(handed)
    wrote = {(message.id, message.agent) for message in run.messages}
    holds = wrote | {(id, each.receiver) for each in handed for id in each.carries}
    told = {(id, each.receiver) for each in handed for id in each.takes_back}
    needed = _needed(run)
    # For each agent that holds a retired note, the messages from which it could know better.
    stale = {
        (old, agent): {(new, agent) for new in successors}
        for old, successors in _successors(run).items()
        for agent in run.agents
        if (old, agent) in holds
    }
    stale = {pair: news for pair, news in stale.items() if not news & wrote}
    return Outcome(
        needed=len(needed),
        arrived=len(needed & holds),
        tokens=round(sum(len(each.text) for each in handed) / CHARS_PER_TOKEN),
        retired_held=len(stale),
        uncorrected=sum(pair not in told and not news & holds for pair, news in stale.items()),
    )


def _needed(run: Run) -> set[tuple[int, str]]:
    return {
        (note.id, agent)
        for note in run.messages
        for agent in run.agents
        if note.is_note
        and agent not in (note.agent, LEAD)
        and (note.kind == "decision" or (note.deliver or {}).get(agent))
    }


def _successors(run: Run) -> dict[int, set[int]]:
    """For each note that the labels retire, the later notes that retire it, directly or down a chain."""
    authors = {message.id: message.agent for message in run.messages}
    successors: dict[int, set[int]] = {}
    for later in reversed(run.messages):
        for earlier, relation in (later.relate or {}).items():
            if retires(relation, same_agent=authors[earlier] == later.agent):
                successors.setdefault(earlier, set()).update({later.id}, successors.get(later.id, ()))
    return successors
