"""Claude Code, which is also what the Claude Agent SDK runs."""

from collections.abc import Mapping
from pathlib import Path

from judge_server.agent_tools.tool import Task, Tool
from judge_server.agent_tools.transcripts import (
    HANDBACK_TOOL,
    Entry,
    launching_call,
    read_transcript,
    subagent_transcripts,
)


class ClaudeCode(Tool):
    name = "claude-code"
    folder_name = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    events: Mapping[str, str | None] = {
        "UserPromptSubmit": None,
        "PreToolUse": f"Agent|Task|{HANDBACK_TOOL}",
        "SubagentStart": None,
        "PostToolBatch": None,  # once before each model call, with the failed calls too
        "SubagentStop": None,
        "Stop": None,
    }

    def transcript(self, named: str, agent_id: str) -> Path | None:
        path = super().transcript(named, agent_id)
        if path is None or not agent_id or path.stem.endswith(agent_id):
            return path
        # Until a sub-agent stops, its hooks name the lead's transcript.
        own = subagent_transcripts(path).get(agent_id)
        return own and super().transcript(str(own), agent_id)

    def read(self, transcript: Path, offset: int) -> tuple[list[Entry], int]:
        return read_transcript(transcript, offset)

    def task(self, transcript: Path | None, prompt: str, launches: Mapping[str, Task]) -> Task | None:
        call = launching_call(transcript) if transcript else None
        return launches.get(call or "") or (Task(prompt) if prompt else None)

    def delegates(self, tool_name: str) -> bool:
        return tool_name in ("Agent", "Task", "TaskOutput", "SendMessage", HANDBACK_TOOL)
