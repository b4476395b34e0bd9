"""A Claude Agent SDK program whose sub-agents share a board. Start `hive-judge serve` first.

python examples/agent_tools/sdk_agent.py "Find why test_sync fails only on CI. Use three sub-agents." [HUB]
"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

from judge_server.agent_tools.sdk import hive_hooks


async def main(prompt: str, hub: str = "http://127.0.0.1:8700") -> None:
    options = ClaudeAgentOptions(hooks=hive_hooks(hub), permission_mode="default")
    async for message in query(prompt=prompt, options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main(*sys.argv[1:]))
