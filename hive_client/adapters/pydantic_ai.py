"""For Pydantic AI."""

from collections.abc import Awaitable, Callable
from typing import Any

from hive_client.adapters.core import DEFAULT_WAIT, Link
from hive_client.aio import AsyncHive
from hive_client.extras import needs_extra
from hive_client.hive import Hive

with needs_extra("pydantic-ai"):
    from pydantic_ai import ModelResponse, RunContext, ToolCallPart, ToolReturn, UserPromptPart
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
    from pydantic_ai.models import ModelRequestContext


class HiveCapability(AbstractCapability[Any]):
    """`Agent(model, capabilities=[HiveCapability(hive, "ci", focus="...")])`."""

    def __init__(self, hive: Hive | AsyncHive, name: str, focus: str | None = None, *, wait: float = DEFAULT_WAIT):
        self._link = Link(hive, name, focus, wait=wait)
        self.agent = self._link.agent

    # The base class is a dataclass, by whose fields the capabilities of two agents would be equal.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open board cannot be written in an agent's spec."""

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        parts = (part for message in request_context.messages for part in message.parts)
        if news := await self._link.anews(str(part.content) for part in parts if isinstance(part, UserPromptPart)):
            ctx.enqueue(news)
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self._link.asaid(response.text)
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: object,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        try:
            result = await handler(args)
        except (ToolRetryError, ToolFailedError) as failure:
            await self._link.asaw(call.tool_name, failure)
            raise
        await self._link.asaw(call.tool_name, result.return_value if isinstance(result, ToolReturn) else result)
        return result
