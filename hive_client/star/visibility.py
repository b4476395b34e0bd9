"""The one visibility check. Every inbox, note list, search and event feed passes through `can_see`."""

from dataclasses import replace

from hive_client.board.state import OpenDispute, State
from hive_client.records import Event, Note

# The other answers, and a judge's errors about them, can name or quote other agents and their notes.
_OWN_EVENTS = frozenset(
    {"joined", "left", "said", "publish", "judged", "item", "acked", "sent", "peer_forbidden", "step", "write"}
)


def sees_all(state: State, viewer: str | None) -> bool:
    """True for the board's owner and a star's supervisor."""
    return viewer is None or viewer == state.run.supervisor


def can_see(state: State, viewer: str | None, note: int) -> bool:
    if viewer is None or sees_all(state, viewer):
        return True
    author, seat = state.notes[note].agent, state.seat(viewer)
    if author == viewer or note in seat.passed:
        return True
    return seat.member.receives != "none" and can_see_agent(state, viewer, author)


def can_see_agent(state: State, viewer: str | None, agent: str) -> bool:
    return sees_all(state, viewer) or state.run.supervisor in (None, agent) or agent == viewer


def can_see_dispute(state: State, viewer: str | None, dispute: OpenDispute) -> bool:
    return can_see(state, viewer, dispute.earlier) and can_see(state, viewer, dispute.later)


def can_see_event(state: State, viewer: str | None, event: Event) -> bool:
    if sees_all(state, viewer) or event.type == "opened":
        return True
    if event.type == "note":
        return can_see(state, viewer, event.seq)
    if event.type == "retired":
        return can_see(state, viewer, event.data["note"]) and can_see(state, viewer, event.data["by"])
    if event.type == "sent" and event.data["to"] == viewer:
        return True
    return event.agent == viewer and event.type in _OWN_EVENTS


def is_lead(state: State, agent: str) -> bool:
    if state.run.supervisor:
        return agent == state.run.supervisor
    return state.seat(agent).member.receives == "all"


def latest_successor(state: State, viewer: str | None, note: int) -> int | None:
    """The end of a retired note's chain, as far as the viewer may know it."""
    return next((id for id in reversed([*state.successors(note)]) if can_see(state, viewer, id)), None)


def view(state: State, viewer: str | None, note: int) -> Note:
    """A note as the viewer may know it: what a hidden note did to it is hidden too."""
    by = next((id for id in state.successors(note) if can_see(state, viewer, id)), None)
    disputed = any(can_see_dispute(state, viewer, dispute) for dispute in state.disputes_of(note))
    if by is None and not disputed:
        return state.notes[note]
    return replace(state.notes[note], retired=by is not None, retired_by=by, disputed=disputed)
