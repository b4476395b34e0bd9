"""Who may do what in a star. Each rule checks everything before it emits anything."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hive_client.board.fold_star import SPIKE_DROPS
from hive_client.board.state import State, Transaction
from hive_client.errors import Forbidden, InvalidInput, NotFound, OutOfSteps
from hive_client.inputs import checked_count, shown
from hive_client.records import Event, Spoke
from hive_client.star.bodies import (
    DEFAULT_STEPS,
    Action,
    Assignment,
    Body,
    Message,
    Reduce,
    Result,
    Review,
    Step,
    Stop,
    Write,
)
from hive_client.star.visibility import sees_all

SUPERVISOR_TOOLS = ("assign", "collect", "reduce", "reassign", "stop", "handoff_human", "finish")
SPIKE_SECONDS = 60.0


def send(tx: Transaction, sender: str, to: str, body: Body, key: str | None) -> Event:
    state = tx.state
    state.require_present(sender)
    state.seat(to)
    if to == sender:
        raise InvalidInput(f"{sender} cannot send to itself")
    if isinstance(body, Assignment):
        return _assign(tx, sender, to, body, key)
    if isinstance(body, Stop):
        require_supervisor(state, sender, "stop")
        return _stop(tx, sender, to, body, key=key)
    between_workers = state.run.supervisor not in (None, sender, to)
    if between_workers and not state.run.allow_peer:
        return _drop(tx, sender, to, body, key)
    if isinstance(body, Message):
        step = take_step(state, sender)
        spoke = _current(state, to if sender == state.run.supervisor else sender)
        return _post(tx, sender, to, body, spoke, key=key, **step)
    if to != state.run.supervisor:
        raise Forbidden(f"a {body.type} can only go to a star's supervisor")
    spoke = _answered(state, sender, body)
    return _post(tx, sender, to, body, spoke, key=key, ends=spoke.id)


def act(tx: Transaction, agent: str, action: Action, key: str | None) -> Event:
    state, step = tx.state, {}
    state.require_present(agent)
    if isinstance(action, Step | Write):
        step = take_step(state, agent)
        if isinstance(action, Write):
            _check_write(state, agent, action.id)
        elif action.tool is not None:
            _check_tool(state, agent, action.tool)
    else:
        require_supervisor(state, agent, action.type)
        if isinstance(action, Reduce):
            spokes(state, action.assignments)
        if action.type == "finish":
            for worker in dict.fromkeys(spoke.worker for spoke in state.spokes.values() if spoke.state == "open"):
                _stop(tx, agent, worker, Stop("The run has finished."))
    data = {name: value for name, value in asdict(action).items() if name != "type"}
    return tx.emit(action.type, agent, key=key, **data, **step, **_stamps(state, _current(state, agent)))


def take_step(state: State, agent: str) -> dict[str, Any]:
    """Refuse a worker that must not go on; else give the field by which its event counts against its steps."""
    seat = state.seat(agent)
    if state.finished:
        raise Forbidden("the run has finished")
    if seat.stopped:
        raise Forbidden(f"{agent} was stopped, and can go on once it has a new assignment")
    if spoke := _current(state, agent):
        if spoke.steps_used < spoke.assignment.steps:
            return {"step_of": spoke.id}
    elif seat.spokes and state.spokes[seat.spokes[-1]].state == "out_of_steps":
        spoke = state.spokes[seat.spokes[-1]]
    elif state.run.supervisor in (None, agent):
        return {}
    elif seat.unassigned_steps < DEFAULT_STEPS:
        return {"unassigned": True}
    else:
        raise OutOfSteps(f"{agent} has used all {DEFAULT_STEPS} steps that it may take without an assignment")
    raise OutOfSteps(f"{agent} has used all {spoke.assignment.steps} steps of assignment {spoke.id}")


def end_if_out_of_steps(tx: Transaction, agent: str) -> None:
    """Tell the supervisor, on the worker's behalf, so that `collect` does not wait for it."""
    spoke = _current(tx.state, agent)
    if spoke and spoke.steps_used >= spoke.assignment.steps:
        result = Result(f"All {spoke.steps_used} steps are used.", status="out_of_steps", assignment=spoke.id)
        _post(tx, agent, spoke.parent_id, result, spoke, ends=spoke.id)
    elif (supervisor := tx.state.run.supervisor) and tx.state.seat(agent).unassigned_steps == DEFAULT_STEPS:
        # It counts as a step itself, and so is sent once.
        notice = Message(f"All {DEFAULT_STEPS} steps without an assignment are used.")
        _post(tx, agent, supervisor, notice, None, unassigned=True)


def fail_open_assignments(tx: Transaction, agent: str) -> None:
    for spoke in _open(tx.state, agent):
        result = Result("The worker left.", status="failed", assignment=spoke.id)
        _post(tx, agent, spoke.parent_id, result, spoke, ends=spoke.id)


def require_supervisor(state: State, agent: str, verb: str) -> None:
    if state.run.supervisor is None:
        raise Forbidden(f"`{verb}` needs a star: make the board with supervisor=NAME")
    if agent != state.run.supervisor:
        raise Forbidden(f"only the supervisor may {verb}, and {state.seat(agent).member.name} is a worker")
    _check_tool(state, agent, verb)
    if state.finished and verb != "collect":
        raise Forbidden("the run has finished")


