"""For agents made with LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from hive_client.adapters.core import DEFAULT_WAIT, Link
from hive_client.aio import AsyncHive
from hive_client.extras import needs_extra
from hive_client.hive import Hive

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ToolCallRequest
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langgraph.types import Command

ToolOutcome = ToolMessage | Command[Any]


class HiveMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """`create_agent(model, tools, middleware=[HiveMiddleware(hive, "ci", focus="...")])`."""

    def __init__(self, hive: Hive | AsyncHive, name: str, focus: str | None = None, *, wait: float = DEFAULT_WAIT):
        self._link = Link(hive, name, focus, wait=wait)
        self.agent = self._link.agent

    def before_model(self, state: AgentState[Any], runtime: object) -> dict[str, Any] | None:
        return _inserting(self._link.news(message.text for message in state["messages"]))

    async def abefore_model(self, state: AgentState[Any], runtime: object) -> dict[str, Any] | None:
        return _inserting(await self._link.anews(message.text for message in state["messages"]))

    def after_model(self, state: AgentState[Any], runtime: object) -> None:
        # Not always the last message: structured output and other middleware add theirs after it.
        replies = (message for message in reversed(state["messages"]) if isinstance(message, AIMessage))
        self._link.said(next((reply.text for reply in replies), None))

    async def aafter_model(self, state: AgentState[Any], runtime: object) -> None:
        await asyncio.to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolOutcome]
    ) -> ToolOutcome:
        outcome = handler(request)
        self._link.saw(request.tool_call["name"], _result(request, outcome))
        return outcome

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolOutcome]]
    ) -> ToolOutcome:
        outcome = await handler(request)
        await self._link.asaw(request.tool_call["name"], _result(request, outcome))
        return outcome


def _inserting(news: str) -> dict[str, Any] | None:
    return {"messages": [HumanMessage(news)]} if news else None


def _result(request: ToolCallRequest, outcome: ToolOutcome) -> str | None:
    """A tool that updates the state has its result among the messages of the update."""
    update = outcome.update if isinstance(outcome, Command) else {"messages": [outcome]}
    for message in update.get("messages", ()) if isinstance(update, dict) else ():
        if isinstance(message, ToolMessage) and message.tool_call_id == request.tool_call["id"]:
            return message.text
    return None
