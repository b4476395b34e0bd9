"""Three OpenAI Agents runs on one board. Run: python with_openai_agents.py [URL]"""

import asyncio

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message
from story import FOCUS, GOAL, REPLY, URL, show

from hive_client import Hive
from hive_client.adapters.openai_agents import HiveHooks


async def main():
    with Hive(GOAL, judge=URL) as hive:
        for name, focus in FOCUS.items():
            model = ScriptedModel([[assistant_message(REPLY[name])]])
            hooks = HiveHooks(hive, name, focus=focus, wait=5)
            await Runner.run(Agent(name=name, model=model), focus, **hooks.options())
            show(name, model.calls[0].input)


set_tracing_disabled(True)
asyncio.run(main())
