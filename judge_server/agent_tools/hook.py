"""What a hook sends, and how it is addressed. Claude Code and Codex agree on the fields that are read here."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from judge_server.agent_tools.transcripts import text_of
from judge_server.bodies import MAX_PARTS, Text

ROUTE = "/v1/hooks"
TOKEN_FILE = "hook-token"
"""In the home folder. This token opens the hook routes and nothing else."""
TIMEOUT_SECONDS = 2
"""How long an agent waits for a server that has hung."""


class ToolCall(BaseModel):
    tool_name: Text = ""
    tool_use_id: Text = ""
    tool_input: Any = None
    tool_response: Any = None

    @property
    def result(self) -> str:
        response = self.tool_response
        return text_of(response.get("content") if isinstance(response, dict) else response)

    def argument(self, name: str) -> str:
        value = self.tool_input.get(name) if isinstance(self.tool_input, dict) else None
        return value if isinstance(value, str) else ""


class Hook(ToolCall):
    """The tool's own message. Fields that are not listed are ignored."""

    hook_event_name: Text
    session_id: Text
    transcript_path: Text | None = None
    agent_transcript_path: Text | None = None
    agent_id: Text | None = None
    agent_type: Text | None = None
    prompt: Text | None = None
    tool_calls: list[ToolCall] = Field([], max_length=MAX_PARTS)
    last_assistant_message: Text | None = None
    stop_hook_active: bool = False

    @property
    def finished_calls(self) -> list[ToolCall]:
        return [self] if self.hook_event_name == "PostToolUse" else self.tool_calls


@dataclass(frozen=True)
class Options:
    """Chosen at `connect`, and carried in the hook's URL."""

    shadow: bool = False
    independent: tuple[str, ...] = ()
    """Agent types that are sent nothing."""

    def url(self, hub: str, tool: str) -> str:
        query = [("shadow", "true")] * self.shadow + [("independent", type) for type in self.independent]
        return f"{hub.rstrip('/')}{ROUTE}/{tool}?{urlencode(query)}".removesuffix("?")
