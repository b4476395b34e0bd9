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
_OURS = {"hive_judge": True}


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
        given = state.get(_MESSAGES) if isinstance(state, Mapping) else getattr(state, _MESSAGES, None)
        if given is None:
            raise InvalidInput("a hive node gets its notes in `messages`, and its input has none; send it a list")
        branch, messages = branch_for(state), convert_to_messages(_listed(given))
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

    def before(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        for message in messages:
            if isinstance(message, ToolMessage):
                self._observe(message)
        return self.link.woven(messages, lambda text: HumanMessage(text, response_metadata=dict(_OURS)))

    def after(self, result: Any, given: list[BaseMessage], says: str) -> Any:
        if isinstance(result, Command):
            return replace(result, update=self.after(result.update, given, says))
        if not isinstance(result, Mapping):
            return result
        for output in _listed(result.get(says)):
            if says != _MESSAGES and not isinstance(output, BaseMessage):
                self.link.said(str(output))
            elif not _among(message := convert_to_messages([output])[0], given):
                self._observe(message)
        if not isinstance(returned := result.get(_MESSAGES), list):
            return result
        return {**result, _MESSAGES: [each for each in returned if getattr(each, "response_metadata", None) != _OURS]}

    def _observe(self, message: BaseMessage) -> None:
        if isinstance(message, AIMessage):
            self.link.said(message.text)
            self._open_calls.update({call["id"]: call["name"] for call in message.tool_calls})
        elif isinstance(message, ToolMessage) and (tool := self._open_calls.pop(message.tool_call_id, None)):
            self.link.saw(tool, message.text)


def _among(message: BaseMessage, given: list[BaseMessage]) -> bool:
    return any(message is each or (message.id and message.id == each.id) for each in given)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _with_messages(state: Any, messages: list[BaseMessage]) -> Any:
    if isinstance(state, Mapping):
        return {**state, _MESSAGES: messages}
    state = copy.copy(state)
    object.__setattr__(state, _MESSAGES, messages)  # a dataclass or a Pydantic model, which may be frozen
    return state
