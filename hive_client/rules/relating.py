"""Which notes a passage is compared with, and what the answers do: retirements and disputes."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from hive_client.board.state import Passage, State, Transaction, wording
from hive_client.errors import Forbidden, InvalidInput
from hive_client.inputs import checked_count
from hive_client.questions import SAID, Earlier, Relation
from hive_client.records import Dispute
from hive_client.star.visibility import can_see, is_lead, view
from hive_client.text.overlap import MAX_RELATED, SEARCH_DEPTH

_MAX_OWN_RELATED = 2  # private prose is most of a run, and each pair costs the judge a pass

Verdicts = Sequence[tuple[int, Relation]]


def repeated_note(state: State, passage: Passage) -> int | None:
    """The note that this passage repeats, unless its speaker knew that note to be retired and so claims it anew."""
    text, seat = wording(passage.text), state.seat(passage.agent)
    for id in reversed(state.notes_by_wording.get(hash(text), ())):
        if wording(state.notes[id].text) == text and can_see(state, passage.agent, id):
            return None if seat.corrected.get(id, passage.message) < passage.message else id
    return None


def candidates(state: State, passage: Passage, *, public: bool) -> list[int]:
    """The standing notes, said before this passage, that the judge is to compare it with."""
    seat = state.seat(passage.agent)
    if not public and (passage.source != SAID or not (seat.wrote or seat.verifying)):
        return []

    def earlier(ids: Iterable[int]) -> Iterable[int]:
        return (id for id in ids if state.stands(id) and state.notes[id].message < passage.message)

    ranked = earlier(state.index.ranked(passage.text, SEARCH_DEPTH))
    if not public:
        ranked = islice((id for id in ranked if state.notes[id].agent == passage.agent), _MAX_OWN_RELATED)
    # "It works now" shares no word with the note that it takes back, so that one always has a place.
    latest_own = islice(earlier(reversed(seat.wrote)), 1)
    found = list(dict.fromkeys(chain(_being_verified(state, passage), islice(ranked, MAX_RELATED))))
    return list(dict.fromkeys(chain(found[: MAX_RELATED - 1], latest_own, found)))[:MAX_RELATED]


def as_asked(state: State, passage: Passage, notes: Sequence[int]) -> list[Earlier]:
    return [Earlier(state.notes[id].text, same_agent=_has_the_last_word(state, passage, id)) for id in notes]


def effects(state: State, passage: Passage, verdicts: Verdicts) -> tuple[list[int], list[int]]:
    """The notes that the verdicts retire, and those that they dispute."""
    retired, disputed = list[int](), list[int]()
    for id, relation in verdicts:
        if relation in ("supersedes", "contradicts") and state.stands(id):
            retires = relation == "supersedes" or _has_the_last_word(state, passage, id)
            protected = state.notes[id].agent == state.run.supervisor != passage.agent
            (retired if retires and not protected else disputed).append(id)
    return retired, disputed


def apply_verdicts(tx: Transaction, passage: Passage, note: int, verdicts: Verdicts) -> None:
    retired, disputed = effects(tx.state, passage, verdicts)
    retire(tx, passage, retired, by=note, reason="supersedes")
    for id in disputed:
        if tx.state.stands(note):
            tx.emit("disputed", passage.agent, earlier=id, later=note, deadline=tx.now + tx.state.run.dispute_after)


def repeat(tx: Transaction, passage: Passage, note: int) -> None:
    state = tx.state
    tx.emit("repeated", passage.agent, note=note, **passage.place)
    # Whoever says one side of a dispute word for word has contradicted the other.
    verdicts: Verdicts = [(id, "contradicts") for id in _opponents(state, note)]
    retire(tx, passage, effects(state, passage, verdicts)[0], by=note, reason="supersedes")


def retire(tx: Transaction, passage: Passage, notes: Iterable[int], *, by: int, reason: str) -> None:
    for id in notes:
        # A late check must not close a chain into a ring.
        if tx.state.stands(id) and tx.state.standing_end(by) != id:
            tx.emit("retired", passage.agent, note=id, by=by, reason=reason, message=passage.message)


def resolve(tx: Transaction, agent: str | None, keep: int) -> None:
    state = tx.state
    if agent is not None and not is_lead(state, agent):
        raise Forbidden(f"only a lead or the supervisor may settle a dispute, and {agent} is neither")
    kept = [note for note in state.named_by(checked_count(keep, "`keep`")) if state.disputes_of(note)]
    if not kept:
        raise InvalidInput(f"{keep} is not a note in an open dispute")
    for note in kept:
        for loser in _opponents(state, note):
            tx.emit("retired", None, note=loser, by=note, reason="resolved", resolver=agent)


def dispute_record(state: State, id: int) -> Dispute:
    found = state.disputes[id]
    earlier, later = view(state, None, found.earlier), view(state, None, found.later)
    return Dispute(id=id, earlier=earlier, later=later, deadline=found.deadline)


def _opponents(state: State, note: int) -> list[int]:
    return [dispute.earlier if dispute.later == note else dispute.later for dispute in state.disputes_of(note)]


def _being_verified(state: State, passage: Passage) -> list[int]:
    asked = state.seat(passage.agent).verifying if passage.source == SAID else {}
    disputes = [state.disputes[id] for id, item in asked.items() if item < passage.message]
    return [note for dispute in disputes for note in (dispute.earlier, dispute.later)]


def _has_the_last_word(state: State, passage: Passage, note: int) -> bool:
    """An agent's own words overrule its own notes, and those that it was asked to verify. A tool result never does."""
    own = state.notes[note].agent == passage.agent
    return passage.source == SAID and (own or note in _being_verified(state, passage))
