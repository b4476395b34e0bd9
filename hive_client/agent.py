"""One agent's handle on a board."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass, replace
from typing import Any, Literal

from hive_client.backend import Backend
from hive_client.errors import FocusWarning, Forbidden
from hive_client.inputs import MAX_FOCUS_CHARS
from hive_client.questions import SAID
from hive_client.records import Envelope, Event, Item, Member, Note, Spoke
from hive_client.star import bodies
from hive_client.star.routing import Router
from hive_client.text import clip, mask


class Agent:
    """Made by `Hive.agent`. Safe for threads."""

    def __init__(self, backend: Backend, member: Member) -> None:
        self._backend = backend
        self.name = member.name
        self._member = member

    def __repr__(self) -> str:
        return f"Agent({self.name!r})"

    @property
    def focus(self) -> str:
        return self._member.focus

    def say(self, text: str, *, source: str = SAID, replaces: int | None = None, key: str | None = None) -> int:
        """Store a message and return its id, without waiting for the judge.

        `source` names the tool whose result the text is. `replaces` retires one of this agent's notes, or the notes of
        one of its messages. A call that is repeated with the same `key` is stored once.
        """
        return self._backend.say(self.name, text, source=source, replaces=replaces, key=key)

    def inbox(self, *, wait: float = 0, ack: bool = True) -> list[Item]:
        """What is new, waiting up to `wait` seconds for something. With `ack=False`, items return until `ack`."""
        return self._backend.inbox(self.name, wait=wait, ack=ack)

    def ack(self, items: Iterable[Item | int]) -> None:
        self._backend.ack(self.name, [item.id if isinstance(item, Item) else item for item in items])

    def refocus(self, focus: str) -> None:
        """Change focus. The standing notes are judged again for the new one."""
        self._member = self._backend.join(self.name, focus)
        warn_if_alike(self._member)

    def leave(self) -> None:
        self._backend.leave(self.name)

    def notes(self) -> list[Note]:
        """The notes that this agent may see."""
        return self._backend.notes(self.name)

    def search(self, query: str, *, limit: int = 10) -> list[Note]:
        """Standing notes that share words with the query, best first."""
        return self._backend.notes(self.name, query=query, limit=limit)

    def events(self, after: int = 0, *, limit: int = 1000, wait: float = 0) -> list[Event]:
        """The part of the log that this agent may see."""
        return self._backend.events(self.name, after=after, limit=limit, wait=wait)

    def send(self, to: str, body: str | bodies.Body | Mapping[str, Any], *, key: str | None = None) -> Envelope:
        """A direct message. In a star, one between two workers comes back with `dropped` set."""
        body = bodies.Message(body) if isinstance(body, str) else body
        return self._backend.send(self.name, to, asdict(body) if is_dataclass(body) else body, key=key)

    def write_artifact(self, id: str, content: str) -> None:
        self._act(bodies.Write(id, content))

    def read_artifact(self, id: str) -> str:
        """Once the supervisor has read an artifact, `assign` passes on that version or refuses."""
        return self._backend.read_artifact(self.name, id)

    def step(self, tool: str | None = None) -> None:
        """Call before a model or tool call: counts against the assignment, and raises if the agent must not go on."""
        self._act(bodies.Step(tool))

    def report(
        self,
        text: str,
        *,
        artifacts: Iterable[str] = (),
        status: Literal["done", "failed"] = "done",
        assignment: int | None = None,
    ) -> Envelope:
        """End an assignment, by default the oldest open one, with a result for the supervisor."""
        return self.send(self._supervisor(), bodies.Result(text, _listed(artifacts), status, assignment))

    def review(
        self, text: str, *, verdict: Literal["approve", "revise", "reject"], assignment: int | None = None
    ) -> Envelope:
        """End an assignment with a critic's verdict."""
        return self.send(self._supervisor(), bodies.Review(text, verdict, assignment))

    # The rest are for a star's supervisor alone.

    def assign(
        self,
        worker: str,
        task: str,
        *,
        notes: Iterable[int] = (),
        reads: Iterable[str] = (),
        writes: Iterable[str] = (),
        steps: int = bodies.DEFAULT_STEPS,
        key: str | None = None,
    ) -> Envelope:
        """Give a worker a task, passing on notes and artifacts by id. The envelope's id is the assignment's."""
        return self.send(worker, bodies.Assignment(task, list(notes), _listed(reads), _listed(writes), steps), key=key)

    def reassign(self, assignment: int, worker: str, *, notes: Iterable[int] | None = None) -> Envelope:
        """Take an assignment away and give it to `worker`, with fresh steps, and other `notes` if they are given."""
        [spoke] = self.collect([assignment])
        passed = spoke.assignment.notes if notes is None else list(notes)
        return self.send(worker, replace(spoke.assignment, notes=passed, replaces=assignment))

    def route(self, /, task: str, router: Router, *, category: str | None = None, **options: Any) -> Envelope | None:
        """Assign a task to the worker that the router names, with the options of `assign`; if none, to a person."""
        if worker := router(task, category):
            return self.assign(worker, task, **options)
        self.handoff_human(clip(mask(f"No route for this task: {task}"), MAX_FOCUS_CHARS))
        return None

    def collect(self, assignments: Iterable[int] | None = None, *, wait: float = 0) -> list[Spoke]:
        """These assignments, or all, with their results, after waiting up to `wait` seconds until none is open."""
        return self._backend.collect(self.name, None if assignments is None else list(assignments), wait=wait)

    def reduce(self, combine: Callable[[Sequence[Spoke]], str], assignments: Iterable[int] | None = None) -> str:
        """Combine the assignments that are done into one text, and log it with their ids."""
        done = [spoke for spoke in self.collect(assignments) if spoke.state == "done"]
        text = combine(done)
        self._act(bodies.Reduce(text, [spoke.id for spoke in done]))
        return text

    def stop(self, worker: str, reason: str = "Stop.") -> Envelope:
        """End a worker's assignments. It can do nothing more until it has a new one."""
        return self.send(worker, bodies.Stop(reason))

    def handoff_human(self, reason: str) -> None:
        """Log that a person must take something over."""
        self._act(bodies.Handoff(reason))

    def finish(self, summary: str = "Finished.") -> None:
        """Stop every worker that is still busy, and end the run. The board can still be read."""
        self._act(bodies.Finish(summary))

    def _act(self, action: bodies.Action) -> None:
        self._backend.act(self.name, asdict(action))

    def _supervisor(self) -> str:
        if supervisor := self._backend.run().supervisor:
            return supervisor
        raise Forbidden("a result needs a star: make the board with supervisor=NAME")


def warn_if_alike(member: Member) -> None:
    if member.alike:
        problem = f"The focus of {member.name} is too like that of {', '.join(member.alike)} to tell them apart"
        warnings.warn(f"{problem}: name what each one works on.", FocusWarning, stacklevel=3)


def _listed(ids: Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(ids)
