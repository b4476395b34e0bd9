"""Hooks for the Claude Agent SDK: `ClaudeAgentOptions(hooks=hive_hooks())`."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import httpx
from anyio import to_thread

from hive_client.extras import needs_extra
from hive_client.judges import DEFAULT_URL
from hive_client.judges.transport import http_client
from judge_server.agent_tools.claude_code import ClaudeCode
from judge_server.agent_tools.hook import TIMEOUT_SECONDS, TOKEN_FILE, Options
from judge_server.home import Home

with needs_extra("claude-agent-sdk"):
    from claude_agent_sdk import HookMatcher

logger = logging.getLogger(__name__)


def hive_hooks(
    hub: str = DEFAULT_URL, *, home: Path | None = None, shadow: bool = False, independent: Iterable[str] = ()
) -> dict[Any, list[HookMatcher]]:
    """The hooks that `connect claude-code` installs, as callbacks. `home` is the server's.

    While the hub is down the agents go on without it, and one warning is logged.
    """
    types = (independent,) if isinstance(independent, str) else tuple(independent)
    url = Options(shadow, types).url(hub, ClaudeCode.name)
    client, warned = http_client(hub, Home(home).secret(TOKEN_FILE), TIMEOUT_SECONDS), False

    def post(hook: object) -> Any:
        nonlocal warned
        try:
            answer, warned = client.post(url, content=json.dumps(hook)).raise_for_status().json(), False
        except (httpx.HTTPError, ValueError) as error:
            if not warned:
                logger.warning("Nothing is shared until the hub at %s answers: %s", hub, error)
            answer, warned = {}, True
        return answer

    async def forward(hook: object, *_: object) -> Any:
        return await to_thread.run_sync(post, hook)

    return {event: [HookMatcher(matcher, [forward])] for event, matcher in ClaudeCode.events.items()}
