"""Codex. It has two sets of tools for sub-agents, and which one is used depends on the model."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from judge_server.agent_tools.tool import Task, Tool
from judge_server.agent_tools.transcripts import Entry, read_transcript, text_of


class Codex(Tool):
    name = "codex"
    folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    events: Mapping[str, str | None] = dict.fromkeys(
        ("UserPromptSubmit", "SubagentStart", "PostToolUse", "SubagentStop", "Stop")
    )

    def read(self, transcript: Path, offset: int) -> tuple[list[Entry], int]:
        # A forked agent's file starts with a copy of its parent's history.
        own_from = _header(transcript).get("subagent_history_start_ordinal")
        return read_transcript(transcript, offset, partial(_entries, own_from if isinstance(own_from, int) else 0))

    def task(self, transcript: Path | None, prompt: str, launches: Mapping[str, Task]) -> Task | None:
        header = _header(transcript) if transcript else {}
        # The newer tools encrypt the task's text, which leaves its name: /root/read_ci_config.
        name = str(header.get("agent_path") or "").rpartition("/")[2].replace("_", " ")
        return Task(prompt or name, str(header.get("parent_thread_id", ""))) if prompt or name else None

    def delegates(self, tool_name: str) -> bool:
        return tool_name == "spawn_agent" or tool_name.startswith(("multi_agent_v1", "collaboration"))

    def answer(self, event: str, context: str) -> dict[str, Any]:
        # A stop takes no additional context. Its `reason` is the agent's next prompt.
        return {"decision": "block", "reason": context} if event.endswith("Stop") else super().answer(event, context)


def _header(transcript: Path) -> dict[str, Any]:
    if not transcript.is_file():
        return {}
    with transcript.open("rb") as file:
        try:
            line = json.loads(file.readline())
        except (ValueError, RecursionError):
            return {}
    match line:
        case {"type": "session_meta", "payload": dict(header)}:
            return header
    return {}


def _entries(own_from: int, line: object) -> Iterator[Entry]:
    match line:
        case {"ordinal": int(ordinal)} if ordinal < own_from:
            pass
        case {"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": content}}:
            yield Entry("said", text_of(content), "")
        case {
            "type": "response_item",
            "payload": {
                "internal_chat_message_metadata_passthrough": {"content_item_kinds": ["user.text", *_]},
                "content": content,
            },
        }:
            yield Entry("prompt", text_of(content), "")
