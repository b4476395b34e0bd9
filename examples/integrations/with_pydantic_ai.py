"""Three Pydantic AI agents on one board. Run: python with_pydantic_ai.py [URL]"""

import asyncio

from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from story import FOCUS, GOAL, REPLY, URL, show

from hive_client import Hive
from hive_client.adapters.pydantic_ai import HiveCapability


def scripted(name):
    def reply(messages, info):
        show(name, messages)
        return ModelResponse([TextPart(REPLY[name])])

    return FunctionModel(reply)


async def main():
    with Hive(GOAL, judge=URL) as hive:
        for name, focus in FOCUS.items():
            agent = Agent(scripted(name), capabilities=[HiveCapability(hive, name, focus=focus, wait=5)])
            await agent.run(focus)


asyncio.run(main())
