"""`Hive` for asyncio: the same calls, awaited. None of them blocks the event loop."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hive_client.agent import Agent
from hive_client.hive import Hive
from hive_client.inputs import checked_seconds
from hive_client.judges.deadline import in_thread, polls
from hive_client.records import Event, Item, Run, Spoke

_POLL_SECONDS = 1.0  # a thread cannot be cancelled, so this is how long one outlives a cancelled wait

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


async def _off_loop(call: Callable[[], Outcome]) -> Outcome:
    # Not the loop's executor: a few long polls would fill it, and hold up the program's exit.
    return await asyncio.wrap_future(in_thread(call))


async def _polled(look: Callable[..., Outcome], wait: float, done: Callable[[Outcome], bool] = bool) -> Outcome:
    for seconds in polls(checked_seconds(wait, "`wait`"), _POLL_SECONDS):
        found = await _off_loop(partial(look, wait=seconds))
        if done(found):
            break
    return found


def _awaited(
    method: Callable[Concatenate[Any, Arguments], Outcome],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Outcome]]:
    async def call(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        return await _off_loop(lambda: method(self.sync, *args, **kwargs))

    call.__name__, call.__doc__ = method.__name__, method.__doc__
    return call


class AsyncAgent:
    def __init__(self, agent: Agent) -> None:
        self.sync = agent
        self.name = agent.name
        self._taking = asyncio.Lock()
        self._unreturned: list[Item] = []

    @property
    def focus(self) -> str:
        return self.sync.focus

    async def inbox(self, *, wait: float = 0, ack: bool = True) -> list[Item]:
        """As `Agent.inbox`. A call that is cancelled loses nothing: the next one returns its items."""
        for seconds in polls(checked_seconds(wait, "`wait`"), _POLL_SECONDS):
            ready = self._unreturned or await _off_loop(partial(self.sync.inbox, wait=seconds, ack=False))
            if ready and (items := await self._take(ack)):
                return items
        return []

    async def events(self, after: int = 0, *, limit: int = 1000, wait: float = 0) -> list[Event]:
        return await _polled(partial(self.sync.events, after, limit=limit), wait)

    async def collect(self, assignments: Iterable[int] | None = None, *, wait: float = 0) -> list[Spoke]:
        def all_ended(spokes: list[Spoke]) -> bool:
            return all(spoke.state != "open" for spoke in spokes)

        ids = None if assignments is None else list(assignments)
        return await _polled(partial(self.sync.collect, ids), wait, all_ended)

    async def _take(self, ack: bool) -> list[Item]:
        """Reads again, since another task may have taken the items. It never waits for any, so nor does the lock."""
        async with self._taking:
            self._unreturned = self._unreturned or await _off_loop(partial(self.sync.inbox, ack=False))
            if ack and self._unreturned:
                await self.ack(self._unreturned)
            items, self._unreturned = self._unreturned, []
            return items

    say = _awaited(Agent.say)
    ack = _awaited(Agent.ack)
    refocus = _awaited(Agent.refocus)
    leave = _awaited(Agent.leave)
    notes = _awaited(Agent.notes)
    search = _awaited(Agent.search)
    send = _awaited(Agent.send)
    write_artifact = _awaited(Agent.write_artifact)
    read_artifact = _awaited(Agent.read_artifact)
    step = _awaited(Agent.step)
    report = _awaited(Agent.report)
    review = _awaited(Agent.review)
    assign = _awaited(Agent.assign)
    reassign = _awaited(Agent.reassign)
    route = _awaited(Agent.route)
    reduce = _awaited(Agent.reduce)
    stop = _awaited(Agent.stop)
    handoff_human = _awaited(Agent.handoff_human)
    finish = _awaited(Agent.finish)


class AsyncHive:
    """Takes the arguments of `Hive`, or a `Hive` that is already open. Making one opens the board, and blocks."""

    def __init__(self, goal: str | Hive | None = None, **options: Any) -> None:
        self.sync = goal if isinstance(goal, Hive) else Hive(goal, **options)

    @property
    def run(self) -> Run:
        return self.sync.run

    async def agent(self, name: str, focus: str | None = None, **options: Any) -> AsyncAgent:
        return AsyncAgent(await _off_loop(lambda: self.sync.agent(name, focus, **options)))

    async def events(self, after: int = 0, *, limit: int = 1000, wait: float = 0) -> list[Event]:
        return await _polled(partial(self.sync.events, after, limit=limit), wait)

    agents = _awaited(Hive.agents)
    notes = _awaited(Hive.notes)
    search = _awaited(Hive.search)
    history = _awaited(Hive.history)
    read_artifact = _awaited(Hive.read_artifact)
    resolve = _awaited(Hive.resolve)
    settle = _awaited(Hive.settle)
    close = _awaited(Hive.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
