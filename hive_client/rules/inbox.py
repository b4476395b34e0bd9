"""Works out an inbox when it is read, so that nothing retired in the meantime is handed over as true."""

from collections.abc import Sequence
from typing import Any

from hive_client.board.state import OpenDispute, State, Transaction
from hive_client.inputs import checked_count
from hive_client.records import Event, Item, Note
from hive_client.star.bodies import Assignment
from hive_client.star.visibility import can_see, can_see_dispute, is_lead, latest_successor, sees_all, view

ITEMS_PER_READ = 5

Draft = dict[str, Any]
"""The data of an `item` event."""


def has_items(state: State, agent: str) -> bool:
    seat = state.seat(agent)
    return bool(seat.unacked or (seat.member.present and (_corrections(state, agent) or _next_item(state, agent))))


def read(tx: Transaction, agent: str) -> list[Item]:
    """What was handed over before and not acknowledged, then corrections, then whatever else fits."""
    state, seat = tx.state, tx.state.seat(agent)
    if seat.member.present:
        for correction in _corrections(state, agent):
            tx.emit("item", agent, **correction)
        room = ITEMS_PER_READ - sum(item.data["type"] != "correction" for item in seat.unacked.values())
        while room > 0 and (draft := _next_item(state, agent)):
            if draft["type"] == "note" and _is_over_budget(state, agent, draft["note"]):
                notes = [note for note in seat.offered if _is_over_budget(state, agent, note)]
                tx.emit("withheld", agent, notes=notes, reason=f"its budget of {state.run.budget} is spent")
            else:
                tx.emit("item", agent, **draft)
                room -= 1
    return [item_of(state, event) for event in seat.unacked.values()]


def ack(tx: Transaction, agent: str, items: Sequence[int]) -> None:
    unacked = tx.state.seat(agent).unacked
    if fresh := sorted({id for id in items if checked_count(id, "an item's id") in unacked}):
        tx.emit("acked", agent, items=fresh)


def item_of(state: State, event: Event) -> Item:
    reader, data = event.agent, event.data
    envelope = state.envelopes.get(data.get("envelope", 0))
    if envelope:
        text = envelope.body.text
        note = Note(id=envelope.id, agent=envelope.sender, kind="other", text=text, message=envelope.id, at=event.at)
    else:
        note = view(state, reader, data["note"])
    return Item(
        id=event.seq,
        type=data["type"],
        note=note,
        others=tuple(view(state, reader, id) for id in data.get("others", ())),
        holders=tuple(data.get("holders", ())),
        suggested=state.suggested.get(note.id, ()) if sees_all(state, reader) else (),
        envelope=envelope,
    )


def _is_over_budget(state: State, agent: str, note: int) -> bool:
    seat = state.seats[agent]
    # A supervisor is the only way from one worker to another, so it has no budget.
    return seat.spent[seat.budget_for(state.notes[note])] >= state.run.budget and not sees_all(state, agent)


def _corrections(state: State, agent: str) -> list[Draft]:
    """One for each standing note, however many retired ones lead to it."""
    if state.run.shadow:
        return []
    debts: list[tuple[int, str | None]] = [(old, None) for old in state.seats[agent].owed]
    if is_lead(state, agent):
        debts += [(old, name) for name in state.seats if name != agent for old in _out_of_reach(state, name)]
    drafts: dict[int, Draft] = {}
    for old, holder in debts:
        if new := latest_successor(state, agent, old):
            draft = drafts.setdefault(new, {"type": "correction", "note": new, "others": [], "holders": []})
            if old not in draft["others"]:
                draft["others"].append(old)
            if holder and holder not in draft["holders"]:
                draft["holders"].append(holder)
    return list(drafts.values())


def _out_of_reach(state: State, agent: str) -> list[int]:
    """Retired notes of which the board cannot tell this holder: it has left, or may not see what replaced them."""
    seat = state.seats[agent]
    if not seat.member.present:
        return list(seat.unreported)
    if state.run.supervisor is None and seat.member.receives != "none":
        return []
    return [old for old in seat.unreported if latest_successor(state, agent, old) is None]


def _next_item(state: State, agent: str) -> Draft | None:
    seat = state.seats[agent]
    for id in seat.mail:
        body = state.envelopes[id].body
        passed = body.notes if isinstance(body, Assignment) else []
        return {"type": "message", "envelope": id, "others": [note for note in passed if state.stands(note)]}
    if state.run.shadow:
        return None
    for type, disputes in (("verify", seat.to_verify), ("dispute", seat.disputes_to_tell)):
        for id in disputes:
            if can_see_dispute(state, agent, state.disputes[id]):
                return _both_sides(type, state.disputes[id])
    for note in seat.offered:
        if can_see(state, agent, note):
            for dispute in state.disputes_of(note):
                if can_see_dispute(state, agent, dispute):
                    return _both_sides("dispute", dispute)
            return {"type": "note", "note": note}
    return None


def _both_sides(type: str, dispute: OpenDispute) -> Draft:
    return {"type": type, "note": dispute.later, "others": [dispute.earlier], "dispute": dispute.id}
