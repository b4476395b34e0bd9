"""Which questions are worth asking, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, islice, zip_longest

from hive_client.questions import SAID, Answer, Earlier, Judge
from hive_client.text import WordIndex
from judge_training.labelling.wording import slot_id
from judge_training.runs import Message, Run
from judge_training.runs.logs.reading import record_answer
from judge_training.runs.questions import sibling_groups, siblings
from judge_training.runs.records import Origin
from judge_training.runs.slots import MODEL, Slot
from judge_training.scoring.threads import OnProgress, run_all

RANDOM_ONE_IN = 4
_PAIRS_PER_NOTE = 3
_LIKELY_MISS = 0.85
"""Private prose is a likely miss if the judge was less sure than this of keeping it private."""


def queue(runs: Iterable[Run], *, review: bool = True) -> list[Slot]:
    """The open questions. The four kinds take turns, each with what teaches most first, and some are drawn by lot.

    With `review`, a question that only a language model has answered is still open.
    """
    drawn: list[Slot] = []
    picked: dict[str, list[Slot]] = {}
    for slot in chain.from_iterable(map(questions_in, runs)):
        if is_open(slot, review=review):
            (drawn if is_random(slot) else picked.setdefault(slot.question, [])).append(slot)
    ranked = _in_turns(sorted(slots, key=_worth, reverse=True) for slots in picked.values())
    order = []
    for slot in sorted(drawn, key=slot_id):
        order += [*islice(ranked, RANDOM_ONE_IN - 1), slot]
    return [*order, *ranked]


def is_open(slot: Slot, *, review: bool = True) -> bool:
    unanswered = review and slot.origin.by.startswith(MODEL) if slot.origin else slot.label is None
    message = slot.message
    if slot.question in ("kind", "deliver") and message.share is False:
        return False
    return unanswered and not (slot.question == "deliver" and message.kind == "decision")


def is_random(slot: Slot) -> bool:
    """Fixed by the question alone, so that the sample owes nothing to any judge. A kind goes with its share."""
    lot = Slot(slot.run, slot.message, "share") if slot.question == "kind" else slot
    return int(slot_id(lot)[-6:], 16) % RANDOM_ONE_IN == 0


def origin_of(slot: Slot, by: str) -> Origin:
    return Origin(by=by, random=is_random(slot))


def questions_in(run: Run) -> Iterator[Slot]:
    """Share for every message. For what is or may be a note: its kind, its receivers and its nearest earlier notes."""
    index = WordIndex()
    before: list[Message] = []
    by_key: dict[str, Message] = {}
    for message in run.messages:
        is_note = run.question is None and _may_be_note(message)
        if run.question in (None, "publish"):
            yield Slot(run, message, "share")
            if _may_be_note(message):
                yield Slot(run, message, "kind")
        if run.question == "deliver" or (is_note and message.note_kind != "decision"):
            receivers = (name for name in siblings(run, message) if run.focus_of(name, message))
            yield from (Slot(run, message, "deliver", name) for name in receivers)
        pairs = [by_key[key] for key in message.guesses or () if key in by_key]
        if is_note:
            pairs += (before[place] for place in index.ranked(message.text, depth=200)[:_PAIRS_PER_NOTE])
            index.add(len(before), message.text)
            before.append(message)
        yield from (Slot(run, message, "relate", earlier=note) for note in {note.id: note for note in pairs}.values())
        by_key[f"relate:{message.id}"] = message


def add_guesses(
    runs: Sequence[Run], judge: Judge, workers: int = 1, on_progress: OnProgress | None = None
) -> list[Run]:
    """Put to `judge` the open questions that no judge has answered, to rank them. Returns the runs that changed."""
    changed: dict[str, Run] = {}
    # The second round is for the messages that the first showed to be notes.
    for _ in range(2):
        slots = [slot for run in runs for slot in questions_in(run) if is_open(slot) and not slot.guess]
        calls = {_call_for(slot): partial(_ask, judge, slot) for slot in slots}
        given = run_all(list(calls.values()), workers, on_progress)
        answers = {call: asdict(answer) for call, answer in zip(calls, given, strict=True)}
        for slot in slots:
            index = _asked_with(slot).index(slot.receiver) if slot.question == "deliver" else 0
            record_answer(slot, answers[_call_for(slot)], index)
            changed[slot.run.id] = slot.run
    return list(changed.values())


def _call_for(slot: Slot) -> tuple[int, str]:
    """One call answers both share and kind, and one answers for a whole group of receivers."""
    if slot.question == "deliver":
        return id(slot.message), f"deliver:{_asked_with(slot)[0]}"
    return id(slot.message), "share" if slot.question == "kind" else slot.key


def _asked_with(slot: Slot) -> tuple[str, ...]:
    return next(group for group in sibling_groups(slot.run, slot.message) if slot.receiver in group)


def _ask(judge: Judge, slot: Slot) -> Answer:
    run, message = slot.run, slot.message
    if slot.earlier:
        return judge.relate(run.goal, message.text, [Earlier(slot.earlier.text, slot.earlier.agent == message.agent)])
    if slot.question == "deliver":
        focuses = [run.focus_of(name, message) for name in _asked_with(slot)]
        return judge.deliver(message.text, message.note_kind, focuses)
    return judge.publish(run.goal, run.focus_of(message.agent, message), message.text, message.source)


def _may_be_note(message: Message) -> bool:
    if message.share is not None:
        return message.share
    guesses = message.guesses or {}
    was_shared = "share" in guesses and guesses["share"].verdict is True
    return message.is_note or was_shared or any(key.startswith("deliver:") for key in guesses)


def _worth(slot: Slot) -> float:
    """The judge's doubt, from 0 to 1, and more for the mistakes that cost most or hide best."""
    guess = slot.guess
    if guess is None:
        return 0.5
    if slot.origin:
        return 1.5 if slot.label != guess.verdict else -1
    doubt = 1 - guess.p
    if slot.earlier and guess.verdict == "supersedes" and slot.earlier.agent != slot.message.agent:
        return doubt + 1
    if slot.question == "share" and not guess.verdict and slot.message.source == SAID and guess.p < _LIKELY_MISS:
        return doubt + 0.25
    return doubt


def _in_turns(groups: Iterable[list[Slot]]) -> Iterator[Slot]:
    return (slot for turn in zip_longest(*groups) for slot in turn if slot)
