"""What each type of event does to the state. Events of other types are only a record."""

import sys
from collections.abc import Callable
from dataclasses import replace

from hive_client.board import fold_star
from hive_client.board.state import Briefing, Ids, OpenDispute, Passage, Said, Seat, State, wording
from hive_client.errors import BoardError
from hive_client.records import Event, Member, Note, Run
from hive_client.star.visibility import can_see


def apply(state: State, event: Event) -> None:
    try:
        if change := _CHANGES.get(event.type):
            change(state, event, event.agent or "")
    except (LookupError, TypeError, AttributeError) as error:
        raise BoardError(f"the board is damaged: event {event.seq} does not follow from those before it") from error
    state.seq = event.seq


def _opened(state: State, event: Event, _: str) -> None:
    state.run = Run(**event.data)


def _joined(state: State, event: Event, agent: str) -> None:
    member = Member(name=agent, **event.data)
    member = replace(member, alike=tuple(member.alike), tools=None if member.tools is None else tuple(member.tools))
    seat = state.seats.setdefault(agent, Seat(member))
    if (seat.member.focus, seat.member.receives) != (member.focus, member.receives):
        seat.judged.clear()
    seat.member = member
    if state.notes or state.jobs:  # the first note may be with the judge, who was not asked about this focus
        state.jobs.append(Briefing(event.seq, event.at, agent))
    _escalate_again(state, event, None)
    if member.receives == "none":
        _escalate_again(state, event, agent)


def _left(state: State, event: Event, agent: str) -> None:
    state.seats[agent].member = replace(state.seats[agent].member, present=False)
    _escalate_again(state, event, agent)


def _escalate_again(state: State, event: Event, verifier: str | None) -> None:
    """`Seat.verifying` stays, and these fall due only now, since an answer may be waiting at the gates."""
    for dispute in [id for id, name in state.verifiers.items() if name == verifier]:
        del state.verifiers[dispute]
        state.unescalated[dispute] = event.at
        if verifier:
            state.seats[verifier].to_verify.pop(dispute, None)


def _said(state: State, event: Event, agent: str) -> None:
    state.speakers[event.seq] = agent
    if event.data["text"]:
        focus, data = state.seats[agent].member.focus, event.data
        state.jobs.append(Said(event.seq, event.at, agent, focus, data["text"], data["source"], data["replaces"]))
    fold_star.count_step(state, event, agent)


def _judged(state: State, event: Event, agent: str) -> None:
    said, data = state.jobs.popleft(), event.data
    assert isinstance(said, Said)
    if not data["last"]:
        state.jobs.appendleft(replace(said, next_passage=data["passage"] + 1))
    if data["recheck"]:
        text = data["text"] or said.text
        state.rechecks.append(Passage(said.id, data["passage"], agent, said.source, text, data["note"]))


def _briefed(state: State, _: Event, __: str) -> None:
    state.jobs.popleft()


def _rechecked(state: State, _: Event, __: str) -> None:
    state.rechecks.popleft()


def _note(state: State, event: Event, agent: str) -> None:
    fields = {name: event.data[name] for name in ("text", "message")}
    fields |= {name: sys.intern(event.data[name]) for name in ("kind", "source")}  # or each note keeps its own copy
    note = state.notes[event.seq] = Note(id=event.seq, agent=sys.intern(agent), at=event.at, **fields)
    state.notes_by_message.setdefault(note.message, []).append(note.id)
    state.notes_by_wording.setdefault(hash(wording(note.text)), []).append(note.id)
    state.index.add(note.id, note.text)
    state.seats[agent].wrote.append(note.id)
    _hold(state, state.seats[agent], note.id, event, "wrote")


def _repeated(state: State, event: Event, agent: str) -> None:
    _hold(state, state.seats[agent], event.data["note"], event, "repeated")


def _offered(state: State, event: Event, _: str) -> None:
    note = event.data["note"]
    for name in event.data["judged"]:
        state.seats[name].judged.add(note)
    for name in event.data["to"]:
        state.seats[name].offered[note] = None
    if event.data["suggested"]:
        state.suggested[note] = tuple(dict.fromkeys([*state.suggested.get(note, ()), *event.data["suggested"]]))


def _withheld(state: State, event: Event, agent: str) -> None:
    for note in event.data["notes"]:
        del state.seats[agent].offered[note]


