"""What direct messages, assignments and artifacts do to the state."""

from collections.abc import Callable
from dataclasses import replace

from hive_client.board.state import State
from hive_client.records import Envelope, Event, Spoke, SpokeState
from hive_client.star.bodies import BODIES, Assignment, Result, Review, Stop

SPIKE_DROPS = 5


def envelope_of(event: Event) -> Envelope:
    """The envelope in a `sent` or `peer_forbidden` event."""
    data = event.data
    return Envelope(
        id=event.seq,
        sender=event.agent or "",
        to=data["to"],
        body=BODIES[data["body"]["type"]](**data["body"]),
        parent_id=data["parent_id"],
        child_id=data["child_id"],
        dropped=event.type == "peer_forbidden",
    )


def count_step(state: State, event: Event, agent: str) -> None:
    if id := event.data.get("step_of"):
        state.spokes[id] = replace(state.spokes[id], steps_used=state.spokes[id].steps_used + 1)
    elif event.data.get("unassigned"):
        state.seats[agent].unassigned_steps += 1


def _sent(state: State, event: Event, agent: str) -> None:
    envelope = state.envelopes[event.seq] = envelope_of(event)
    body, receiver = envelope.body, state.seats[envelope.to]
    receiver.mail[envelope.id] = None
    count_step(state, event, agent)
    if isinstance(body, Assignment):
        stamps = {"parent_id": event.data["parent_id"], "child_id": event.data["child_id"]}
        state.spokes[envelope.id] = Spoke(id=envelope.id, worker=envelope.to, assignment=body, **stamps)
        receiver.spokes.append(envelope.id)
        receiver.stopped, receiver.unassigned_steps = False, 0
        receiver.passed.update(body.notes)
        # The version of this moment, so that its author cannot slip in more once the supervisor has passed it on.
        for id in body.reads:
            receiver.artifacts[id] = state.seats[agent].artifacts[id] = state.artifacts[id]
    elif isinstance(body, Result | Review):
        end: SpokeState = body.status if isinstance(body, Result) else "done"
        state.spokes[event.data["ends"]] = replace(state.spokes[event.data["ends"]], state=end, result=body)
    elif isinstance(body, Stop):
        for id in event.data["stops"]:
            state.spokes[id] = replace(state.spokes[id], state=event.data["state"])
        receiver.stopped = all(state.spokes[id].state != "open" for id in receiver.spokes)


def _peer_forbidden(state: State, event: Event, agent: str) -> None:
    count_step(state, event, agent)
    state.drops.append(event.at)
    if len(state.drops) > SPIKE_DROPS:
        state.drops.popleft()


def _alert(state: State, event: Event, _: str) -> None:
    state.alerted_at = event.at


def _write(state: State, event: Event, agent: str) -> None:
    count_step(state, event, agent)
    state.artifacts[event.data["id"]] = state.seats[agent].artifacts[event.data["id"]] = event.seq


def _read(state: State, event: Event, agent: str) -> None:
    state.seats[agent].artifacts[event.data["id"]] = event.data["version"]


def _finish(state: State, _: Event, __: str) -> None:
    state.finished = True


CHANGES: dict[str, Callable[[State, Event, str], None]] = {
    "sent": _sent,
    "peer_forbidden": _peer_forbidden,
    "alert": _alert,
    "step": count_step,
    "write": _write,
    "read": _read,
    "finish": _finish,
}
