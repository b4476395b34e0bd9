"""Who is asked about a note, and who is then offered it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from hive_client.board.state import OpenDispute, Seat, State, Transaction
from hive_client.questions import Delivery, Kind
from hive_client.records import Member
from hive_client.star.visibility import can_see, can_see_dispute

_BRIEFING_NOTES = 48  # a late joiner is judged against this many nearest notes, and as many of the newest


def siblings(state: State, author: str) -> list[Member]:
    """Those whose focus decides. They are asked about together, so that the judge can discount what they share."""
    members = (seat.member for seat in state.seats.values())
    return [member for member in members if member.present and member.receives == "relevant" and member.name != author]


def needs_judge(kind: Kind, receiver: Member) -> bool:
    return kind != "decision" and receiver.receives == "relevant"


def offer(tx: Transaction, note: int, answers: Mapping[Member, Delivery], among: Iterable[str]) -> None:
    state, kind = tx.state, tx.state.notes[note].kind
    judged, wanted = [], []
    for name in among if state.stands(note) else ():
        seat = state.seats[name]
        # An answer about a focus that has changed since is not found here; the agent's briefing asks again.
        answer = answers.get(seat.member)
        if _is_undecided(seat, note) and (answer or not needs_judge(kind, seat.member)):
            judged.append(name)
            if not needs_judge(kind, seat.member) or (answer and answer.yes):
                wanted.append(name)
    if judged:
        to = [name for name in wanted if can_see(state, name, note)]
        suggested = [name for name in wanted if name not in to]
        tx.emit("offered", state.notes[note].agent, note=note, judged=judged, to=to, suggested=suggested)


def briefing_notes(state: State, agent: str) -> tuple[list[int], int]:
    """The standing notes to consider for an agent that joined or changed focus, and how many more were passed over.

    This reads every note, and so is safe to call without the board's lock. `offer` checks each one again.
    """
    seat, ids = state.seats[agent], list(state.notes)
    unseen = {id: None for id in ids if _is_undecided(seat, id) and state.stands(id) and can_see(state, agent, id)}
    chosen = {id for id in unseen if not needs_judge(state.notes[id].kind, seat.member)}
    rest = {id: None for id in unseen if id not in chosen}
    nearest = (id for id in state.index.ranked(seat.member.focus) if id in rest)
    chosen.update(chain(islice(nearest, _BRIEFING_NOTES), islice(reversed(rest), _BRIEFING_NOTES)))
    return sorted(chosen), len(unseen) - len(chosen)


def verifiers(state: State, dispute: OpenDispute) -> Sequence[Member]:
    authors = (state.notes[dispute.earlier].agent, state.notes[dispute.later].agent)
    return [
        seat.member
        for name, seat in state.seats.items()
        if seat.member.present and name not in authors and can_see_dispute(state, name, dispute)
    ]


def _is_undecided(seat: Seat, note: int) -> bool:
    listening = seat.member.present and seat.member.receives != "none"
    return listening and note not in seat.judged and note not in seat.holds and note not in seat.offered
