"""For the OpenAI Agents SDK."""

import asyncio
import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from hive_client.adapters.core import DEFAULT_WAIT, Link
from hive_client.aio import AsyncHive
from hive_client.extras import needs_extra
from hive_client.hive import Hive

with needs_extra("openai-agents"):
    from agents import Agent, ItemHelpers, ModelResponse, RunConfig, RunHooks, Tool, TResponseInputItem
    from agents.run_config import CallModelData, ModelInputData


class RunOptions(TypedDict):
    hooks: "HiveHooks"
    run_config: RunConfig


class HiveHooks(RunHooks[Any]):
    """`Runner.run(agent, task, **HiveHooks(hive, "ci", focus="...").options())`.

    A run is one agent on the board, whatever handoffs it makes.
    """

    def __init__(self, hive: Hive | AsyncHive, name: str, focus: str | None = None, *, wait: float = DEFAULT_WAIT):
        self._link = Link(hive, name, focus, wait=wait)
        self.agent = self._link.agent
        self._running: str | None = None

    def options(self, run_config: RunConfig | None = None) -> RunOptions:
        """The arguments for `Runner`: these hooks, and `run_config` with an input filter that runs after its own."""
        config = run_config or RunConfig()

        async def insert_notes(call: CallModelData[Any]) -> ModelInputData:
            own = config.call_model_input_filter(call) if config.call_model_input_filter else call.model_data
            data = await own if inspect.isawaitable(own) else own
            # An agent that is used as a tool inherits the filter, but not the hooks. The notes are not for it.
            if self._running not in (None, call.agent.name):
                return data
            return replace(data, input=await self._with_notes(data.input))

        return {"hooks": self, "run_config": replace(config, call_model_input_filter=insert_notes)}

    async def on_agent_start(self, context: object, agent: Agent[Any]) -> None:
        self._running = agent.name

    async def on_llm_end(self, context: object, agent: Agent[Any], response: ModelResponse) -> None:
        await self._link.asaid("\n\n".join(filter(None, map(ItemHelpers.extract_text, response.output))))

    async def on_tool_end(self, context: object, agent: Agent[Any], tool: Tool, result: object) -> None:
        await self._link.asaw(tool.name, result)

    async def _with_notes(self, items: list[TResponseInputItem]) -> list[TResponseInputItem]:
        if not _server_keeps_history(items):
            return await asyncio.to_thread(self._link.woven, items, _from_user)
        news = await self._link.anews()
        return [*items, _from_user(news)] if news else items


def _from_user(text: str) -> TResponseInputItem:
    return {"role": "user", "content": text}


def _server_keeps_history(items: Sequence[Any]) -> bool:
    """With `previous_response_id` or `conversation_id` only what is new is sent: tool results without their calls."""
    return bool(items) and str(items[0].get("type")).endswith("_output")
