"""For hand-built LangGraph graphs, where one node may run as several agents at once through `Send`."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

from hive_client.adapters.core import DEFAULT_WAIT, Link
from hive_client.aio import AsyncHive
from hive_client.errors import InvalidInput
from hive_client.extras import needs_extra
from hive_client.hive import Hive

with needs_extra("langchain"):
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
    from langgraph.types import Command

Node = TypeVar("Node", bound=Callable[..., Any])
FromState = str | Callable[[Any], str]

_MESSAGES = "messages"


def hive_node(
    hive: Hive | AsyncHive,
    name: FromState,
    focus: FromState | None = None,
    *,
    says: str = _MESSAGES,
    wait: float = DEFAULT_WAIT,
) -> Callable[[Node], Node]:
    """Decorates a node that calls a model. `name` and `focus` are strings, or functions of the node's input.

    The node finds its notes among its input's `messages`, and what it returns under the key `says` goes to the board.
    Notes are kept out of the graph's state, which every branch shares.
    """
    branches: dict[str, _Branch] = {}
    joining = threading.Lock()

    def branch_for(state: Any) -> _Branch:
        agent, task = name(state) if callable(name) else name, focus(state) if callable(focus) else focus
        with joining:
            if agent not in branches:
                branches[agent] = _Branch(Link(hive, agent, task, wait=wait))
            elif task is not None and task != branches[agent].link.agent.focus:
                branches[agent].link.agent.refocus(task)
            return branches[agent]

    def enter(state: Any) -> tuple[Any, Callable[[Any], Any]]:
        """The input to give the node, and what to pass its result through."""
        if (given := _field(state, _MESSAGES)) is None:
            raise InvalidInput("a hive node gets its notes in `messages`, and its input has none; send it a list")
        branch, given = branch_for(state), _listed(given)
        messages = given if _has_dicts(given) else convert_to_messages(given)
        return _with_messages(state, branch.before(messages)), lambda result: branch.after(result, messages, says)

    def decorate(node: Node) -> Node:
        @wraps(node)
        def run(state: Any, *args: Any, **kwargs: Any) -> Any:
            state, leave = enter(state)
            return leave(node(state, *args, **kwargs))

        @wraps(node)
        async def arun(state: Any, *args: Any, **kwargs: Any) -> Any:
            state, leave = await asyncio.to_thread(enter, state)
            return await asyncio.to_thread(leave, await node(state, *args, **kwargs))

        return cast(Node, arun if inspect.iscoroutinefunction(node) else run)

    return decorate


class _Branch:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._open_calls: dict[str | None, str] = {}
        """The tools that this agent has called, by call id. A shared list of messages has others' results too."""
        self._notes: set[str] = set()

    def before(self, messages: list[Any]) -> list[Any]:
        for message in map(_readable, messages):
            if isinstance(message, ToolMessage):
                self._observe(message)
        plain = _has_dicts(messages)

        def note(text: str) -> Any:
            self._notes.add(text)
            return {"role": "user", "content": text} if plain else HumanMessage(text)

        return self.link.woven(messages, note)

    def after(self, result: Any, given: list[Any], says: str) -> Any:
        if isinstance(result, list):
            return [self.after(each, given, says) for each in result]
        if isinstance(result, Command):
            return replace(result, update=self.after(result.update, given, says))
        # A node that passes dicts to LangChain gets them back as other objects.
        converted = [_gist(message) for each in given if isinstance(each, dict) and (message := _readable(each))]
        for output in _listed(_field(result, says)):
            if says != _MESSAGES and not isinstance(output, BaseMessage):
                self.link.said(str(output))
            elif not (_among(output, given) or (isinstance(output, BaseMessage) and _gist(output) in converted)):
                self._observe(_readable(output))
        if not isinstance(returned := _field(result, _MESSAGES), list):
            return result
        return _with_messages(result, [message for message in returned if not self._is_note(message)])

    def _is_note(self, message: Any) -> bool:
        return isinstance(read := _readable(message), HumanMessage) and read.text in self._notes

    def _observe(self, message: BaseMessage | None) -> None:
        if isinstance(message, AIMessage):
            self.link.said(message.text)
            self._open_calls.update({call["id"]: call["name"] for call in message.tool_calls})
        elif isinstance(message, ToolMessage) and (tool := self._open_calls.pop(message.tool_call_id, None)):
            self.link.saw(tool, message.text)


def _readable(message: Any) -> BaseMessage | None:
    """None for what only a provider knows, such as a reasoning item."""
    try:
        return convert_to_messages([message])[0]
    except (ValueError, KeyError, NotImplementedError):
        return None


def _has_dicts(messages: list[Any]) -> bool:
    """The node may pass those straight to a provider's SDK, so they are left as they are."""
    return any(isinstance(message, dict) for message in messages)


def _gist(message: BaseMessage) -> tuple[object, ...]:
    return message.type, message.text, getattr(message, "tool_calls", None)


def _among(message: Any, given: list[Any]) -> bool:
    id = _field(message, "id")
    return any(message is each or (id and id == _field(each, "id")) for each in given)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


def _with_messages(state: Any, messages: list[Any]) -> Any:
    if isinstance(state, Mapping):
        return {**state, _MESSAGES: messages}
    state = copy.copy(state)
    object.__setattr__(state, _MESSAGES, messages)  # a dataclass or a Pydantic model, which may be frozen
    return state
