"""Three OpenAI Agents whose scripted models call the tools of `hive-judge mcp`. Run: python with_mcp.py [URL]"""

import asyncio
import os
import secrets
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call
from story import FOCUS, GOAL, REPLY, URL, show

RUN = f"example-{secrets.token_hex(4)}"


def scripted(name):
    calls = {"join": {"focus": FOCUS[name], "goal": GOAL}, "say": {"text": REPLY[name]}, "inbox": {"wait": 2}}
    steps = [[function_call(tool, {"run": RUN, "agent": name, **rest}, call_id=tool)] for tool, rest in calls.items()]
    return ScriptedModel([*steps, [assistant_message("Done.")]])


async def main():
    command = {"command": sys.executable, "args": ["-m", "hive_cli", "mcp", "--hub", URL], "env": dict(os.environ)}
    async with MCPServerStdio(command, client_session_timeout_seconds=120) as board:
        for name, focus in FOCUS.items():
            model = scripted(name)
            await Runner.run(Agent(name=name, model=model, mcp_servers=[board]), focus)
            show(name, [item.get("output") for item in model.calls[-1].input])


set_tracing_disabled(True)
asyncio.run(main())