def _retired(state: State, event: Event, speaker: str) -> None:
    old = event.data["note"]
    state.retired_by[old] = event.data["by"]
    new = state.standing_end(old)
    for name, seat in state.seats.items():
        if name == speaker:
            seat.corrected[old] = event.data["message"]
        elif old in seat.holds:
            seat.owed[old] = seat.unreported[old] = None
        passed_but_unread = old in seat.passed and old not in seat.holds and name != speaker
        if passed_but_unread:
            seat.passed.remove(old)
            if not can_see(state, name, new):
                seat.unreported[old] = None
        if passed_but_unread or old in seat.offered:
            seat.offered.pop(old, None)
            if new not in seat.holds:
                seat.offered[new] = None
    for dispute in state.disputes_of(old):
        del state.disputes[dispute.id]
        state.unescalated.pop(dispute.id, None)
        state.verifiers.pop(dispute.id, None)
        for note in (dispute.earlier, dispute.later):
            del state.disputes_by_note[note][dispute.id]
        for seat in state.seats.values():
            for disputes in (seat.disputes_to_tell, seat.disputes_told, seat.to_verify, seat.verifying):
                disputes.pop(dispute.id, None)


def _disputed(state: State, event: Event, _: str) -> None:
    dispute = state.disputes[event.seq] = OpenDispute(event.seq, **event.data)
    state.unescalated[dispute.id] = dispute.deadline
    for note in (dispute.earlier, dispute.later):
        state.disputes_by_note.setdefault(note, Ids())[dispute.id] = None
        for seat in state.seats.values():
            if note in seat.holds:
                seat.disputes_to_tell[dispute.id] = None


def _escalated(state: State, event: Event, _: str) -> None:
    dispute, verifier = event.data["dispute"], event.data["verifier"]
    state.unescalated.pop(dispute, None)
    if verifier or event.data.get("waits"):
        state.verifiers[dispute] = verifier
    if verifier:
        state.seats[verifier].to_verify[dispute] = None


def _item(state: State, event: Event, agent: str) -> None:
    seat, data = state.seats[agent], event.data
    seat.unacked[event.seq] = event
    if data["type"] == "note":
        seat.spent[seat.budget_for(state.notes[data["note"]])] += 1
    elif data["type"] == "correction":
        for old in data["others"]:
            seat.corrected.setdefault(old, event.seq)
            seat.owed.pop(old, None)
            for name in (agent, *data["holders"]):
                state.seats[name].unreported.pop(old, None)
    elif data["type"] == "message":
        del seat.mail[data["envelope"]]
    else:
        seat.disputes_told[data["dispute"]] = event.seq
        seat.disputes_to_tell.pop(data["dispute"], None)
        if data["type"] == "verify":
            seat.to_verify.pop(data["dispute"], None)
            seat.verifying[data["dispute"]] = event.seq
    for note in quoted_notes(event):
        _hold(state, seat, note, event, data["type"])


def quoted_notes(item: Event) -> list[int]:
    """Every note in an `item` event."""
    return [note for note in (item.data.get("note"), *item.data.get("others", ())) if note]


def _acked(state: State, event: Event, agent: str) -> None:
    for item in event.data["items"]:
        del state.seats[agent].unacked[item]


def _hold(state: State, seat: Seat, note: int, event: Event, how: str) -> None:
    if note in seat.holds:
        return
    seat.holds[note] = (event.seq, how)
    seat.offered.pop(note, None)
    if not state.stands(note) and note not in seat.corrected:
        seat.owed[note] = seat.unreported[note] = None
    for dispute in state.disputes_of(note):
        if dispute.id not in seat.disputes_told:
            seat.disputes_to_tell[dispute.id] = None


_CHANGES: dict[str, Callable[[State, Event, str], None]] = {
    "opened": _opened,
    "joined": _joined,
    "left": _left,
    "said": _said,
    "judged": _judged,
    "briefed": _briefed,
    "rechecked": _rechecked,
    "note": _note,
    "repeated": _repeated,
    "offered": _offered,
    "withheld": _withheld,
    "retired": _retired,
    "disputed": _disputed,
    "escalated": _escalated,
    "item": _item,
    "acked": _acked,
    **fold_star.CHANGES,
}
