"""The labelled questions in a set of runs: what training learns from, and what scoring asks.

A case holds the arguments of one call to a `Judge`, and its labels. A label of None is unknown, and a case with no
known label is left out.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from hive_client.questions import MAX_FOCUSES, Earlier, Kind, Relation
from hive_client.text import overlap
from judge_training.runs.records import Message, Run

NEAREST = overlap.MAX_RELATED
LEAD = "lead"
"""A receiver of this name wants every note, so its labels say nothing about a judge."""


@dataclass(frozen=True, kw_only=True)
class Case:
    run: str
    message: int
    group: str = ""
    """Cases of one group are resampled together. By default it is the run."""


@dataclass(frozen=True, kw_only=True)
class PublishCase(Case):
    goal: str
    focus: str
    text: str
    source: str
    share: bool | None
    kind: Kind | None


@dataclass(frozen=True, kw_only=True)
class DeliverCase(Case):
    note: str
    kind: Kind
    receivers: tuple[str, ...]
    focuses: tuple[str, ...]
    labels: tuple[bool | None, ...]


@dataclass(frozen=True, kw_only=True)
class RelateCase(Case):
    goal: str
    later: str
    earlier_ids: tuple[int, ...]
    earlier: tuple[Earlier, ...]
    labels: tuple[Relation | None, ...]


def publish_cases(runs: Iterable[Run]) -> list[PublishCase]:
    """One case per message."""
    return [
        PublishCase(
            run=run.id,
            message=message.id,
            group=_group(run),
            goal=run.goal,
            focus=run.focus_of(message.agent, message),
            text=message.text,
            source=message.source,
            share=message.share,
            kind=message.kind,
        )
        for run in runs
        for message in run.messages
        if _any_known([message.share, message.kind])
    ]


def deliver_cases(runs: Iterable[Run]) -> list[DeliverCase]:
    """One case per note and group of its siblings."""
    return [case for run in runs for case in _deliver_cases(run) if _any_known(case.labels)]


def relate_cases(runs: Iterable[Run], *, nearest: int | None = NEAREST) -> list[RelateCase]:
    """One case per note, against the earlier notes that share most words with it, nearest first.

    `nearest=None` takes every earlier note. A pair that was put to a labeller is taken however far it is.
    """
    return [case for run in runs for case in _relate_cases(run, nearest) if _any_known(case.labels)]


def siblings(run: Run, note: Message) -> tuple[str, ...]:
    """Whose focuses a board puts to the judge."""
    return tuple(name for name in run.agents if name not in (note.agent, LEAD) and run.is_present(name, note))


def sibling_groups(run: Run, note: Message) -> list[tuple[str, ...]]:
    """The siblings of each deliver question, as a board divides them. Each sways the answers for the others."""
    names = siblings(run, note)
    return [names[start : start + MAX_FOCUSES] for start in range(0, len(names), MAX_FOCUSES)]


def _deliver_cases(run: Run) -> Iterator[DeliverCase]:
    for note in run.messages:
        if not (note.is_note and note.deliver and note.kind != "decision"):
            continue
        for receivers in sibling_groups(run, note):
            yield DeliverCase(
                run=run.id,
                message=note.id,
                group=_group(run),
                note=note.text,
                kind=note.note_kind,
                receivers=receivers,
                focuses=tuple(run.focus_of(name, note) for name in receivers),
                labels=tuple(note.deliver.get(name) for name in receivers),
            )


def _relate_cases(run: Run, nearest: int | None) -> Iterator[RelateCase]:
    named = {earlier for message in run.messages for earlier in message.relate or ()}
    notes = [message for message in run.messages if message.is_note or message.relate or message.id in named]
    index = overlap.WordIndex()
    for place, later in enumerate(notes):
        if later.relate is not None:
            # The board's own ranking; then, newest first, the notes that it does not find.
            found = dict.fromkeys(index.ranked(later.text, overlap.SEARCH_DEPTH))
            rest = (other for other in reversed(range(place)) if other not in found)
            ranked = (notes[other] for other in chain(found, rest))
            earlier = list(islice(ranked, nearest))
            if asked := {key for key in later.origins or () if key.startswith("relate:")} - set(map(_key, earlier)):
                earlier += islice((note for note in ranked if _key(note) in asked), len(asked))
            yield _relate_case(run, later, earlier)
        index.add(place, later.text)


def _key(earlier: Message) -> str:
    return f"relate:{earlier.id}"


def _relate_case(run: Run, later: Message, earlier: list[Message]) -> RelateCase:
    return RelateCase(
        run=run.id,
        message=later.id,
        group=_group(run),
        goal=run.goal,
        later=later.text,
        earlier_ids=tuple(note.id for note in earlier),
        earlier=tuple(Earlier(note.text, same_agent=note.agent == later.agent) for note in earlier),
        labels=tuple(later.relation_to(note) for note in earlier),
    )


def _group(run: Run) -> str:
    """A single question belongs with the others from its source or, with none, about its message."""
    return (run.source or run.messages[-1].text) if run.question else ""


def _any_known(labels: Iterable[object]) -> bool:
    return any(label is not None for label in labels)