def check_tools(state: State, agent: str, tools: Sequence[str]) -> None:
    for tool in tools:
        if agent == state.run.supervisor and tool not in SUPERVISOR_TOOLS:
            raise Forbidden(f"{shown(tool)} is a worker's tool; a supervisor may have {', '.join(SUPERVISOR_TOOLS)}")
        if state.run.supervisor not in (None, agent) and tool in SUPERVISOR_TOOLS:
            raise Forbidden(f"{shown(tool)} is the supervisor's tool, and {agent} is a worker")


def spokes(state: State, ids: Sequence[int] | None) -> list[Spoke]:
    for id in ids or ():
        if checked_count(id, "an assignment's id") not in state.spokes:
            raise NotFound(f"there is no assignment {id}")
    return [state.spokes[id] for id in (state.spokes if ids is None else ids)]


def artifact_version(state: State, reader: str | None, id: str) -> int:
    versions = state.artifacts if reader is None or sees_all(state, reader) else state.seat(reader).artifacts
    if id in versions:
        return versions[id]
    if sees_all(state, reader) or id.startswith(f"artifacts/{reader}/"):
        raise NotFound(f"there is no artifact {id}")
    # The same answer whether or not it exists, since an id can carry a message.
    raise Forbidden(f"{reader} may read only artifacts that it wrote or that an assignment passed it")


def log_read(tx: Transaction, supervisor: str, id: str, version: int) -> None:
    if tx.state.seat(supervisor).artifacts.get(id) != version:
        tx.emit("read", supervisor, id=id, version=version)


def _assign(tx: Transaction, sender: str, to: str, body: Assignment, key: str | None) -> Event:
    state = tx.state
    require_supervisor(state, sender, "assign" if body.replaces is None else "reassign")
    checked_count(body.steps, "`steps`", least=1)
    worker = state.seat(to).member
    if not worker.present:
        raise InvalidInput(f"{to} has left")
    if worker.critic and body.writes:
        raise Forbidden(f"{to} is a critic, and can write no artifact")
    if len(state.spokes) >= state.run.max_assignments:
        raise OutOfSteps(f"the run has used all {state.run.max_assignments} of its assignments")
    for note in body.notes:
        if note not in state.notes:
            raise NotFound(f"there is no note {note}")
        if not state.stands(note):
            raise InvalidInput(f"note {note} is retired; note {state.standing_end(note)} stands in its place")
    for id in body.reads:
        latest = artifact_version(state, sender, id)
        if state.seat(sender).artifacts.get(id, latest) != latest:
            raise InvalidInput(f"{id} has changed since {sender} last read it or passed it on; read it again first")
    if body.replaces is not None and (old := spokes(state, [body.replaces])[0]).state == "open":
        stop = Stop(f"Assignment {old.id} has been reassigned.")
        _post(tx, sender, old.worker, stop, old, stops=[old.id], state="reassigned")
    stamps = {"parent_id": sender, "child_id": f"{to}#{state.seq + 1}"}
    return tx.emit("sent", sender, key=key, to=to, body=asdict(body), **stamps)


def _stop(tx: Transaction, sender: str, to: str, body: Stop, key: str | None = None) -> Event:
    stops = [spoke.id for spoke in _open(tx.state, to)]
    return _post(tx, sender, to, body, _current(tx.state, to), key=key, stops=stops, state="stopped")


def _drop(tx: Transaction, sender: str, to: str, body: Body, key: str | None) -> Event:
    state = tx.state
    stamps = take_step(state, sender) | _stamps(state, _current(state, sender))
    dropped = tx.emit("peer_forbidden", sender, key=key, to=to, body=asdict(body), **stamps)
    since = tx.now - SPIKE_SECONDS
    if len(state.drops) == SPIKE_DROPS and state.drops[0] > since and state.alerted_at <= since:
        tx.emit("alert", sender, reason=f"{SPIKE_DROPS} messages between workers dropped within {SPIKE_SECONDS:.0f} s")
    return dropped


def _post(tx: Transaction, sender: str, to: str, body: Body, spoke: Spoke | None, **more: Any) -> Event:
    return tx.emit("sent", sender, to=to, body=asdict(body), **_stamps(tx.state, spoke), **more)


def _answered(state: State, worker: str, body: Result | Review) -> Spoke:
    spoke = next((spoke for spoke in _open(state, worker) if body.assignment in (None, spoke.id)), None)
    if spoke is None:
        raise Forbidden(f"{worker} has no open assignment {body.assignment or 'to answer'}")
    for id in body.artifacts if isinstance(body, Result) else ():
        artifact_version(state, worker, id)
    return spoke


def _check_write(state: State, agent: str, id: str) -> None:
    if state.seat(agent).member.critic:
        raise Forbidden(f"{agent} is a critic, and can write no artifact")
    assigned = any(id in spoke.assignment.writes for spoke in _open(state, agent))
    if not assigned and not id.startswith(f"artifacts/{agent}/"):
        raise Forbidden(f"{agent} may write only under artifacts/{agent}/ or to an id in an open assignment")


def _check_tool(state: State, agent: str, tool: str) -> None:
    check_tools(state, agent, [tool])
    tools = state.seat(agent).member.tools
    if tools is not None and tool not in tools:
        raise Forbidden(f"{shown(tool)} is not among the tools of {agent}")


def _open(state: State, worker: str) -> list[Spoke]:
    return [state.spokes[id] for id in state.seat(worker).spokes if state.spokes[id].state == "open"]


def _current(state: State, worker: str) -> Spoke | None:
    return next(iter(_open(state, worker)), None)


def _stamps(state: State, spoke: Spoke | None) -> dict[str, Any]:
    return {"parent_id": state.run.supervisor, "child_id": spoke and spoke.child_id}
